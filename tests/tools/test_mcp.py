import json

import pytest

from tests.support.offline import exchange, request, response
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

EVENTS = {"Content-Type": "text/event-stream"}
SESSION = {"Mcp-Session-Id": "s1"}
ORDER_SCHEMA = {
    "type": "object",
    "properties": {"note": {"type": "string"}, "total": {"type": "integer"}},
    "required": ["note", "total"],
}
LIST_SCHEMA = {"type": "object", "properties": {"result": {"type": "array"}}}
TOOLS = [
    {"name": "look", "annotations": {"readOnlyHint": True}, "outputSchema": ORDER_SCHEMA},
    {"name": "many", "inputSchema": {"type": "object"}, "outputSchema": LIST_SCHEMA},
    {"name": "odd", "annotations": {"readOnlyHint": "true"}},
]


def rpc(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def use(name, number=1, **arguments):
    return rpc("tools/call", number, name=name, arguments=arguments)


def reply(result, number=1):
    return {"jsonrpc": "2.0", "id": number, "result": result}


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def stream(*messages):
    return response("".join(f"data: {json.dumps(m)}\n\n" for m in messages).encode(), 200, EVENTS)


def catalog(path="/mcp", **settings):
    """One that has seen TOOLS listed at `path`."""
    known = Catalog(ToolSettings.model_validate(settings))
    listing = known.read(request(f"POST {path}", rpc("tools/list")))
    return known.after(listing, response(reply({"tools": TOOLS})))


def read(body, **settings):
    return catalog(**settings).read(request("POST /mcp", body))


def standing(call):
    return call.effect, call.declared


def test_effects_come_from_the_list_and_the_settings_override_them():
    assert [standing(read(use(name))) for name in ("look", "many", "odd", "unlisted")] == [
        ("read", True),
        ("write", True),
        ("write", True),
        ("write", False),
    ]
    tools = {"look": {"effect": "write"}, "unlisted": {"effect": "read"}}
    assert [read(use(name), tools=tools).effect for name in tools] == ["write", "read"]
    assert [(t.name, t.effect, t.is_hinted) for t in catalog().listed_tools] == [
        ("look", "read", True),
        ("many", "write", False),
        ("odd", "write", False),
    ]
    assert read(use("many")).input_schema == {"type": "object"}


def test_neither_another_server_nor_a_rest_namesake_vouches_for_a_tool():
    assert catalog().read(request("POST https://other.test/mcp", use("look"))).effect == "write"
    tools = {"many": {"route": "POST /many", "effect": "read"}}
    assert read(use("many"), tools=tools).effect == "write"


@pytest.mark.parametrize(
    ("method", "body", "headers"),
    [("POST", use("look", a=1), ()), ("POST", rpc("ping"), ()), ("DELETE", None, SESSION)],
)
def test_learning_changes_the_effect_and_never_the_key(method, body, headers):
    sent = request(f"{method} /acme/tools?team=7", body, headers)
    before, after = Catalog(ToolSettings()).read(sent), catalog("/acme/tools?team=7").read(sent)
    assert (before.effect, after.effect, before.key) == ("write", "read", after.key)


def test_what_counts_in_a_key():
    plain = read(use("look", a=1)).key
    assert (
        read(rpc("tools/call", "x", name="look", arguments={"a": 1}, _meta={"k": 1})).key == plain
    )
    assert read(use("look", a=1, at=5), tools={"look": {"ignore": "at"}}).key == plain
    assert plain not in (read(use("look", a=2)).key, read(use("many", a=1)).key)
    hellos = [rpc("initialize", protocolVersion=v, clientInfo={"name": v}) for v in "ab"]
    assert read(hellos[0]).key == read(hellos[1]).key
    assert read(rpc("tools/list")).key != read(rpc("tools/list", cursor="2")).key
    sent = request("POST /mcp", use("look", a=1), {"X-Tenant": "acme"})
    assert catalog(match_headers="X-Tenant").read(sent).arguments == {"a": 1, "X-Tenant": "acme"}


TWO_METHODS = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","method":"ping"}'
DISGUISES = {
    "a REST path": request("POST /orders/1/cancel", rpc("ping")),
    "a read tool on a REST path": request("POST /orders/1/cancel", use("look")),
    "a path that only ends in mcp": request("DELETE /repos/acme/mcp", None, SESSION),
    "a path below it": request("DELETE /mcp/servers/1", None, SESSION),
    "dot segments": request("POST /orders/1/cancel/../mcp", rpc("ping")),
    "a query field": request("POST /mcp?action=cancel", rpc("ping")),
    "a further field": request("POST /mcp", rpc("ping") | {"cancel": 1}),
    "a further parameter": request("POST /mcp", rpc("tools/call", name="look", Name="many")),
    "a repeated key": request("POST /mcp", TWO_METHODS, {"Content-Type": "application/json"}),
    "another media type": request("POST /mcp", rpc("ping"), {"Content-Type": "text/plain"}),
    "an override": request("POST /mcp", rpc("ping"), {"X-HTTP-Method-Override": "DELETE"}),
    "an action header": request("POST /mcp", rpc("ping"), {"X-Amz-Target": "Shop.Cancel"}),
    "another Mcp-Method": request("POST /mcp", rpc("ping"), {"Mcp-Method": "tools/call"}),
    "two names": request("POST /mcp", use("look"), [("Mcp-Name", "look"), ("Mcp-Name", "many")]),
    "a batch with a write": request("POST /mcp", [use("look"), use("many", 2)]),
    "an unknown method": request("POST /mcp", rpc("orders/cancel")),
    "a DELETE with a body": request("DELETE /mcp", {"id": 1}, SESSION),
    "a DELETE with no session": request("DELETE /mcp"),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_no_write_passes_in_disguise(disguise):
    known = catalog(tools={"look": {"effect": "read"}})
    call = known.read(DISGUISES[disguise])
    assert call.is_ledger_write
    assert call.default_answer() is None


def test_a_get_elsewhere_is_no_housekeeping():
    call = catalog().read(
        request("GET /auth.revoke", None, SESSION | {"Accept": "text/event-stream"})
    )
    assert (call.type, call.declared) == ("tool_call", False)


def test_headers_that_agree_do_no_harm():
    headers = {"Mcp-Method": "tools/call", "Mcp-Name": "=?base64?bG9vaw==?="}
    assert standing(catalog().read(request("POST /mcp", use("look"), headers))) == ("read", True)


def test_a_route_wins_unless_it_is_a_wildcard_or_names_an_endpoint():
    assert read(use("look"), tools={"all": {"route": "POST /mcp"}}).name == "all"
    assert read(use("many"), tools={"all": {"route": "* /*", "effect": "read"}}).effect == "write"
    named = Catalog(ToolSettings(tools={"crm_mcp": {"route": "* /crm/tools?team=7"}}))
    assert named.read(request("POST /crm/tools?team=7", rpc("ping"))).type == "housekeeping"
    assert named.read(request("POST /crm/tools?team=7&do=x", rpc("ping"))).is_ledger_write


def test_housekeeping_is_never_a_miss(offline):
    offline.record()
    run = offline.replay()
    for sent, status in [
        (request("POST /mcp", rpc("ping")), 200),
        (request("POST /mcp", rpc("server/discover")), 200),
        (request("POST /mcp", [rpc("ping"), rpc("prompts/list", 2)]), 200),
        (request("POST /mcp", {"jsonrpc": "2.0", "method": "notifications/cancelled"}), 202),
        (request("POST /mcp", reply({})), 202),
        (request("GET /mcp", None, {"Accept": "text/event-stream"}), 405),
        (request("DELETE /mcp", None, SESSION), 200),
    ]:
        step = run.call(sent)
        assert (step.type, step.status, step.source != "miss") == ("housekeeping", status, True)


def test_an_older_client_is_answered_in_its_own_version():
    hello = read(rpc("initialize", protocolVersion="2025-03-26"))
    for answer in hello.default_answer(), response(reply({"protocolVersion": "2025-11-25"})):
        assert hello.result(hello.adapt(answer))["protocolVersion"] == "2025-03-26"


def test_ids_and_progress_tokens_are_rewritten_but_not_the_servers_own_requests():
    def answer(number, token):
        progress = {"method": "notifications/progress", "params": {"progressToken": token}}
        return stream(progress, rpc("roots/list", 3), reply({"content": []}, number))

    call = read(rpc("tools/call", "x9", name="look", _meta={"progressToken": "p"}))
    assert call.adapt(answer(3, 3)) == answer("x9", "p")


@pytest.mark.parametrize(
    ("answer", "ending", "committed"),
    [
        (stream(reply({"content": []})), "silence", True),
        (stream({"method": "notifications/progress"}), "reset", None),
        (response(reply({"content": [], "isError": True})), "complete", False),
        (response(reply({"resultType": "input_required"})), "complete", False),
        (response({"jsonrpc": "2.0", "id": 1, "error": {"code": 1}}), "complete", False),
        (response(b"", 502), "complete", None),
    ],
)
def test_only_the_reply_tells_whether_a_write_took_effect(answer, ending, committed):
    assert read(use("many")).committed(answer, ending) is committed


def edit(tool, outcome, change):
    call = read(use(tool))
    return call.outcome(call.edit_result(stream(reply(outcome)), change))


def test_an_edit_keeps_text_and_structure_in_step():
    order = {"note": "hi", "total": 3}
    outcome = {"content": blocks(json.dumps(order)), "structuredContent": order}
    edited = edit("look", outcome, lambda _: {"note": None, "total": "x"})
    assert edited["structuredContent"] == {"note": "", "total": 3}  # as near as the schema allows
    assert edited["content"] == blocks('{"note": "", "total": 3}')
    broken = edit("look", outcome, lambda _: {})
    assert (broken["isError"], "structuredContent" in broken) == (True, False)

    outcome = {"content": blocks("a", "b"), "structuredContent": {"result": ["a", "b"]}}
    assert edit("many", outcome, lambda _: {"result": ["c"]})["content"] == blocks("c")


def test_an_edit_reaches_text_and_leaves_images():
    image = {"type": "image", "data": "abcd", "mimeType": "image/png"}
    file = {"type": "resource", "resource": {"uri": "file:a", "text": "b"}}
    edited = edit("odd", {"content": [*blocks("a"), image, file]}, str.upper)
    assert edited["content"][:2] == [*blocks("A"), image]
    assert edited["content"][2]["resource"] == {"uri": "file:a", "text": "B"}


@pytest.mark.parametrize(
    ("tool", "given", "seen"),
    [
        ("odd", "plain", "plain"),
        ("odd", [1, 2], [1, 2]),
        ("odd", {"a": 1}, {"a": 1}),
        ("many", [1], {"result": [1]}),
        ("many", {"result": [1]}, {"result": [1]}),
    ],
)
def test_a_given_result_takes_the_tools_form(tool, given, seen):
    call = read(use(tool))
    assert call.result(call.answer_with(given)) == seen


def test_other_json_rpc_is_a_write_named_by_its_method(offline):
    offline.settings = {"tools": {"eth_balance": {"effect": "read"}}}
    offline.record(exchange(request("POST /rpc", rpc("eth_balance", 3, of="a")), reply(5, 3)))
    run = offline.replay()
    step = run.call("POST /rpc", rpc("eth_balance", "x9", of="a"))
    assert (step.tool, step.arguments, step.effect) == ("eth_balance", {"of": "a"}, "write")
    assert (step.result, run.answer.json()) == (5, reply(5, "x9"))
    assert run.call("POST /rpc", rpc("eth_balance", of="b")).status == 501


def test_a_batchs_replies_find_their_members(offline):
    sent = request("POST /rpc", [rpc("a", 1), rpc("b", 2)])
    offline.record(exchange(sent, [reply("B", 2), reply("A", 1)]))
    run = offline.replay()
    step = run.call("POST /rpc", [rpc("a", 2), rpc("b", 3)])
    assert (step.tool, step.result, step.committed) == ("a+b", ["A", "B"], True)
    assert run.answer.json() == [reply("B", 3), reply("A", 2)]
