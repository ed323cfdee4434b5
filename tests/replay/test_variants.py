"""Which recording a caller gets, and which headers count."""

import json
import uuid

import pytest

from tests.support.offline import exchange, request, response
from tooltape.sanitize.kinds import jwt

ANA, BEN, DUMMY = ("live-" + name * 6 for name in ("ana1", "ben2", "none"))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def cookie(token):
    return {"Cookie": f"sid={token}"}


def seen(line, headers, answer, body=None, status=200, gives=()):
    return exchange(request(line, body, headers), response(answer, status, gives))


def ask(run, line, headers=(), body=None):
    step = run.call(line, body, headers)
    return step.result, step.source


def given_cookie(run):
    return {"Cookie": run.answer.header("set-cookie").partition(";")[0]}


def record_me(offline, way=bearer):
    return offline.record(
        seen("GET /me", way(ANA), {"id": 1}), seen("GET /me", way(BEN), {"id": 2})
    )


@pytest.mark.parametrize("way", [bearer, cookie, lambda name: {"Stripe-Account": name}])
def test_each_caller_gets_their_own_in_any_order(offline, way):
    record_me(offline, way)
    run = offline.replay()
    answers = [ask(run, "GET /me", way(token)) for token in (BEN, ANA, BEN, ANA)]
    assert answers == [({"id": n}, "recorded") for n in (2, 1, 2, 1)]
    assert run.call("GET /me", headers=way(DUMMY)).source == "approximate"
    assert run.call("GET /me").source == "approximate"


def test_under_another_key_callers_cannot_be_told_apart(offline, monkeypatch):
    record_me(offline)
    monkeypatch.setenv("TOOLTAPE_KEY", "another key")
    assert offline.replay().call("GET /me", headers=bearer(BEN)).source == "approximate"


@pytest.mark.parametrize("headers", [bearer(DUMMY), cookie(DUMMY), {}])
def test_credentials_do_not_count_with_one_caller_or_one_answer(offline, headers):
    offline.record(
        seen("GET /me", bearer(ANA), {"id": 1}),
        *(seen("GET /plans", bearer(token), ["pro"]) for token in (ANA, BEN)),
    )
    run = offline.replay()
    assert ask(run, "GET /me", headers) == ({"id": 1}, "recorded")
    assert ask(run, "GET /plans", headers) == (["pro"], "recorded")


def test_a_cassette_without_marks_plays_in_order(offline):
    path = record_me(offline)
    lines = list(map(json.loads, path.read_text().splitlines()))
    for line in lines[1:]:
        del line["request"]["caller"]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    run = offline.replay()
    answers = [ask(run, "GET /me", bearer(BEN)) for _ in range(2)]
    assert answers == [({"id": 1}, "recorded"), ({"id": 2}, "recorded")]


def test_what_only_another_caller_recorded_is_approximate(offline):
    offline.record(seen("GET /me", bearer(ANA), {"id": 1}), seen("GET /plans", bearer(BEN), []))
    assert ask(offline.replay(), "GET /me", bearer(BEN)) == ({"id": 1}, "approximate")


def test_a_dummy_gets_past_a_challenge(offline):
    offline.record(seen("GET /me", {}, {}, status=401), seen("GET /me", bearer(ANA), {"id": 1}))
    run = offline.replay()
    assert ask(run, "GET /me", bearer(DUMMY)) == ({"id": 1}, "recorded")
    assert run.call("GET /me").status == 401


def test_one_callers_write_does_not_pass_for_anothers(offline):
    offline.record(
        seen("GET /balance", bearer(ANA), {"left": 1000}),
        seen("POST /payouts", bearer(ANA), {"ok": True}, {"amount": 300}),
        seen("GET /balance", bearer(ANA), {"left": 700}),
        seen("POST /payouts", bearer(BEN), {"ok": True}, {"amount": 300}),
    )
    own, other = offline.replay(), offline.replay()
    assert own.call("POST /payouts", {"amount": 300}, bearer(ANA)).source == "recorded"
    assert ask(own, "GET /balance", bearer(ANA)) == ({"left": 700}, "recorded")
    other.call("POST /payouts", {"amount": 300}, bearer(BEN))
    assert other.call("GET /balance", headers=bearer(ANA)).source != "recorded"


def test_a_difference_between_callers_is_not_blamed_on_a_write(offline):
    offline.record(
        seen("GET /users/1", bearer(ANA), {"role": "self"}),
        seen("POST /orders/8/ship", bearer(ANA), {}),
        seen("GET /users/1", bearer(BEN), {"role": "other"}),
    )
    assert ask(offline.replay(), "GET /users/1", bearer(BEN)) == ({"role": "other"}, "recorded")


