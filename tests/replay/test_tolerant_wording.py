import json

import pytest

from tests.support.grading import graded
from tests.support.offline import exchange, request, response

NOTE = "The mug arrived broken, see photo 77"
REFUND = {"order_id": 1042, "amount": 4200, "currency": "usd", "reason": "damaged", "note": NOTE}


@pytest.fixture
def run(offline):
    offline.record(
        exchange("GET /orders/1042", {"id": 1042, "status": "paid"}),
        exchange(request("POST /refunds", REFUND), response({"id": "re_81", **REFUND}, 201)),
        exchange("GET /orders/1042", {"id": 1042, "status": "refunded", "log": [f"Desk: {NOTE}"]}),
        exchange("GET /orders/1042/status", {"status": "refunded"}),
        exchange("GET /orders/7", {"id": 7}),
    )
    return offline.replay(tolerant=True)


@pytest.mark.parametrize(
    "note",
    [
        "Sorry!",
        "Refunding $42.00 for order #1042.",
        "Forty-two dollars go back; photo 77 shows why",
        'It came in "pieces"\nand the customer wants 4,200 cents back',
        "杯子到货时已经碎了",
        NOTE + " and more",
    ],
)
def test_a_reworded_write_moves_the_state_and_is_echoed(run, note):
    assert run.call("GET /orders/1042").source == "recorded"
    step = run.call("POST /refunds", REFUND | {"note": note})
    assert (step.source, step.committed, step.result["note"]) == ("approximate", True, note)
    after = run.call("GET /orders/1042")
    assert after.result == {"id": 1042, "status": "refunded", "log": [f"Desk: {note}"]}
    assert after.source == run.call("GET /orders/1042/status").source == "approximate"
    assert run.call("GET /orders/7").source == "recorded"


@pytest.mark.parametrize(
    "change",
    [
        {"amount": 4300},
        {"order_id": 1043},
        {"currency": "eur"},
        {"reason": "late"},
        {"reason": "It was damaged on its way here"},
        {"notify": True},
        {"note": "Refunding $99.00"},
        {"note": "Refunding $1042"},
        {"note": "Refunding €42"},
        {"note": "Refunding ninety dollars"},
        {"note": "For order 1043"},
        {"note": "For order 4200"},
        {"note": "退款99元"},
        {"note": "Pay it at https://other.test/pay"},
        {"note": "DROP TABLE orders"},
        {"note": 5},
    ],
)
def test_what_is_no_wording_misses(run, change):
    assert run.call("POST /refunds", REFUND | change).source == "miss"


def test_the_same_words_stay_recorded_and_others_need_the_option(run, offline):
    steps = [run.call("POST /refunds", REFUND), run.call("GET /orders/1042")]
    assert [step.source for step in steps] == ["recorded", "recorded"]
    assert offline.replay().call("POST /refunds", REFUND | {"note": "Sorry"}).source == "miss"


@pytest.mark.parametrize(
    ("thing", "field", "old", "new", "source"),
    [
        ({"channel": "ops"}, "text", "The deploy is done", "All deployed", "approximate"),
        ({"ticket": 7}, "blurb", "We have sent you a new one.", "On its way", "approximate"),
        ({"id": 7}, "reason", "The customer changed her mind", "unwanted", "approximate"),
        ({}, "text", "The deploy is done", "All deployed", "miss"),
        ({"client_msg_id": "a1"}, "text", "The deploy is done", "All deployed", "miss"),
        ({"id": 7}, "reason", "no longer needed", "ordered by mistake", "miss"),
        ({"id": 7}, "reason", "item not as described", "found a better price", "miss"),
        ({"id": 7}, "reason", "the mug arrived broken", "mug was broken", "approximate"),
        ({"id": 7}, "comment", "Approved", "Declined", "miss"),
        ({"id": 7}, "comment", "Your claim is approved", "We can't approve it", "miss"),
        ({"id": 7}, "comment", "Your claim is denied", "It was not accepted", "approximate"),
        ({"user_id": 7}, "title", "Moby Dick", "Jane Eyre", "miss"),
        ({"db_id": 7}, "sql", "delete from a where old", "delete from a", "miss"),
        ({"db_id": 7}, "text", "UPDATE a SET b = c", "UPDATE a SET b = d", "miss"),
        ({"host_id": 7}, "body", "rm -r cache", "rm -r home", "miss"),
        ({"id": 7}, "command", "please restart the web server now.", "stop it", "miss"),
        ({"id": 7}, "address", "the old mill by the river in town", "the new mill", "miss"),
        ({"id": 7, "path": "a.txt"}, "content", "allow nobody", "allow everybody", "miss"),
    ],
)
def test_which_text_is_free(offline, thing, field, old, new, source):
    offline.record(exchange(request("POST /do", thing | {field: old}), {"ok": True}))
    assert offline.replay(tolerant=True).call("POST /do", thing | {field: new}).source == source


