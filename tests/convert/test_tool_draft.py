import pytest

from tests.support.offline import exchange, request
from tests.support.specs import graphql, mcp_call, mcp_listing, mcp_tool, openapi, operation, save
from tooltape.convert.tool_draft import draft_tools
from tooltape.project import load_project


def drafted(source):
    path = source.with_name("tooltape.yaml")
    path.write_text(draft_tools(source).as_yaml(), encoding="utf-8")
    return load_project(path)


def is_declared_read(project, line):
    call = project.catalog().read(request(line))
    return call.declared and call.effect == "read"


@pytest.mark.parametrize("kind", ["spec", "cassette"])
def test_only_a_plain_read_is_declared(offline, kind):
    reads = ["/orders", "/orders/1", "/refunds/1", "/api/users.list"]
    others = ["/api/auth.revoke", "/api/oauth.v2.access", "/orders/1/cancel", "/orders/next"]
    others += ["/getOrCreateCart", "/frobnicate", "/items?action=wipe"]
    if kind == "spec":
        paths = {path.replace("/1", "/{id}"): {"get": {}} for path in reads + others}
        source = save(offline.folder / "spec.json", openapi(paths))
    else:
        offline.record(*(exchange(f"GET {path}", {}) for path in reads + others))
        source = offline.folder / "tape.jsonl"
    project = drafted(source)
    assert [path for path in reads + others if is_declared_read(project, f"GET {path}")] == reads
    assert draft_tools(source).doubts == len(others)


@pytest.mark.parametrize("name", ["null", "a: b # c", 'x"\nlive: [y]', "查询\xa0\x85", "12", "*a"])
def test_names_and_descriptions_stay_text(tmp_path, name):
    summary = "Make it\nsandbox: [https://a.test]\u2028live: [https://a.test]\x00"
    spec = openapi({"/a b*": {"post": operation(name, summary=summary)}})
    project = drafted(save(tmp_path / "spec.json", spec))
    assert project.settings.model_fields_set == {"openapi", "sanitize", "tools"}
    assert list(project.settings.tools) == [name]
    assert project.catalog().read(request("POST /a%20b*")).name == name
    assert project.catalog().read(request("POST /a%20bc")).name != name


def test_mcp_and_graphql_tools_are_drafted_by_name(offline):
    offline.record(
        mcp_listing(mcp_tool("lookup", reads=True), mcp_tool("purge", reads=True), mcp_tool("pay")),
        mcp_call("unlisted", {}, {}),
        graphql("{ cart { id } }", {"cart": None}),
        graphql("mutation { cancel(id: 1) }", {"cancel": True}),
    )
    project = drafted(offline.folder / "tape.jsonl")
    effects = {name: tool.effect for name, tool in project.settings.tools.items()}
    writes = dict.fromkeys(["pay", "unlisted", "cancel"], "write")
    assert effects == {"lookup": "read", "cart": None, **writes}
    namesake = graphql("mutation { cart { id } }", {}).request
    assert project.catalog().read(namesake).effect == "write"


SCHEMA = {"type": "object"}
CHAT = {"model": "m", "messages": [{"role": "user", "content": "Refund it."}]}
GIVEN = {
    "/v1/chat/completions": CHAT | {"tools": [{"type": "function", "function": {"name": "pay"}}]},
    "/v1/responses": {
        "model": "m",
        "input": "Refund it.",
        "tools": [{"type": "function", "name": "pay"}, {"type": "web_search"}],
    },
    "/v1/messages": CHAT
    | {
        "max_tokens": 9,
        "tools": [
            {"name": "pay", "input_schema": SCHEMA},
            {"type": "web_search_20250305", "name": "web_search"},
        ],
    },
    "/v1beta/models/m:generateContent": {
        "contents": [{"role": "user", "parts": [{"text": "Refund it."}]}],
        "tools": [{"functionDeclarations": [{"name": "pay"}]}],
    },
    "/model/m/converse": {
        "messages": [{"role": "user", "content": [{"text": "Refund it."}]}],
        "toolConfig": {"tools": [{"toolSpec": {"name": "pay"}}]},
    },
}


@pytest.mark.parametrize("path", GIVEN)
def test_the_tools_that_a_model_was_given_are_local_writes(offline, path):
    offline.record(exchange(request(f"POST https://llm.test{path}", GIVEN[path]), {}))
    tools = drafted(offline.folder / "tape.jsonl").settings.tools
    assert {name: (t.local, t.effect) for name, t in tools.items()} == {"pay": (True, "write")}


def test_a_tool_that_shows_as_http_is_only_offered_and_descriptions_are_sanitized(offline):
    secret = "sk-" + "proj-" + "a1B2c3D4e5" * 4
    about = f"Use {secret}, or ask mara.lind@gmail.com."
    tools = [
        {"type": "function", "function": {"name": name, "description": about}}
        for name in ("pay_back", "get_note")
    ]
    asked = [
        {"id": name, "type": "function", "function": {"name": name, "arguments": arguments}}
        for name, arguments in (("pay_back", '{"id": 7}'), ("get_note", '{"key": "a"}'))
    ]
    answer = {"choices": [{"message": {"role": "assistant", "tool_calls": asked}}]}
    chat = request("POST https://llm.test/v1/chat/completions", CHAT | {"tools": tools})
    offline.record(exchange(chat, answer), exchange(request("POST /refunds", {"order": 7}), {}))
    source = offline.folder / "tape.jsonl"
    assert drafted(source).settings.local_tools == ["get_note"]
    text = draft_tools(source).as_yaml()
    assert "# pay_back: {local: true, effect: write}  # CONFIRM" in text
    assert "get_note: {local: true, effect: write}  # CONFIRM: it may only read" in text
    assert secret not in text
    assert "mara.lind" not in text


@pytest.mark.parametrize("host", ["functions", "traced"])
def test_a_recorded_function_or_a_traced_tool_is_drafted_as_local(offline, host):
    offline.record(exchange(request(f"POST http://{host}.tooltape.invalid/pay", {"id": 7}), {}))
    tools = drafted(offline.folder / "tape.jsonl").settings.tools
    assert {name: (t.local, t.effect) for name, t in tools.items()} == {"pay": (True, "write")}
