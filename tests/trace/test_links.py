import pytest
from msgspec import UNSET

from tooltape.trace.links import KEPT_REQUESTS, Linker
from tooltape.trace.step import Step


def tool(name, **arguments):
    return {"type": "tool_call", "tool": name, "arguments": arguments}


def write(name, **arguments):
    return tool(name, **arguments) | {"effect": "write"}


def model(*requests, answered=()):
    """Each request is an id, a name and arguments."""
    return {
        "type": "model_call",
        "tool": "model",
        "arguments": {},
        "messages": [{"role": "tool", "tool_call_id": call_id} for call_id in answered],
        "requested_tools": [{"id": i, "name": n, "arguments": a} for i, n, a in requests],
    }


def parents(*steps):
    linker = Linker()
    rest = {"started_at": "", "duration_ms": 0, "effect": "read", "source": "recorded"}
    linked = [linker.link(Step(index=i, **rest | step)) for i, step in enumerate(steps)]
    return [None if s.parent is UNSET else s.parent for s in linked if s.type == "tool_call"]


@pytest.mark.parametrize(
    ("name", "arguments", "step", "is_linked"),
    [
        ("get_order", {"order_id": 1042}, tool("get_order", order_id="1042"), True),
        ("mcp__shop__getOrder", {"id": 1, "why": "x"}, tool("get_order", id=1, v=2), True),
        ("lookup", {"order": "#1042"}, tool("GET shop.test/orders/{id}", id="1042"), True),
        ("pay_back", {"id": 7, "cents": 42.0}, write("refund", id=7, amount=42, unit="USD"), True),
        ("list_orders", {}, tool("GET shop.test/orders", limit=10), True),
        ("refund", '{"broken', tool("refund"), True),
        ("get_order", {"order_id": 1042}, tool("get_order", order_id="1043"), False),
        ("pay_back", {"id": 7, "cents": 42}, write("refund", id=8, amount=42), False),
        ("get_time", {}, tool("GET shop.test/orders"), False),
        ("lookup", {"id": 7}, tool("GET shop.test/health"), False),
    ],
)
def test_a_call_is_known_by_name_or_by_values(name, arguments, step, is_linked):
    assert parents(model(("a", name, arguments)), step) == [0 if is_linked else None]


def test_a_retry_links_until_the_model_has_seen_the_result():
    call = tool("refund", id=7)
    steps = [model(("a", "refund", {"id": 7})), call, call, model(answered=["a"]), call]
    assert parents(*steps) == [0, 0, None]


def test_conversations_that_interleave_keep_their_own_calls():
    first, second = model(("a", "get", {"id": 1})), model(("b", "get", {"id": 2}))
    assert parents(first, second, tool("get", id=1), tool("get", id=2)) == [0, 1]


def test_two_equal_requests_get_a_call_each():
    asks = [model((call_id, "get", {"id": 1})) for call_id in "ab"]
    assert sorted(parents(*asks, tool("get", id=1), tool("get", id=1))) == [0, 1]


def test_the_oldest_requests_are_forgotten():
    asks = [model((f"c{n}", "get", {"id": n})) for n in range(KEPT_REQUESTS + 1)]
    assert parents(*asks, tool("get", id=0), tool("get", id=1)) == [None, 1]