@pytest.mark.parametrize("issue", [str, lambda token: jwt.forge({"sub": token[5:8]}, token)])
def test_tokens_that_replay_hands_out_work_under_any_key(offline, monkeypatch, issue):
    def login(user):
        return {"grant_type": "password", "username": user, "password": user * 4}

    offline.record(
        seen("POST /oauth/token", {}, {"access_token": issue(ANA)}, login("u1")),
        seen("GET /me", bearer(issue(ANA)), {"id": 1}),
        seen("POST /oauth/token", {}, {"access_token": issue(BEN)}, login("u2")),
        seen("GET /me", bearer(issue(BEN)), {"id": 2}),
    )
    monkeypatch.setenv("TOOLTAPE_KEY", "another key")
    run = offline.replay()
    for number in (2, 1):
        assert run.call("POST /oauth/token", login(f"u{number}")).source == "recorded"
        token = run.answer.json()["access_token"]
        assert ask(run, "GET /me", bearer(token)) == ({"id": number}, "recorded")


@pytest.mark.parametrize("is_refresh", [True, False])
def test_a_renewed_token_is_the_same_caller(offline, is_refresh):
    login = {"grant_type": "client_credentials", "client_secret": ANA}
    first, second, refresh = (f"issued-{name}-0123456789" for name in "abr")
    renewal = {"grant_type": "refresh_token", "refresh_token": refresh} if is_refresh else login
    offline.record(
        seen("POST /oauth/token", {}, {"access_token": first, "refresh_token": refresh}, login),
        seen("GET /jobs/1", bearer(first), {"status": "pending"}),
        seen("POST /oauth/token", {}, {"access_token": second}, renewal),
        seen("GET /jobs/1", bearer(second), {"status": "done"}),
    )
    run = offline.replay()
    assert run.call("POST /oauth/token", login | {"client_secret": DUMMY}).source == "recorded"
    headers = bearer(run.answer.json()["access_token"])
    polls = [ask(run, "GET /jobs/1", headers) for _ in range(2)]
    assert polls == [({"status": status}, "recorded") for status in ("pending", "done")]


def test_a_rotating_cookie_is_the_same_caller(offline):
    cookies = [f"rotating-cookie-number-{n}" for n in range(3)]
    offline.record(
        *(
            seen("GET /jobs/1", sent, {"done": n}, gives={"Set-Cookie": f"sid={cookies[n]}"})
            for n, sent in enumerate([{}, *map(cookie, cookies[:2])])
        )
    )
    with_jar, without = offline.replay(), offline.replay()
    for n in range(3):
        headers = given_cookie(with_jar) if n else {}
        assert ask(with_jar, "GET /jobs/1", headers) == ({"done": n}, "recorded")
        assert ask(without, "GET /jobs/1") == ({"done": n}, "recorded")


def test_a_second_login_with_one_cookie_jar_is_another_caller(offline):
    logins = [{"user": user, "password": user * 4} for user in ("u1", "u2")]
    offline.record(
        seen("POST /enter", {}, {}, logins[0], gives={"Set-Cookie": f"sid={ANA}"}),
        seen("GET /me", cookie(ANA), {"id": 1}),
        seen("POST /enter", cookie(ANA), {}, logins[1], gives={"Set-Cookie": f"sid={BEN}"}),
        seen("GET /me", cookie(BEN), {"id": 2}),
    )
    run = offline.replay()
    run.call("POST /enter", logins[0])
    ana = given_cookie(run)
    run.call("POST /enter", logins[1], ana)
    assert ask(run, "GET /me", given_cookie(run)) == ({"id": 2}, "recorded")
    assert ask(run, "GET /me", ana)[0] == {"id": 1}


@pytest.mark.parametrize("name", ["Accept", "Accept-Language", "Stripe-Version", "X-Flavour"])
def test_a_header_counts_where_it_and_the_answer_differ(offline, name):
    offline.record(*(seen("GET /report", {name: value}, {"as": value}) for value in "ab"))
    run = offline.replay()
    assert [ask(run, "GET /report", {name: v}) for v in "ba"] == [
        ({"as": value}, "recorded") for value in "ba"
    ]
    assert run.call("GET /report", headers={name: "c"}).source == "approximate"


