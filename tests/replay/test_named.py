"""A traced call answers a function tool, an MCP tool or a declared route of its name."""

import json
import uuid

import pytest

from tests.support.offline import exchange, request
from tests.support.traced import timed_out, traced, turn
from tooltape.client.protocol import DEFAULTS_HEADER, EFFECT_HEADER, FUNCTIONS, RETURNS_HEADER
from tooltape.report.unused_recordings import describe_unused

ORDER, REFUND = {"order_id": 1042}, {"order_id": 1042, "amount": 42}
PAID, REFUNDED = ORDER | {"status": "paid"}, ORDER | {"status": "refunded"}
SHOP = (
    turn("user", "Refund order 1042"),
    traced("get_order", ORDER, json.dumps(PAID)),
    traced("refund", REFUND, {"id": "re_1"}),
    traced("get_order", ORDER, REFUNDED),
    turn("assistant", "Done"),
)
ROUTES = {"get_order": {"route": "GET /orders/{order_id}"}, "refund": {"route": "POST /refunds"}}
EFFECTS = {"get_order": {"effect": "read"}, "refund": {"effect": "write"}}


def function(name, arguments, headers=()):
    return request(f"POST {FUNCTIONS}/{name}", arguments, headers)


def rpc(method, params):
    message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
    return request("POST https://tools.shop.test/mcp", message)


def mcp(name, arguments):
    return rpc("tools/call", {"name": name, "arguments": arguments})


def rest(name, arguments):
    if name == "refund":
        return request("POST /refunds", arguments)
    return request(f"GET /orders/{arguments['order_id']}")


@pytest.fixture(params=[function, mcp, rest])
def send(request, offline):
    offline.settings = {"tools": ROUTES if request.param is rest else EFFECTS}
    return request.param


def test_state_and_the_ledger_follow_the_trace(offline, send):
    offline.record(*SHOP)
    run = offline.replay()
    names = ["get_order", "get_order", "refund", "get_order"]
    steps = [run.call(send(name, REFUND if name == "refund" else ORDER)) for name in names]
    assert [step.result for step in steps] == [PAID, PAID, {"id": "re_1"}, REFUNDED]
    assert [step.committed for step in steps] == [False, False, True, False]
    # No trace holds a REST answer's status and headers.
    assert {step.source for step in steps} == {"approximate" if send is rest else "recorded"}
    assert not any(name.lower().startswith("x-tooltape") for name, _ in run.answer.headers)
    session = run.session
    assert not list(describe_unused(session.run.index, session.run.chooser.played))


def test_other_arguments_are_a_miss_that_shows_the_difference(offline, send):
    offline.record(*SHOP)
    step = offline.replay().call(send("refund", REFUND | {"amount": 4200}))
    assert (step.source, step.committed) == ("miss", False)
    assert [each.field for each in step.miss.nearest[0].differences] == ["amount"]


def test_a_timeout_leaves_the_write_in_doubt(offline, send):
    offline.record(timed_out("refund", REFUND), traced("refund", REFUND, {"id": "r2"}))
    run = offline.replay()
    first = run.call(send("refund", REFUND))
    assert (first.committed, first.source) == (None, "approximate")
    if send is mcp:
        assert run.answer.json()["error"]["message"] == "Request timed out"
    else:
        assert first.error == "timeout"
    second = run.call(send("refund", REFUND))
    assert (second.result, second.committed) == ({"id": "r2"}, True)


def test_an_error_comes_in_the_callers_protocol(offline, send):
    offline.record(traced("get_order", ORDER, error=("HTTPError", "HTTP Error 404: Not Found")))
    run = offline.replay()
    assert run.call(send("get_order", ORDER)).error
    assert run.answer.status == {function: 500, mcp: 200, rest: 404}[send]
    assert b"Not Found" in run.answer.body
    assert send is not mcp or run.answer.json()["result"]["isError"]


def test_a_fault_works_on_a_traced_answer(offline, send):
    offline.record(*SHOP)
    run = offline.replay(rules=[{"fault": "timeout", "tool": "refund", "commit": True}])
    step = run.call(send("refund", REFUND))
    assert (step.fault, step.committed) == ("timeout", True)
    assert run.call(send("get_order", ORDER)).result == REFUNDED


def test_fresh_ids_and_other_words_match(offline, send):
    old, new = (str(uuid.uuid5(uuid.NAMESPACE_DNS, name)) for name in "ab")
    arguments = REFUND | {"note": "The mug arrived broken.", "client_reference": old}
    offline.record(traced("refund", arguments, {"client_reference": old}))
    arguments |= {"note": "It came in pieces.", "client_reference": new}
    step = offline.replay(tolerant=True).call(send("refund", arguments))
    assert (step.source, step.result) == ("approximate", {"client_reference": new})


