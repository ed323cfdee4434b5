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
    assert project.settings.model_fields_set == {"openapi", "tools"}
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