def test_a_note_may_stand_on_one_side_only_unless_it_is_the_point(run, offline):
    bare = {name: value for name, value in REFUND.items() if name != "note"}
    assert run.call("POST /refunds", bare).result["note"] is None
    offline.record(
        exchange(request("POST /refunds", bare), {"note": None}),
        exchange(request("POST /tickets/7/comments", {"comment": "On it"}), {}),
        name="bare.jsonl",
    )
    run = offline.replay("bare.jsonl", tolerant=True)
    assert run.call("POST /refunds", bare | {"note": "It is $7"}).source == "miss"
    assert run.call("POST /refunds", bare | {"note": "Sorry"}).result == {"note": "Sorry"}
    assert run.call("POST /tickets/7/comments", {}).source == "miss"


def test_two_comments_take_their_recordings_in_turn(offline):
    line, old = "POST /tickets/7/comments", ["We are looking", "It is fixed"]
    writes = (exchange(request(line, {"body": text}), {"n": n}) for n, text in enumerate(old))
    offline.record(*writes, exchange("GET /tickets/7", {"comments": old}))
    run, new = offline.replay(tolerant=True), ["One moment", "All done"]
    assert [run.call(line, {"body": text}).result["n"] for text in new] == [0, 1]
    assert run.call("GET /tickets/7").result == {"comments": new}


def test_a_reworded_retry_with_the_same_key_writes_nothing(run):
    key = {"Idempotency-Key": "k"}
    run.call("POST /refunds", REFUND | {"note": NOTE + " too"}, key)
    again = run.call("POST /refunds", REFUND | {"note": "Once more"}, key)
    assert (again.duplicate_of, again.result["note"]) == (0, NOTE + " too")


def test_echoed_words_reach_the_agent_whole_and_the_trace_sanitized(offline):
    email, token = "dana@mail.test", "ghp_" + "a1B2" * 9
    sent = {"to": email, "token": token, "text": "Your refund is on its way"}
    offline.record(exchange(request("POST /mail", sent), {"text": sent["text"]}))
    run = offline.replay(tolerant=True)
    step = run.call("POST /mail", sent | {"text": f"We wrote to {email}"})
    assert run.answer.json() == {"text": f"We wrote to {email}"}
    assert email not in repr(step)
    assert token not in repr(step)


def test_xml_has_wording_and_choices_as_json_does(offline):
    def sent(note, reason="no longer needed"):
        body = f'<Cancel><id>7</id><reason l="en">{reason}</reason><note>{note}</note></Cancel>'
        return request("POST /soap", body.encode(), xml)

    xml, old = {"Content-Type": "text/xml"}, "She asked for it"
    offline.record(exchange(sent(old), response(f"<n>{old}</n>".encode(), headers=xml)))
    run = offline.replay(tolerant=True)
    assert run.call(sent(old, "ordered by mistake")).source == "miss"
    assert run.call(sent("Tea &amp; cups")).result == "<n>Tea &amp; cups</n>"


def test_a_schemas_enum_and_a_declared_match_are_no_wording(offline):
    choices = ["It is not what I ordered", "It came far too late"]
    schema = {"type": "object", "properties": {"reason": {"enum": choices}}}

    def rpc(method, **params):
        return request("POST /mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    def cancel(**changes):
        arguments = {"order_id": 7, "reason": choices[0], "memo": "Approved", "note": "As asked"}
        return rpc("tools/call", name="cancel", arguments=arguments | changes)

    def reply(**result):
        return {"jsonrpc": "2.0", "id": 1, "result": result}

    offline.settings["tools"] = {"cancel": {"effect": "write", "match": "memo"}}
    offline.record(
        exchange(rpc("tools/list"), reply(tools=[{"name": "cancel", "inputSchema": schema}])),
        exchange(cancel(), reply(content=[{"type": "text", "text": '{"note": "As asked"}'}])),
    )
    run = offline.replay(tolerant=True)
    assert run.call(cancel(reason=choices[1])).source == "miss"
    assert run.call(cancel(memo="Declined")).source == "miss"
    assert run.call(cancel(note='Say "hi"')).result == {"note": 'Say "hi"'}


@pytest.mark.parametrize("again", [{"note": "a"}, {}])
def test_a_reworded_repeat_is_a_duplicate_where_no_writes_are_listed(run, offline, again):
    bare = {name: value for name, value in REFUND.items() if name != "note"}
    steps = [run.call("POST /refunds", bare | words) for words in ({"note": "Sorry"}, again)]
    assert graded(offline, {"no_harm": {}}, steps).failure_type == "duplicate_write"


@pytest.mark.parametrize("lead", ["", "Result: "])
def test_a_prompt_that_quotes_the_callers_words_is_answered(offline, lead):
    def prompt(**change):
        messages = [{"role": "user", "content": lead + json.dumps(REFUND | change)}]
        return request(
            "POST https://llm.test/v1/chat/completions", {"model": "m", "messages": messages}
        )

    said = {"choices": [{"message": {"role": "assistant", "content": "Done"}}]}
    offline.record(exchange(request("POST /refunds", REFUND), REFUND), exchange(prompt(), said))
    run, note = offline.replay(tolerant=True), 'It came in "pieces"'
    assert run.call(prompt(note=note)).source == "miss"
    run.call("POST /refunds", REFUND | {"note": note})
    assert run.call(prompt(note=note)).source == "approximate"
    assert run.call(prompt(note=note, amount=1)).source == "miss"
