import json
import re

import pytest
from stdnum import luhn

from tests.support.offline import exchange, request, response

EMAIL, PHONE = "dana.roe@mail.test", "+1 415-867-5309"
CARD = "4539" + "148803436467"
CUSTOMER = {
    "email": EMAIL,
    "phone": PHONE,
    "card_number": int(CARD),
    "order_id": "4111111111111111",
}


@pytest.fixture
def stored(offline):
    """The customer as the cassette has it."""
    path = offline.record(
        exchange(request("POST /notes", {"text": "call 4158675309"}), {}),
        exchange(f"GET /customers?email={EMAIL}", {**CUSTOMER, "mobile": "4158675309"}),
        exchange(f"GET /customers/{EMAIL.upper()}", {"note": f"Paid with {CARD}, ask {EMAIL}."}),
    )
    text = path.read_text()
    assert not re.search(f"dana|867.?5309|{CARD}", text, re.IGNORECASE)
    return json.loads(text.splitlines()[2])["response"]["json"]


def test_stand_ins_keep_the_format_and_ids_stay(stored):
    assert re.fullmatch(r"\w+@example\.(com|net|org)", stored["email"])
    assert re.fullmatch(r"\+1 415-\d{3}-\d{4}", stored["phone"])
    assert stored["mobile"] == re.sub(r"\D", "", stored["phone"])[1:]
    assert isinstance(stored["card_number"], int)
    assert luhn.is_valid(str(stored["card_number"]))
    assert stored["order_id"] == CUSTOMER["order_id"]


def test_anyone_can_replay_with_the_stand_ins(offline, stored, monkeypatch):
    monkeypatch.setenv("TOOLTAPE_KEY", "another key")
    run = offline.replay()
    assert run.call(f"GET /customers?email={stored['email']}").result == stored
    note = run.call(f"GET /customers/{stored['email']}").result["note"]
    assert note == f"Paid with {stored['card_number']}, ask {stored['email']}."
    assert "another key" in run.call(f"GET /customers?email={EMAIL}").miss.reason


def test_with_the_key_an_original_comes_back_to_the_agent_but_not_to_the_trace(offline, stored):
    run = offline.replay()
    step = run.call(f"GET /customers?email={EMAIL}")
    assert run.answer.json() == {**stored, "email": EMAIL}
    assert (step.arguments, step.result) == ({"email": stored["email"]}, stored)
    assert run.call("POST /notes", {"text": "call 4158675309"}).source == "recorded"


def test_a_new_value_in_replay_stays_out_of_the_trace(offline, stored):
    step = offline.replay().call("GET /customers?email=lee@mail.test")
    assert step.source == "miss"
    assert "lee@" not in repr(step)


@pytest.mark.parametrize("media", ["application/vnd.api+json; charset=utf-8", "text/plain"])
def test_json_is_sanitized_as_json_whatever_its_label(offline, media):
    answer = response({"phone": "5550123"}, headers={"Content-Type": media})
    assert "5550123" not in offline.record(exchange("GET /a", answer)).read_text()


def test_a_text_that_was_harmless_is_read_again_once_the_run_knows_more(offline):
    sanitizer = offline.project.cassette_set([]).sanitizer()
    note = {"note": "Parcel at Dana", "Dana Roe": 1}
    assert [sanitizer.data(note).value for _ in range(3)] == [note] * 3
    sanitizer.data({"first_name": "Dana", "last_name": "Roe"})
    assert "Dana" not in str(sanitizer.data(note).value)
