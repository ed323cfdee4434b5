"""Each protocol's reader, and the faults that edit results, on messages of any shape."""

import json
from contextlib import suppress
from pathlib import Path
from random import Random

from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.offline import request, response
from tests.test_fuzz import damaged, fuzz, spelled_with
from tooltape.errors import TooltapeError
from tooltape.faults.delivery import Delivery
from tooltape.faults.profile import Profile
from tooltape.faults.rule import FaultContext
from tooltape.tools.catalog import Catalog
from tooltape.tools.models import hosted_tools, request_body
from tooltape.tools.protocols.graphql.naming import read_naming
from tooltape.tools.schema.marks import api_keys, marked_fields
from tooltape.tools.schema.operation import Layout
from tooltape.tools.schema.spec import Spec
from tooltape.tools.settings import ToolSettings
from tooltape.widen.credentials import parse_headers
from tooltape.wire import jsontext

CATALOG = Catalog(ToolSettings())
EDITS = [{"fault": name} for name in ("empty", "mutate", "inject")]
RULES = Profile.model_validate({"rules": [*EDITS, {"fault": "oversize", "bytes": 99}]}).rules
SCHEMA = {"type": "object", "properties": {"result": {"type": "string"}}, "required": ["result"]}
LISTING = {"id": 1, "result": {"tools": [{"name": "a", "outputSchema": SCHEMA}]}}
OUTCOME = {"content": [{"type": "text", "text": "[1]"}], "structuredContent": {"result": "b"}}
ASKED = {"id": "c", "function": {"name": "a", "arguments": {"n": 1}}}
SAID = {"role": "assistant", "content": "Hi", "tool_calls": [ASKED]}
TOLD = {"role": "tool", "content": [{"type": "text", "text": '{"n": 1.50}'}]}
CHAT = {"model": "m", "messages": [SAID, TOLD], "tools": [{"type": "function", "tools": []}]}
EXCHANGES = [
    ("/api/chat", CHAT, {"model": "m", "message": SAID, "eval_count": 1, "done": True}),
    ("/api/generate", {"model": "m", "prompt": "Hi"}, {"response": "Hi", "done": True}),
    ("/api/embed", {"model": "m", "input": ["Hi"]}, {"embeddings": [[0.5]]}),
    ("http://functions.tooltape.invalid/a", {"n": 1}, {"error": {"exception": "E"}}),
    ("http://traced.tooltape.invalid/a", {"n": 1}, OUTCOME),
    ("/graphql", {"query": "mutation { a }"}, {"data": {"a": 1}, "errors": [{"path": ["a"]}]}),
]
GRAPHQL = "query|mutation|fragment F on T|{|}|{a|(b:|)|$v|($v: T = |...F|... on T|@idempotent(key:"
GRAPHQL += '|"x"|1e999|[|]|c: | |#\n'
FIELD = {"type": "array", "items": {"$ref": "#/components/A"}, "x-pii": True, "enum": [1]}
BODY = {"content": {"application/json": {"schema": {"$ref": "#/components/A"}}}}
OPERATION = {
    "parameters": [{"name": "q", "in": "query", "schema": FIELD}],
    "requestBody": BODY,
    "responses": {"200": BODY},
}
SPEC = {
    "openapi": "3.0.0",
    "servers": [{"url": "https://{a}.test", "variables": {"a": {"enum": ["b"]}}}],
    "paths": {"/a/{id}": {"post": OPERATION}},
    "components": {
        "A": {"properties": {"b": FIELD}, "required": ["b"], "nullable": True},
        "securitySchemes": {"k": {"type": "apiKey", "name": "k", "in": "header"}},
    },
}


def use(call, answer):
    assert isinstance(call.key, bytes)
    assert call.committed(call.adapt(answer), "complete") in (True, False, None)
    jsontext.dump([call.result(answer), call.details(answer), call.result(call.answer_with("a"))])
    for rule in RULES:
        context = FaultContext(call, None, Random(0), 0.0, {})
        assert rule.deliver(context, Delivery(response=answer)).response.status == answer.status


def rpc(method, **params):
    return request("POST /mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


@fuzz
@given(st.sampled_from(EXCHANGES), st.data())
def test_requests_and_answers(sample, data):
    url, sent, answer = sample
    sent = data.draw(st.just(sent) | damaged(sent))
    use(CATALOG.read(request(f"POST {url}", sent)), response(data.draw(damaged(answer))))


@fuzz
@given(damaged(LISTING), st.just(OUTCOME) | damaged(OUTCOME))
@example({"id": 1, "result": {"tools": None}}, OUTCOME)
@example({"id": 1, "result": {"tools": [None]}}, OUTCOME)
def test_mcp_tool_lists(listing, outcome):
    lister = CATALOG.read(rpc("tools/list"))
    assert lister.without_output_schemas(response(listing), lambda _: True).status == 200
    catalog = CATALOG.after(lister, response(listing))
    use(catalog.read(rpc("tools/call", name="a")), response({"id": 1, "result": outcome}))


@fuzz
@given(spelled_with(GRAPHQL), st.sampled_from(["%s", "{a(b: %s)}", "query($v: T) {a %s}"]))
def test_graphql_documents(text, frame):
    read_naming(frame % text)
    use(CATALOG.read(request("POST /graphql", {"query": frame % text})), response({"data": {}}))


@fuzz
@given(damaged(SPEC))
def test_specs(data):
    with suppress(TooltapeError):
        spec = Spec(Path("spec.json"), data)
        json.dumps([*marked_fields(spec), *api_keys(spec)])
        for operation in spec.operations:
            schema = operation.input_schema(Layout("application/json", ("id",), (), frozenset()))
            assert "id" in schema["required"]
            json.dumps(operation.output_schema())


@fuzz
@given(spelled_with("A|:| |\t|\n|\r|b"))
def test_header_options(line):
    with suppress(TooltapeError):
        ((name, value),) = parse_headers([line])
        assert not {"\r", "\n"} & {*name, *value}


@fuzz
@given(damaged(CHAT))
def test_a_remembered_message_reads_as_a_new_one(chat):
    body = jsontext.parse(json.dumps(chat))
    for _ in range(2):
        assert repr(request_body.essence(body)) == repr(request_body._essence(body))
        assert hosted_tools.lets_provider_act(body) == hosted_tools._hands_over(body)
