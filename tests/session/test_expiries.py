import base64
import json
import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import requests

from tests.support.offline import exchange, request, response
from tooltape import Replay
from tooltape.sanitize.kinds import jwt
from tooltape.session.expiries.records import records_of

THEN, THEN_S = "2024-03-01T09:00:00.000Z", 1709283600
NOW, NOW_S = "2031-06-05T14:30:00.000Z", 1938436200
TOKEN, SIGNATURE = "k9" * 12, "a1b2" * 16


def old(sent, answer):
    return exchange(sent, answer, started_at=THEN)


def replayed(offline, line, answer):
    offline.record(old(line, answer))
    run = offline.replay()
    assert run.call(line, now=NOW).source == "recorded"
    return run.answer


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (THEN_S + 3600, NOW_S + 3600),
        ((THEN_S + 60) * 1000 + 7, (NOW_S + 60) * 1000 + 7),
        (str(THEN_S + 60), str(NOW_S + 60)),
        (THEN_S - 60, NOW_S - 60),
        ("2024-03-01T10:00:00Z", "2031-06-05T15:30:00Z"),
        ("2024-03-01T12:00:00.1234567+02:00", "2031-06-05T17:30:00.1234567+02:00"),
        ("2024-03-01 10:00:00 UTC", "2031-06-05 15:30:00 UTC"),
        ("Fri, 01 Mar 2024 10:00:00 GMT", "Thu, 05 Jun 2031 15:30:00 GMT"),
        ("2024-03-11", "2031-06-15"),
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"),
        ("2024-13-45", "2024-13-45"),
        (3600, 3600),
    ],
)
def test_a_token_keeps_its_lifetime_and_its_spelling(offline, then, now):
    answer = replayed(offline, "GET /key", {"accessToken": TOKEN, "expiresAt": then})
    assert answer.json()["expiresAt"] == now


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("Fri, 01-Mar-24 10:00:00 GMT", "Thu, 05-Jun-31 15:30:00 GMT"),
        ("Friday, 01-Mar-2024 10:00:00 GMT", "Thursday, 05-Jun-2031 15:30:00 GMT"),
        ("Thu, 01 Jan 1970 00:00:00 GMT", "Thu, 01 Jan 1970 00:00:00 GMT"),
    ],
)
def test_a_cookie_lives_as_long_and_a_deleting_one_stays_past(offline, then, now):
    answer = response({}, headers={"Set-Cookie": f"sid={TOKEN}; expires={then}; Path=/"})
    assert f"; expires={now}; Path=/" in replayed(offline, "GET /", answer).header("set-cookie")


@pytest.mark.parametrize("line", ["GET /things/1", "POST /v1/tokens", "POST /authorizations"])
@pytest.mark.parametrize("beside", ["code", "token", "card_token", "client_secret"])
def test_the_expiry_of_data_stays(offline, line, beside):
    answer = replayed(offline, line, {beside: TOKEN, "expires_at": THEN_S + 60})
    assert answer.json()["expires_at"] == THEN_S + 60


def test_an_expiry_that_the_agent_chose_stays(offline):
    sent = request("POST /keys", chosen := {"expires_at": "2024-04-01"})
    assert replayed(offline, sent, {"api_key": TOKEN, **chosen}).json().items() >= chosen.items()


def test_in_a_login_only_the_credential_moves(offline):
    at = {"expires_at": THEN_S + 60}
    data = {
        "token": TOKEN,
        **at,
        "plan_expires_at": THEN_S + 60,
        "coupon": {"token": "x" * 9, **at},
    }
    got = replayed(offline, "POST /login", {"data": data}).json()["data"]
    times = got["expires_at"], got["plan_expires_at"], got["coupon"]["expires_at"]
    assert times == (NOW_S + 60, THEN_S + 60, THEN_S + 60)


def test_a_token_that_a_recording_logged_in_with_is_a_credential(offline):
    used = request("GET /me", headers={"Authorization": f"Bearer {TOKEN}"})
    offline.record(old("POST /keys", {"token": TOKEN, "expiry": THEN_S + 60}), old(used, {}))
    run = offline.replay()
    run.call("POST /keys", now=NOW)
    assert run.answer.json()["expiry"] == NOW_S + 60


def test_json_in_a_string_moves_and_the_date_header_stands_in_for_the_start(offline):
    text = json.dumps({"access_token": TOKEN, "expires_at": THEN_S + 60})
    dated = response({"text": text}, headers={"Date": "Fri, 01 Mar 2024 09:00:00 GMT"})
    offline.record(exchange("GET /key", dated))
    run = offline.replay()
    run.call("GET /key", now=NOW)
    assert json.loads(run.answer.json()["text"])["expires_at"] == NOW_S + 60


def policy(until):
    condition = {"DateLessThan": {"AWS:EpochTime": until}}
    text = json.dumps({"Statement": [{"Condition": condition}]}).encode()
    return base64.b64encode(text).decode().translate(str.maketrans("+=/", "-_~"))


