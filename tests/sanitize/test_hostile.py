import json

import pytest

from tests.support.offline import exchange, response

HALF_AN_EMOJI = r'{"note":"cut \ud83d","customer":{"name":"Ivy Quarles"}}'


@pytest.mark.parametrize(
    ("body", "media"),
    [
        (f"data: {HALF_AN_EMOJI}\n\n", "text/event-stream"),
        (json.dumps({"text": HALF_AN_EMOJI}), "application/json"),
        (f"data: {json.dumps({'text': HALF_AN_EMOJI})}\n\n", "text/event-stream"),
        (f"{HALF_AN_EMOJI}\n{HALF_AN_EMOJI}\n", "application/x-ndjson"),
    ],
)
def test_half_an_emoji_hides_no_field(offline, body, media):
    answer = response(body.encode(), headers={"Content-Type": media})
    stored = offline.record(exchange("GET /a", answer)).read_text()
    assert "Quarles" not in stored
    assert "customer" in stored


def test_passwords_that_share_their_first_word_all_go_from_free_text(offline):
    passwords = [f"pw-{'7' * length}" for length in range(4, 200)]
    echo = exchange("GET /log", {"log": " and ".join(passwords)})
    stored = offline.record(echo, exchange("GET /a", [{"password": p} for p in passwords]))
    assert "pw-7" not in stored.read_text()