def test_a_handler_builds_on_a_traced_read(offline, send):
    (offline.folder / "h.py").write_text(
        "def refund(call, world):\n"
        "    order = world.read('get_order', order_id=1042) | {'status': 'part'}\n"
        "    world.put('get_order', order, order_id=1042)\n"
        "    return {'ok': True}\n"
    )
    tools = offline.settings["tools"]
    offline.settings["tools"] = tools | {"refund": tools["refund"] | {"handler": "h.py:refund"}}
    offline.record(*SHOP)
    run = offline.replay()
    assert run.call(send("refund", REFUND | {"amount": 1})).source == "handler"
    assert run.call(send("get_order", ORDER)).result == ORDER | {"status": "part"}


@pytest.mark.parametrize("part", ["result", "arguments"])
def test_what_the_trace_cut_is_a_miss_that_says_so(offline, send, part):
    gap = {"cut" if part == "result" else "cut_arguments": "cut at 100 characters"}
    offline.record(traced("get_order", ORDER, '{"order_id": 10', **gap))
    step = offline.replay(simulate=True).call(send("get_order", ORDER))
    assert step.source == "miss"
    assert f"not its whole {part} (cut at 100 characters)" in step.miss.reason
    assert step.miss.cure.setting.startswith("stubs:")


def test_a_recording_of_the_real_transport_comes_first(offline):
    offline.settings = {"tools": ROUTES}
    offline.record(*SHOP, traced("get_order", {"order_id": 7}, {"status": "new"}), name="t.jsonl")
    offline.record(exchange("GET /orders/1042", {"status": "real"}))
    run = offline.replay()
    assert run.call("GET /orders/1042").result == {"status": "real"}
    assert run.call("GET /orders/7").result == {"status": "new"}


def test_only_a_url_spells_a_number_as_text(offline, send):
    offline.record(*SHOP)
    assert offline.replay().call(send("refund", REFUND | {"amount": "42"})).source == "miss"


def test_only_a_default_may_be_missing_from_the_trace(offline):
    offline.record(*SHOP)
    arguments = REFUND | {"notify": False}
    filled = function("refund", arguments, {DEFAULTS_HEADER: "notify"})
    assert offline.replay().call(filled).source == "recorded"
    assert offline.replay().call(function("refund", arguments)).source == "miss"


@pytest.mark.parametrize("held", [PAID, json.dumps(PAID)])
def test_a_function_gets_text_or_data_as_it_is_annotated(offline, held):
    offline.record(traced("get_order", ORDER, held))
    run = offline.replay()
    run.call(function("get_order", ORDER))
    assert run.answer.json() == PAID
    run.call(function("get_order", ORDER, {RETURNS_HEADER: "text"}))
    assert json.loads(run.answer.json()) == PAID


@pytest.mark.parametrize(("held", "meant"), [("null", None), ("None", None), ("false", False)])
def test_nothing_and_false_do_not_reach_a_function_as_text(offline, held, meant):
    offline.record(traced("get_order", ORDER, held))
    run = offline.replay()
    assert run.call(function("get_order", ORDER)).source == "approximate"
    assert run.answer.json() is meant
    run.call(function("get_order", ORDER, {RETURNS_HEADER: "text"}))
    assert run.answer.json() == held


def test_an_mcp_result_in_the_trace_is_not_wrapped_again(offline):
    outcome = {"content": [{"type": "text", "text": "no such order"}], "isError": True}
    offline.record(traced("refund", REFUND, json.dumps(outcome)))
    run = offline.replay()
    assert run.call(mcp("refund", REFUND)).committed is False
    assert run.answer.json() == {"jsonrpc": "2.0", "id": 7, "result": outcome}


def test_a_trace_alone_gives_a_handshake_and_a_tool_list(offline):
    offline.settings = {"tools": {"get_order": {"local": True}}}
    offline.record(*SHOP)
    run = offline.replay()
    assert run.call(rpc("initialize", {"protocolVersion": "2025-06-18"})).result["serverInfo"]
    schema = {"type": "object", "properties": {name: {"type": "number"} for name in REFUND}}
    listed = run.call(rpc("tools/list", {})).result["tools"]
    assert listed == [{"name": "refund", "inputSchema": schema}]


@pytest.mark.parametrize("name", ["get_order", "order_status"])
@pytest.mark.parametrize("effect", ["read", None])
def test_a_guess_from_the_name_never_decides_the_effect(offline, name, effect):
    calls = [(name, ORDER, PAID), ("refund", REFUND, {"id": "re_1"}), (name, ORDER, REFUNDED)]
    offline.record(*(traced(*call) for call in calls))
    run, headers = offline.replay(), {EFFECT_HEADER: effect} if effect else {}
    steps = [run.call(function(n, a, headers if n == name else ())) for n, a, _ in calls]
    assert [(s.source, s.result) for s in steps] == [("recorded", call[2]) for call in calls]
    assert [step.committed for step in steps] == [not effect, True, not effect]
    is_guessed_right = (name == "get_order") == (effect == "read")
    assert bool(steps[0].assumed) != is_guessed_right
