import base64
import json
from urllib.parse import quote

import pytest

from tests.support.offline import exchange, request, response
from tooltape.sanitize.environment import dummies, secret_values

SECRET = "-".join(["s3cr", "3t/v4lue+9"])
ISSUED = "".join(["issued", "0123456789abcdef"])


def test_credentials_go_from_headers_urls_and_bodies(offline):
    basic = base64.b64encode(f"admin:{SECRET}".encode()).decode()
    sent = request(
        f"POST /login?api_key={quote(SECRET, '')}",
        {"password": SECRET, "role": "administrator", "max_tokens": 5},
        {"Authorization": f"Basic {basic}", "Cookie": f"sid={ISSUED}", "X-Api-Key": SECRET},
    )
    answer = response(
        {"refresh_token": ISSUED + "r", "echo": f"you sent {SECRET} as {basic}"},
        headers=[("SET-COOKIE", f"sid={ISSUED}c; Path=/; HttpOnly")],
    )
    text = offline.record(exchange(sent, answer)).read_text()
    for secret in (SECRET, quote(SECRET, ""), basic, ISSUED):
        assert secret not in text
    stored = json.loads(text.splitlines()[1])
    assert stored["request"]["json"] == {
        "password": "REDACTED",
        "role": "administrator",
        "max_tokens": 5,
    }
    assert stored["response"]["headers"][1][1].endswith("; Path=/; HttpOnly")


def test_recorded_with_a_real_key_and_replayed_with_a_dummy(offline):
    offline.record(exchange(f"GET /a?api_key={ISSUED}&q=1", "A"))
    run = offline.replay()
    assert run.call("GET /a?api_key=dummy&q=1").result == "A"
    assert run.call("GET /a?q=1").result == "A"


@pytest.mark.parametrize("field", ["token", "next"])
def test_a_cursor_sent_as_token_still_gets_its_own_page(offline, field):
    offline.record(
        exchange("GET /a", {field: "page-0002"}),
        exchange("GET /a?token=page-0002", {"page": 2, field: "page-0003"}),
        exchange("GET /a?token=page-0003", {"page": 3}),
    )
    run = offline.replay()
    second = run.call("GET /a").result[field]
    third = run.call(f"GET /a?token={second}").result[field]
    pages = [run.call(f"GET /a?token={token}").result["page"] for token in (third, second)]
    assert pages == [3, 2]


def test_a_signed_link_loses_its_signature_and_can_still_be_followed(offline):
    link = f"https://files.test/r.pdf?X-Amz-Signature={ISSUED}&X-Amz-Credential={ISSUED}c&v=2"
    headers = {"Location": link, "Link": f'<{link}>; rel="next"'}
    path = offline.record(
        exchange("GET /report", response({"text": f"See {link}."}, 303, headers)),
        exchange(f"GET {link}", "PDF"),
    )
    assert ISSUED not in path.read_text()
    run = offline.replay()
    run.call("GET /report")
    assert run.call(f"GET {run.answer.header('location')}").result == "PDF"


def test_a_secret_from_the_environment_goes_from_a_path(offline):
    secrets = secret_values({"BOT_TOKEN": ISSUED})
    path = offline.record(exchange(f"GET /bot{ISSUED}/me", {}), secrets=secrets)
    assert "/botREDACTED/me" in path.read_text()


def test_dummies_replace_secrets_and_leave_settings():
    environment = {
        "OPENAI_API_KEY": f"sk-{ISSUED}",
        "PGPASSWORD": "x1",
        "DATABASE_URL": f"postgres://app:{ISSUED}@db/shop",
        "SLACK_WEBHOOK_URL": f"https://hooks.test/services/{ISSUED}",
        "PWD": "/srv",
        "MAX_TOKENS": "1024",
        "SSH_AUTH_SOCK": "/run/agent",
        "TOKEN_URL": "https://id.test/token",
        "TOKENIZERS_PARALLELISM": "false",
    }
    assert dummies(environment) == {
        "OPENAI_API_KEY": "sk-tooltape-dummy",
        "PGPASSWORD": "tooltape-dummy",
        "DATABASE_URL": "postgres://app:tooltape-dummy@db/shop",
        "SLACK_WEBHOOK_URL": "https://hooks.test/tooltape-dummy",
    }


@pytest.mark.parametrize(
    ("field", "value", "other"),
    [
        ("card_token", "ct_1Abc99", "ct_2Abd77"),
        ("accountToken", "at_1Abc99", "at_2Abd77"),
        ("sig", "1 tablet daily", "2 tablets daily"),
        ("prior_auth", "PA1001", "PA1002"),
        ("text", "密码：abc12345转账100元", "密码：abc12345转账900元"),
    ],
)
def test_what_picks_a_thing_or_an_amount_still_counts(offline, field, value, other):
    text = offline.record(exchange(request("POST /do", {field: value}), {})).read_text()
    assert "1Abc99" not in text
    assert "abc12345" not in text
    assert offline.replay().call("POST /do", {field: value}).source == "recorded"
    assert offline.replay().call("POST /do", {field: other}).source == "miss"


def test_each_issued_card_token_leads_to_its_own_card(offline):
    tokens = [ISSUED + "a", ISSUED + "b"]
    offline.record(
        exchange("GET /cards", [{"card_token": token} for token in tokens]),
        *(exchange(f"GET /limit?card_token={token}", {"n": n}) for n, token in enumerate(tokens)),
    )
    replay = offline.replay()
    second = replay.call("GET /cards").result[1]["card_token"]
    assert second not in tokens
    assert replay.call(f"GET /limit?card_token={second}").result == {"n": 1}


@pytest.mark.parametrize("field", ["sig", "Signature"])
def test_a_signature_with_a_bare_plus_goes(offline, field):
    text = offline.record(exchange(f"GET /file?{field}=Zm9v+YmFyYmF6", {})).read_text()
    assert "YmFyYmF6" not in text
    assert offline.replay().call(f"GET /file?{field}=b3Ro+ZXI").source == "recorded"