@pytest.mark.parametrize(
    ("query", "then", "now"),
    [
        ("X-Amz-Date={}&X-Amz-Expires=60&X-Amz-Signature=", "20240301T090000Z", "20310605T143000Z"),
        ("X-Goog-Date={}&X-Goog-Signature=", "20240301T090000Z", "20310605T143000Z"),
        ("se={0}&ske={0}&sig=", "2024-03-01T10%3A00%3A00Z", "2031-06-05T15%3A30%3A00Z"),
        ("Expires={}&Key-Pair-Id=K2&Signature=", str(THEN_S + 60), str(NOW_S + 60)),
        ("Policy={}&Key-Pair-Id=K2&Signature=", policy(THEN_S + 60), policy(NOW_S + 60)),
    ],
)
def test_a_signed_link_is_fresh_and_can_be_followed(offline, query, then, now):
    link = f"https://files.test/a.pdf?{query.format(then)}{SIGNATURE}"
    body = json.dumps({"url": link}).replace("&", "\\u0026").encode()
    headers = {"Location": link, "Content-Type": "application/json"}
    offline.record(old("GET /file", response(body, 302, headers)), old(f"GET {link}", {"a": 1}))
    run = offline.replay()
    run.call("GET /file", now=NOW)
    for given in (run.answer.header("location"), run.answer.json()["url"]):
        assert (now in given, then in given) == (True, False)
        step = run.call(f"GET {given}", now=NOW)
        assert (step.source, now in step.url) == ("recorded", False)


def test_a_field_moves_with_its_link_only_if_it_tells_the_links_end(offline):
    link = f"https://files.test/a?Expires={THEN_S + 60}&Signature={SIGNATURE}"
    both = [{"url": link, "expires_at": THEN_S + seconds} for seconds in (60, 9000)]
    got = replayed(offline, "GET /tickets", both).json()
    assert [each["expires_at"] for each in got] == [NOW_S + 60, THEN_S + 9000]


def test_a_jwt_is_fresh_and_prompts_that_quote_it_match_in_equal_traces(offline, tmp_path):
    def prompt(*answers):
        body = {"model": "m", "messages": [{"role": "user", "content": a} for a in answers]}
        return request("POST https://api.openai.com/v1/chat/completions", body)

    token = jwt.forge({"sub": "u1", "iat": THEN_S, "exp": THEN_S + 60}, "signed for real")
    first = response({"access_token": token, "expires_at": THEN_S + 60})
    second = response({"access_token": TOKEN, "expires_at": THEN_S + 65})
    offline.record(
        old("GET /key/1", first),
        exchange("GET /key/2", second, started_at="2024-03-01T09:00:05.000Z"),
        old(request("GET /me", headers={"Authorization": f"Bearer {token}"}), {"id": 1}),
        old(prompt(first.text(), second.text()), {"choices": []}),
    )
    traces = []
    for now, now_s in ((NOW, NOW_S), ("2031-06-05T14:31:00.000Z", NOW_S + 60)):
        run = offline.replay()
        steps, texts = [], []
        for number in (1, 2):
            steps.append(run.call(f"GET /key/{number}", now=now))
            texts.append(run.answer.text())
        given = json.loads(texts[0])["access_token"]
        assert jwt.claims_of(given) == {"sub": "u1", "iat": now_s, "exp": now_s + 60}
        steps.append(run.call("GET /me", headers={"Authorization": f"Bearer {given}"}, now=now))
        steps.append(run.call(prompt(*texts), now=now))
        assert {step.source for step in steps} == {"recorded"}
        traces.append([(step.arguments, step.result, step.messages) for step in steps])
    assert traces[0] == traces[1]


def test_real_clients_keep_an_old_cassettes_cookie_and_credentials(offline, monkeypatch):
    import botocore.session
    from botocore.config import Config

    site = "http://127.0.0.1:9"
    cookie = f"sid={TOKEN}; Expires=Fri, 01 Mar 2024 10:00:00 GMT; Path=/"
    deleting = "sid=; Expires=Fri, 01 Mar 2024 08:59:59 GMT; Path=/"
    xml = (
        "<GetSessionTokenResponse><GetSessionTokenResult><Credentials>"
        f"<SessionToken>{TOKEN}</SessionToken><Expiration>2024-03-01T10:00:00Z</Expiration>"
        "</Credentials></GetSessionTokenResult></GetSessionTokenResponse>"
    )
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    sts = request(f"POST {site}/", b"Action=GetSessionToken&Version=2011-06-15", form)
    offline.record(
        old(f"GET {site}/in", response({}, headers={"Set-Cookie": cookie})),
        old(f"GET {site}/out", response({}, headers={"Set-Cookie": deleting})),
        old(sts, response(xml.encode(), headers={"Content-Type": "text/xml"})),
    )
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CSM_ENABLED", "false")
    monkeypatch.chdir(offline.folder)
    with Replay(offline.folder / "tape.jsonl") as proxy:
        session = requests.Session()
        session.trust_env, session.proxies = False, {"http": proxy.url}
        for client in (session, httpx.Client(proxy=proxy.url, trust_env=False)):
            with client:
                client.get(f"{site}/in")
                (kept,) = getattr(client.cookies, "jar", client.cookies)
                assert kept.expires > time.time()
                client.get(f"{site}/out")
                assert not client.cookies
        aws = botocore.session.Session().create_client(
            "sts",
            region_name="us-east-1",
            endpoint_url=site,
            aws_access_key_id="dummy",
            aws_secret_access_key="dummy",
            config=Config(proxies={"http": proxy.url}),
        )
        left = aws.get_session_token()["Credentials"]["Expiration"] - datetime.now(UTC)
        aws.close()
    assert timedelta(0) < left <= timedelta(hours=1, seconds=1)


def test_a_page_of_open_tags_or_escaped_quotes_is_read_in_small_records():
    assert max(len(record.owners) for record in records_of("<p>" * 500 + "</p>" * 500)) < 50
    assert [value.text for value in next(records_of('{"a": "\\"b\\""}')).values] == ['\\"b\\"']
