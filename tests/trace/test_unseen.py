import pytest

from tooltape.trace.step import Step
from tooltape.trace.unseen import unseen_requests


def tool(name, **arguments):
    return {"type": "tool_call", "tool": name, "arguments": arguments}


def model(answered=(), **requests):
    return {
        "type": "model_call",
        "tool": "model",
        "arguments": {},
        "messages": [{"role": "tool", "tool_call_id": name} for name in answered],
        "requested_tools": [{"id": n, "name": n, "arguments": a} for n, a in requests.items()],
    }


def unseen(*steps):
    rest = {"started_at": "", "duration_ms": 0, "effect": "read", "source": "recorded"}
    found = unseen_requests([Step(index=i, **rest | step) for i, step in enumerate(steps)])
    return [(request.name, request.arguments, request.model_call) for request in found]


def test_a_request_with_no_call_is_unseen():
    asks = model(get_order={"id": 7}, refund_order={"id": 7})
    assert unseen(model(), asks, tool("get_order", id=7)) == [("refund_order", {"id": 7}, 1)]


def test_a_request_served_under_another_name_was_seen():
    asks = model(refund_order={"order": 1042, "amount": 5})
    call = tool("POST api/refunds", order_id="1042", amount=5.0, unit="USD")
    assert unseen(asks, call | {"effect": "write"}) == []


@pytest.mark.parametrize(
    ("name", "call", "is_served"),
    [
        ("delete_order", "GET api/orders/{id}", False),
        ("mcp__search__orderCancel", "GET api/orders/{id}", False),
        ("refund_order", "GET api/orders/{id}", False),
        ("get_and_delete_order", "GET api/orders/{id}", False),
        ("delete_order", "order", False),
        ("refund_info", "GET api/orders/{id}", True),
        ("list_open_orders", "GET api/orders/{id}", True),
        ("mcp__deploy__lookup", "GET api/orders/{id}", True),
        ("mcp__db__execute_sql", "execute_sql", True),
    ],
)
def test_a_read_does_not_serve_a_request_to_write(name, call, is_served):
    assert (unseen(model(**{name: {"id": 7}}), tool(call, id=7)) == []) is is_served


def test_a_call_inside_a_span_serves_a_request_too():
    span = {"type": "span", "tool": "work", "arguments": {}}
    assert unseen(model(refund={"id": 7}), span, tool("refund", id=7) | {"parent": 1}) == []


def test_a_call_after_the_model_has_had_the_result_is_another():
    steps = [model(refund={"id": 7}), model(answered=["refund"]), tool("GET api/orders", id=7)]
    assert unseen(*steps) == [("refund", {"id": 7}, 0)]


def test_one_call_does_for_a_model_call_and_its_retry():
    asks = model(refund={"id": 7})
    assert unseen(asks, asks, tool("refund", id=7)) == []
