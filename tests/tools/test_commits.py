"""Whether a write took effect: by its status, its protocol, custom and `failed_when`."""

import json

import pytest
from pydantic import ValidationError

from tests.support.offline import exchange, request, response
from tooltape.tools.settings import Tool

REFUND = request("POST /refunds", {"order_id": 7})
FORM = request(
    "POST /refunds", b"order_id=7", {"Content-Type": "application/x-www-form-urlencoded"}
)
MUTATION = request("POST /graphql", {"query": "mutation { refund(id: 7) { id } }"})
MCP = request(
    "POST /mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "refund"}}
)
REASONS = [{"message": "too much"}]


def replayed(offline, sent, answer):
    offline.record(exchange(sent, answer))
    return offline.replay().call(sent)


def mcp_result(value, **more):
    result = {"content": [{"type": "text", "text": json.dumps(value)}], **more}
    return {"jsonrpc": "2.0", "id": 1, "result": result}


@pytest.mark.parametrize(
    ("statuses", "committed"),
    [
        ((200, 201, 202, 303), True),
        ((301, 307, 308, 400, 409, 429, 501, 503, 505, 511, 521, 523, 525, 526), False),
        ((302, 500, 502, 504, 507, 520, 522, 524, 599), None),
    ],
)
def test_statuses(offline, statuses, committed):
    offline.record(*(exchange(f"POST /jobs/{n}", response({}, n)) for n in statuses))
    run = offline.replay()
    assert {run.call(f"POST /jobs/{n}").committed for n in statuses} == {committed}


def test_a_503_from_a_proxy_that_lost_the_api_leaves_doubt(offline):
    text = b"upstream connect error or disconnect/reset before headers"
    assert replayed(offline, REFUND, response(text, 503)).committed is None


@pytest.mark.parametrize("status", [500, 524])
def test_a_retry_after_a_server_error_may_be_a_second_write(offline, status):
    offline.record(exchange(REFUND, response({}, status)), exchange(REFUND, {"id": "re_1"}))
    run = offline.replay()
    assert [run.call(REFUND).committed for _ in "12"] == [None, True]


@pytest.mark.parametrize("commit", [False, True])
def test_a_fault_says_for_itself_whether_it_commits(offline, commit):
    offline.record(exchange(REFUND, {}))
    run = offline.replay(rules=[{"fault": "status", "status": 500, "commit": commit}])
    assert run.call(REFUND).committed is commit


@pytest.mark.parametrize(
    ("location", "committed"), [("/refunds/1", True), ("/users/sign_in?next=/refunds", None)]
)
def test_a_form_that_is_answered_302(offline, location, committed):
    step = replayed(offline, FORM, response(None, 302, {"Location": location}))
    assert (step.committed, step.error) == (committed, None)


@pytest.mark.parametrize("sent", [REFUND, MCP], ids=["rest", "mcp"])
@pytest.mark.parametrize(
    ("result", "committed"),
    [
        ({"success": False}, False),
        ({"errcode": 40001}, False),
        ({"errcode": "-1"}, False),
        ({"errcode": "BUSY"}, None),
        ({"errcode": 0, "success": True}, True),
        ({"last_try": {"success": False}}, True),
    ],
)
def test_a_refusal_inside_a_200(offline, sent, result, committed):
    step = replayed(offline, sent, mcp_result(result) if sent is MCP else result)
    assert (step.committed, step.error) == (committed, "tool_error" if committed is False else None)


@pytest.mark.parametrize(
    ("answer", "committed"),
    [
        ({"data": {"refund": {"id": 1}}, "errors": [{"path": ["refund", "payer"]}]}, True),
        ({"data": {"refund": None}, "errors": [{"path": ["refund"]}]}, False),
        ({"data": None, "errors": [{"path": ["refund", "id"]}]}, None),
        ({"errors": REASONS}, False),
        ({"errors": [{"extensions": {"code": "INTERNAL_SERVER_ERROR"}}]}, None),
        ({"data": {"refund": {"refund": None, "userErrors": REASONS}}}, False),
        ({"data": {"refund": {"refund": {"id": 1}, "userErrors": REASONS}}}, None),
        ({"data": {"refund": {"refund": {"id": 1}, "userErrors": []}}}, True),
        ({"data": {"refund": {"success": False}}}, False),
        ({"data": {"refund": None}}, True),
        (response(b'{"data": {"ref'), None),
    ],
)
def test_mutations(offline, answer, committed):
    assert replayed(offline, MUTATION, answer).committed is committed


@pytest.mark.parametrize(("data", "committed"), [({"a": 1, "b": None}, True), (None, None)])
def test_a_mutation_may_have_run_before_the_one_that_failed(offline, data, committed):
    both = request("POST /graphql", {"query": "mutation { a b }"})
    answer = {"data": data, "errors": [{"path": ["b"]}]}
    assert replayed(offline, both, answer).committed is committed


@pytest.mark.parametrize(
    "reply",
    [
        {"error": {"code": -32603, "message": "Internal error"}},
        {"result": {"task": {"taskId": "t1", "status": "working"}}},
        {"result": {"resultType": "task", "taskId": "t1", "status": "working"}},
    ],
)
def test_an_mcp_reply_that_leaves_doubt(offline, reply):
    assert replayed(offline, MCP, {"jsonrpc": "2.0", "id": 1, **reply}).committed is None


@pytest.mark.parametrize(
    ("answer", "committed"),
    [
        ({"code": 0}, True),
        ({"code": 0, "success": False}, True),
        ({"code": 7}, False),
        ({"other": 7}, None),
        (response(b"<html>"), None),
        (response({"code": 0}, 422), False),
        (response({"code": 7}, 500), None),
    ],
)
def test_failed_when(offline, answer, committed):
    tool = {"route": "POST /refunds", "failed_when": "result.code != 0"}
    offline.settings["tools"] = {"refund": tool}
    assert replayed(offline, REFUND, answer).committed is committed


@pytest.mark.parametrize(
    ("sent", "answer", "committed"),
    [
        (MCP, mcp_result({"refund": {"id": None}}), False),
        (MCP, mcp_result({"refund": {"id": 1}}), True),
        (MCP, mcp_result("no", isError=True), False),
        (MUTATION, {"data": {"refund": {"id": None}}}, False),
        (MUTATION, {"data": {"refund": {"id": 1}}, "errors": [{"path": ["refund", "x"]}]}, True),
        (MUTATION, {"errors": REASONS}, False),
    ],
)
def test_failed_when_reads_the_result_inside_its_protocol(offline, sent, answer, committed):
    offline.settings["tools"] = {"refund": {"failed_when": "result.refund.id == null"}}
    assert replayed(offline, sent, answer).committed is committed


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("result.code !=", "is not an expression"),
        ("$.code", "is not an expression"),
        ("", "is not an expression"),
        ("result | nonsense", "is not an expression"),
        ("code != 0", "'code' is neither"),
    ],
)
def test_a_bad_failed_when_is_an_error_in_the_settings(text, reason):
    with pytest.raises(ValidationError, match=f"{reason}.*write it like result.code != 0"):
        Tool(failed_when=text)
