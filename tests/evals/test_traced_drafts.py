"""What a case makes of an imported trace, whose tools' effects nothing has declared."""

import pytest
import yaml

from tests.support.offline import request
from tests.support.traced import traced, turn
from tooltape.cassette.reader import Cassette
from tooltape.client.protocol import EFFECT_HEADER, FUNCTIONS
from tooltape.evals.drafting.draft import draft_case
from tooltape.evals.drafting.incident import Incident
from tooltape.evals.effects import unknown_effects
from tooltape.tools.protocols.traced import guess_by_name

ORDER = {"order_id": 1042}


def drafted(offline, *exchanges):
    offline.record(*exchanges)
    path = offline.folder / "tape.jsonl"
    incident = Incident(Cassette(path), offline.project.cassette_set([path]))
    return draft_case(incident, "case", "tape.jsonl", incident.instructions)


def test_the_users_messages_become_the_instruction_and_the_turns(offline):
    said = [("system", "Be brief"), ("user", "Hi"), ("user", "Refund 1042"), ("assistant", "Sure?")]
    text = drafted(offline, *(turn(*each) for each in said), turn("user", "Yes"))
    case = yaml.safe_load(text)
    assert (case["instruction"], case["turns"]) == ("Hi\nRefund 1042", ["Yes"])
    assert "A trace cannot replay the model" in text


def test_only_what_nothing_declares_is_guessed(offline):
    offline.settings = {"tools": {"order": {"route": "GET /orders/{order_id}"}}}
    text = drafted(offline, traced("order", ORDER, {}), traced("refund", ORDER, {}))
    assert "#   tools:\n#     refund: {effect: write}\n# If you" in text
    assert yaml.safe_load(text)["expect"]["must_call"] == [{"tool": "order", "arguments": ORDER}]


def test_calls_whose_arguments_were_left_out_are_no_duplicates(offline):
    text = drafted(offline, *[traced("refund", {}, {}, cut_arguments="left out")] * 2)
    assert "duplicate write" not in text
    assert "FLAG incomplete: the trace lacks the whole arguments of refund (step 1)" in text
    assert yaml.safe_load(text)["expect"]["writes"] == [{"tool": "refund"}] * 2


@pytest.mark.parametrize(
    ("name", "guess"),
    [
        ("helm_list_releases", "read"),
        ("Web-Search", "read"),
        ("get_refund", "read"),
        ("get_or_create_cart", "unsure"),
        ("return_items", "unsure"),
        ("add_to_list", "write"),
    ],
)
def test_a_name_suggests_a_read_only_with_no_sign_of_writing(name, guess):
    assert guess_by_name(name) == guess


@pytest.mark.parametrize(
    ("name", "effect", "is_unknown"),
    [("get_order", None, True), ("get_order", "read", False), ("refund", None, False)],
)
def test_a_function_that_may_be_a_read_must_be_declared(offline, name, effect, is_unknown):
    offline.record(traced(name, ORDER, {}))
    run = offline.replay()
    run.call(request(f"POST {FUNCTIONS}/{name}", ORDER, {EFFECT_HEADER: effect} if effect else {}))
    session = run.session
    calls, catalog, index = session.tools_met.values(), session.run.catalog, session.run.index
    assert unknown_effects(calls, catalog, {name}, index.traced) == [name] * is_unknown
