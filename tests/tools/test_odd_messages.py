"""Whatever JSON an agent or a server sends, reading it never raises."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.offline import request, response
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

WORDS = st.sampled_from(
    [
        *("name", "arguments", "_meta", "progressToken", "protocolVersion", "tools", "content"),
        *("text", "resource", "structuredContent", "outputSchema", "properties", "result", "data"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
METHODS = st.sampled_from(["tools/call", "tools/list", "initialize", "resources/read", "other"])
RPC = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0"), "method": METHODS},
    optional={"id": VALUES, "params": VALUES | st.just({"name": "text"})},
)
GRAPHQL = st.fixed_dictionaries(
    {"query": st.just("query($name: ID) { a(b: [$name]) }") | VALUES},
    optional={"variables": VALUES, "extensions": VALUES},
)
ANSWER = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(["id", "result", "error", "data", "errors"], VALUES)
)


def alone_or_batched(message):
    return message | st.lists(message, max_size=2)


@settings(max_examples=200)
@given(
    st.tuples(st.just("POST /mcp"), alone_or_batched(RPC))
    | st.tuples(st.just("POST /graphql"), alone_or_batched(GRAPHQL)),
    alone_or_batched(ANSWER) | VALUES,
    VALUES,
)
def test_every_hook_takes_any_json(sent, body, other):
    catalog, answer = Catalog(ToolSettings()), response(body)
    call = catalog.read(request(*sent))
    catalog.after(call, answer)
    assert catalog.read(request(*sent)).key == call.key
    assert call.committed(call.adapt(answer), "complete") == call.committed(answer, "complete")
    call.result(call.edit_result(answer, lambda _: other))
    assert call.succeeded(call.answer_with(other))
    assert not call.succeeded(call.tool_error("no"))
    assert call.committed(call.miss("no"), "complete") is not True