@pytest.mark.parametrize(
    ("then", "vary", "now", "source"),
    [
        ({"Accept": "application/json"}, "Accept", {"Accept": "text/csv"}, "approximate"),
        ({"Accept": "application/json"}, "", {"Accept": "text/csv"}, "approximate"),
        ({"Accept": "application/json"}, "", {"Accept": "*/*"}, "recorded"),
        ({"Accept": "*/*"}, "Accept", {}, "recorded"),
        ({"Accept": "*/*"}, "Accept", {"Accept": "application/json"}, "recorded"),
        ({"Accept-Language": "en"}, "Origin, accept-language", {}, "approximate"),
        ({"Accept-Language": "en"}, "", {"Accept-Language": "fr"}, "recorded"),
        ({"Accept-Encoding": "br"}, "Accept-Encoding", {"Accept-Encoding": "gzip"}, "recorded"),
        ({"User-Agent": "sdk/1"}, "User-Agent", {"User-Agent": "sdk/2"}, "recorded"),
        (bearer(ANA), "Authorization, Cookie", bearer(DUMMY), "recorded"),
        ({"Stripe-Version": "2024-06-20"}, "", {"Stripe-Version": "2025-03-31"}, "approximate"),
        ({}, "", {"X-GitHub-Api-Version": "2022-11-28"}, "approximate"),
        ({"Stripe-Account": "acct_1"}, "", {"Stripe-Account": "acct_2"}, "approximate"),
        ({"X-Stainless-Package-Version": "1"}, "", {"X-Client-Version": "2"}, "recorded"),
        ({"MCP-Protocol-Version": "2025-06-18"}, "", {"Mcp-Session-Id": "s2"}, "recorded"),
        ({}, "", {"If-None-Match": '"v1"'}, "approximate"),
        ({"If-None-Match": '"v0"'}, "", {}, "recorded"),
    ],
)
def test_which_headers_count_with_one_recording(offline, then, vary, now, source):
    offline.record(seen("GET /report", then, {"n": 1}, gives={"Vary": vary, "ETag": '"v1"'}))
    assert ask(offline.replay(), "GET /report", now) == ({"n": 1}, source)


def test_a_stale_if_match_gets_its_refusal(offline):
    offline.record(
        seen("PUT /docs/1", {"If-Match": '"v1"'}, {}, {"text": "x"}, status=412),
        seen("PUT /docs/1", {"If-Match": '"v2"'}, {}, {"text": "x"}),
    )

    def put(headers):
        step = offline.replay().call("PUT /docs/1", {"text": "x"}, headers)
        return step.status, step.source, step.committed

    assert put({"If-Match": '"v2"'}) == put({}) == (200, "recorded", True)
    assert put({"If-Match": '"v1"'}) == (412, "recorded", False)
    assert put({"If-Match": '"v0"'})[1] == "approximate"


def test_a_client_without_a_cache_gets_what_a_conditional_request_recorded(offline):
    offline.record(
        seen("GET /docs/1", {}, {"v": 1}),
        seen("PUT /docs/1", {}, {}, {"v": 2}),
        seen("GET /docs/1", {"If-None-Match": '"v1"'}, {"v": 2}),
    )
    run = offline.replay()
    run.call("PUT /docs/1", {"v": 2})
    assert ask(run, "GET /docs/1") == ({"v": 2}, "recorded")


@pytest.mark.parametrize("name", ["X-Request-Id", "traceparent", "X-Amz-Date", "X-Odd-Tag"])
def test_noise_does_not_break_polling(offline, name):
    statuses = ["pending", "pending", "done"]
    values = (str(uuid.UUID(int=number)) for number in range(6))
    offline.record(*(seen("GET /jobs/1", {name: next(values)}, [each]) for each in statuses))
    run = offline.replay()
    polls = [ask(run, "GET /jobs/1", {name: value}) for value in values]
    assert polls == [([status], "recorded") for status in statuses]


def test_a_header_does_not_count_for_what_the_caller_explains(offline):
    offline.record(
        seen("GET /me", bearer(ANA) | {"X-Flavour": "a"}, {"id": 1}),
        seen("GET /me", bearer(BEN) | {"X-Flavour": "b"}, {"id": 2}),
    )
    assert ask(offline.replay(), "GET /me", bearer(BEN)) == ({"id": 2}, "recorded")


def test_no_header_of_a_model_call_counts(offline):
    line = "POST https://api.anthropic.com/v1/messages"
    body = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "hi"}]}
    offline.record(seen(line, {"anthropic-version": "2023-01-01"}, {"content": []}, body))
    step = offline.replay().call(line, body, {"anthropic-version": "2023-06-01"})
    assert (step.type, step.source) == ("model_call", "recorded")
