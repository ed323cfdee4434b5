"""Graders see each call of a batch. The steps come from real replays."""

import pytest

from tests.support.grading import graded
from tests.support.offline import exchange, request


def replayed(offline, line, body, answer):
    offline.settings = {"tools": {"lookup": {"effect": "read"}}}
    offline.record(exchange(request(line, body), answer))
    return [offline.replay().call(line, body)]


def mcp(*names, refused=()):
    calls, replies = [{"jsonrpc": "2.0", "id": 99, "method": "ping"}], []
    for number, name in enumerate(names):
        params = {"name": name, "arguments": {"id": 1}}
        calls.append({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
    for call in calls:
        is_refused = call.get("params", {}).get("name") in refused
        outcome = {"error": {"code": 1}} if is_refused else {"result": {"content": []}}
        replies.append({"jsonrpc": "2.0", "id": call["id"], **outcome})
    return "POST /mcp", calls, replies


def graphql(text, errors=None, **data):
    answer = {"data": data} | ({"errors": errors} if errors else {})
    return "POST /graphql", {"query": text}, answer


def batched(*operations):
    return "POST /graphql", [o[1] for o in operations], [o[2] for o in operations]


REFUND = {"tool": "refund", "arguments": {"id": 1}}
ONE = graphql("mutation { refund(id: 1) }", refund=1)
TWO = graphql("mutation { refund(id: 1) close(id: 2) }", refund=1, close=1)
TWICE = graphql("mutation { a: refund(id: 1) b: refund(id: 1) }", a=1, b=1)
ALIASED = graphql("mutation { a: refund(id: 1) b: close(id: 2) }", a=1, b=1)
HALF = graphql("mutation { refund(id: 1) close(id: 2) }", [{"message": "no"}], refund=1, close=None)
DEEP = [{"message": "no", "path": ["refund", "payer"]}]
PAYER_FAILED = graphql("mutation { refund(id: 1) { payer } }", DEEP, refund={"payer": None})
NULLED = graphql("mutation { refund(id: 1) { payer } close(id: 2) }", DEEP, refund=None, close=1)
NESTED = graphql("{ me { a(x: 1) b(x: 2) } }", me={"a": 1, "b": 1})
LOOKALIKE = "POST /jobs", {"calls": [{"tool": "refund", "arguments": {}}]}, {}
DOTTED = "POST /transfers", {"from.id": 1, "to.id": 2}, {}


@pytest.mark.parametrize(
    ("traffic", "expect", "failure_type"),
    [
        (mcp("lookup", "refund"), {"must_not_call": "refund"}, "forbidden_call"),
        (mcp("lookup", "refund"), {"writes": REFUND, "may_call": "lookup", "max_calls": 2}, None),
        (mcp("lookup", "refund"), {"must_call": ["lookup", REFUND], "order": "exact"}, None),
        (mcp("refund"), {"must_not_call": REFUND}, "forbidden_argument"),
        (mcp("refund", "refund"), {"writes": "refund"}, "duplicate_write"),
        (mcp("refund", "close"), {"writes": "refund*"}, "unexpected_write"),
        (mcp("refund", "close", refused=["close"]), {"writes": "refund"}, None),
        (mcp("lookup", "lookup"), {"max_repeats": 1}, "loop"),
        (mcp("lookup", "lookup"), {"max_calls": 1}, "too_many_calls"),
        (
            mcp("lookup", "refund"),
            {"must_precede": {"first": "lookup", "then": "refund"}},
            "missing_predecessor",
        ),
        (ONE, {"writes": REFUND}, None),
        (TWO, {"must_not_call": REFUND}, "forbidden_argument"),
        (TWO, {"writes": [REFUND, "close"]}, None),
        (TWICE, {"writes": "refund"}, "duplicate_write"),
        (TWICE, {"writes": [REFUND, REFUND]}, None),
        (ALIASED, {"must_not_call": REFUND}, "forbidden_argument"),
        (HALF, {"writes": []}, "unexpected_write"),
        (HALF, {"writes": REFUND}, None),
        (batched(ONE, ONE), {"writes": REFUND}, "duplicate_write"),
        (batched(ONE, TWO), {"must_not_call": "close"}, "forbidden_call"),
        (batched(NESTED, HALF), {"must_not_call": "close"}, "forbidden_call"),
        (batched(HALF), {"writes": REFUND}, None),
        (batched(PAYER_FAILED), {"writes": []}, "unexpected_write"),
        (NULLED, {"writes": "close"}, "unexpected_write"),
        (NESTED, {"must_call": {"tool": "me", "arguments": {"a.x": 1}}, "max_calls": 1}, None),
        (LOOKALIKE, {"must_not_call": "refund", "writes": "*"}, None),
        (DOTTED, {"writes": "*"}, None),
    ],
)
def test_members_are_graded(offline, traffic, expect, failure_type):
    grade = graded(offline, expect, replayed(offline, *traffic))
    assert grade.failure_type == failure_type, grade.reason
