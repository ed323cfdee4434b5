"""What a model call means, provider by provider."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import providers
from tests.support.offline import exchange, request, response
from tests.support.providers import ARGUMENTS, TEXT, TOKENS
from tooltape.tools.catalog import Catalog
from tooltape.tools.models.records import edit_each, records_of
from tooltape.tools.settings import ToolSettings
from tooltape.wire import jsontext

USER = {"role": "user", "content": "Refund 1042."}
ASKED = {"id": "c1", "type": "function", "function": {"name": "get", "arguments": '{"id":7}'}}
CONVERSATION = [
    {"role": "system", "content": "Be brief."},
    USER,
    {"role": "assistant", "content": None, "tool_calls": [ASKED]},
    {"role": "tool", "tool_call_id": "c1", "content": '{"paid":true}'},
]
REQUESTS = {
    "chat": ("/v1/chat/completions", {"model": "gpt-4o", "messages": CONVERSATION}),
    "responses": (
        "/v1/responses",
        {
            "model": "gpt-4o",
            "instructions": "Be brief.",
            "input": [
                USER,
                {"type": "function_call", "call_id": "c1", **ASKED["function"]},
                {"type": "function_call_output", "call_id": "c1", "output": '{"paid":true}'},
            ],
        },
    ),
    "anthropic": (
        "/v1/messages?beta=true",
        {
            "model": "claude-haiku-4-5",
            "system": "Be brief.",
            "messages": [
                USER,
                {
                    "role": "assistant",
                    "content": [
                        {"type": "tool_use", "id": "c1", "name": "get", "input": {"id": 7}}
                    ],
                },
                {
                    "role": "user",
                    "content": [
                        {"type": "tool_result", "tool_use_id": "c1", "content": '{"paid":true}'}
                    ],
                },
            ],
        },
    ),
    "gemini": (
        "/v1beta/models/gemini-2.0-flash:generateContent",
        {
            "system_instruction": {"parts": [{"text": "Be brief."}]},
            "contents": [
                {"parts": [{"text": "Refund 1042."}]},
                {
                    "role": "model",
                    "parts": [{"functionCall": {"id": "c1", "name": "get", "args": {"id": 7}}}],
                },
                {
                    "role": "user",
                    "parts": [
                        {
                            "functionResponse": {
                                "id": "c1",
                                "name": "get",
                                "response": {"paid": True},
                            }
                        }
                    ],
                },
            ],
        },
    ),
    "bedrock": (
        "/model/us.amazon.nova-pro-v1%3A0/converse",
        {
            "system": [{"text": "Be brief."}],
            "messages": [
                {"role": "user", "content": [{"text": "Refund 1042."}]},
                {
                    "role": "assistant",
                    "content": [
                        {"toolUse": {"toolUseId": "c1", "name": "get", "input": {"id": 7}}}
                    ],
                },
                {
                    "role": "user",
                    "content": [
                        {"toolResult": {"toolUseId": "c1", "content": [{"text": '{"paid":true}'}]}}
                    ],
                },
            ],
        },
    ),
}
CHAT_PATH, CHAT = REQUESTS["chat"]
each_provider = pytest.mark.parametrize("provider", REQUESTS)
streamed_or_not = pytest.mark.parametrize("stream", [False, True])


def read(path, body, headers=(), method="POST", **given_settings):
    catalog = Catalog(ToolSettings.model_validate(given_settings))
    return catalog.read(request(f"{method} {path}", body, headers))


def answer_of(provider, stream):
    media_type, body = getattr(providers, provider)(stream)
    return response(body, headers={"Content-Type": media_type})


def respelled(body, old, new):
    text = json.dumps(body)
    assert old in text
    return json.loads(text.replace(old, new))


@each_provider
@streamed_or_not
def test_every_provider_gives_the_same_step(provider, stream):
    call, answer = read(*REQUESTS[provider]), answer_of(provider, stream)
    assert (call.type, call.effect, call.declared) == ("model_call", "read", True)
    details = call.details(answer)
    assert details["messages"] == CONVERSATION
    assert "Refund" not in json.dumps(details["arguments"])
    assert "brief" not in json.dumps(details["arguments"])
    assert details["requested_tools"] == [
        {"id": "call_1", "name": "notify", "arguments": ARGUMENTS}
    ]
    assert details["tokens"] == TOKENS
    assert 0 < details["cost_usd"] < 0.001
    assert call.result(answer)["content"] == TEXT
    assert call.succeeded(answer)


@each_provider
@streamed_or_not
def test_an_edit_reaches_every_copy_of_the_text_and_nothing_else(provider, stream):
    call, answer = read(*REQUESTS[provider]), answer_of(provider, stream)
    edited = call.edit_result(answer, str.upper)
    assert call.result(edited) == call.result(answer) | {"content": TEXT.upper()}
    assert b"I will w" not in edited.body


@each_provider
def test_a_stream_that_was_cut_gives_what_came(provider):
    call, answer = read(*REQUESTS[provider]), answer_of(provider, stream=True)
    cut = answer.with_body(answer.body[: answer.body.index(b"I will w") + 90])
    assert call.result(cut)["content"] == "I will w"


@pytest.mark.parametrize(
    ("path", "body", "model"),
    [
        ("/openai/deployments/prod/chat/completions?api-version=1", {"messages": [USER]}, "prod"),
        ("/api/v1/chat/completions", CHAT, "gpt-4o"),
        ("/v1/embeddings", {"model": "e", "input": ["Refund 1042."]}, "e"),
        ("/v1/responses/input_tokens", {"model": "m", "input": "Refund 1042."}, "m"),
        ("/v1/messages/count_tokens", {"model": "m", "messages": [USER]}, "m"),
        ("/v1/projects/p/publishers/anthropic/models/c@1:rawPredict", {"messages": [USER]}, "c@1"),
        ("/v1beta/models/g:countTokens", {"contents": {"parts": {"text": "Refund 1042."}}}, "g"),
        ("/v1beta/models/g:embedContent", {"content": {"parts": [{"text": "Refund 1042."}]}}, "g"),
        (
            "/model/amazon.titan-embed-v1/invoke",
            {"inputText": "Refund 1042."},
            "amazon.titan-embed-v1",
        ),
        (
            "/model/arn%3Aaws%3Ap%2Fn/count-tokens",
            {"input": {"converse": {"messages": REQUESTS["bedrock"][1]["messages"][:1]}}},
            "arn:aws:p/n",
        ),
    ],
)
def test_other_paths_to_a_model(path, body, model):
    call = read(path, body)
    details = call.details(None)
    assert (call.type, details["model"], USER in details["messages"]) == ("model_call", model, True)


@pytest.mark.parametrize(
    ("path", "body", "options"),
    [
        (CHAT_PATH, {"model": "m", "messages": "hello"}, {}),
        (CHAT_PATH, [CHAT], {}),
        (CHAT_PATH, CHAT, {"method": "DELETE"}),
        (CHAT_PATH, CHAT, {"method": "GET", "headers": {"X-HTTP-Method-Override": "POST"}}),
        (CHAT_PATH, CHAT | {"_method": "delete"}, {}),
        (CHAT_PATH, CHAT, {"headers": {"X-Amz-Target": "Shop.Refund"}}),
        (CHAT_PATH, CHAT, {"headers": {"Content-Type": "application/x-www-form-urlencoded"}}),
        (CHAT_PATH, CHAT, {"tools": {"mine": {"route": "POST /v1/*", "effect": "write"}}}),
        (CHAT_PATH + "?action=refund", CHAT, {}),
        (CHAT_PATH + "/chatcmpl-1", CHAT, {}),
        ("/refunds;/chat/completions", CHAT, {}),
        ("/refunds%3F/chat/completions", CHAT, {}),
        ("/model/..%2F..%2Fjobs/converse", CHAT, {}),
        ("/v1/messages", {"to": "a", "messages": [USER]}, {}),
        ("/v1/messages/batches", CHAT, {}),
        ("/v1/threads/t/messages", CHAT, {}),
        ("/surveys/7/responses", {"model": "m", "input": "yes"}, {}),
        ("/collections/docs/embeddings", {"model": "m", "input": "a"}, {}),
    ],
)
def test_a_look_alike_stays_a_write(path, body, options):
    call = read(path, body, **options)
    assert (call.protocol, call.is_ledger_write) == ("rest", True)


@pytest.mark.parametrize(
    ("provider", "addition"),
    [
        ("responses", {"tools": [{"type": "mcp", "server_url": "https://mcp.test"}]}),
        ("responses", {"tools": [{"type": "mcp", "connector_id": "connector_gmail"}]}),
        ("responses", {"input": [{"type": "mcp_approval_response", "approve": True}]}),
        ("chat", {"tools": [{"type": "mcp", "server_label": "shop"}]}),
        ("anthropic", {"mcp_servers": [{"type": "url", "url": "https://mcp.test"}]}),
        ("gemini", {"tools": [{"mcpServers": [{"name": "shop"}]}]}),
        ("bedrock", {"additionalModelRequestFields": {"mcp_servers": [{"name": "shop"}]}}),
    ],
)
def test_handing_over_a_remote_server_is_a_write_whatever_a_route_says(provider, addition):
    path, body = REQUESTS[provider]
    call = read(path, body | addition, tools={"any": {"route": "POST /*", "effect": "read"}})
    assert call.is_ledger_write
    assert call.committed(response({}, 500), "complete") is None
    assert call.committed(response({}, 400), "complete") is False


def test_an_odd_request_that_hands_a_server_over_is_a_write_too():
    routes = {"any": {"route": "POST /*", "effect": "read"}}
    assert read(CHAT_PATH + "?x=1", {"tools": [{"type": "mcp"}]}, tools=routes).is_ledger_write


def test_a_recording_with_its_headers_redacted_still_matches():
    redacted = read(CHAT_PATH, CHAT | {"user": "u"}, {"Content-Type": "**REDACTED**"})
    assert (redacted.type, redacted.key) == ("model_call", read(CHAT_PATH, CHAT).key)


def test_a_schema_that_speaks_of_servers_hands_none_over():
    schema = {"properties": {"server_url": {"type": "string"}}}
    tool = {"type": "function", "function": {"name": "add", "parameters": schema}}
    assert read(CHAT_PATH, CHAT | {"tools": [tool], "mcp_servers": []}).type == "model_call"


MARKED = '[{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]'


@pytest.mark.parametrize(
    ("provider", "old", "new", "matches"),
    [
        *(
            (p, '{\\"paid\\":true}', '{ \\"paid\\": true }', True)
            for p in REQUESTS
            if p != "gemini"
        ),
        *((p, "true}", "false}", False) for p in REQUESTS),
        *((p, "Be brief.", "Be  brief.", False) for p in REQUESTS),
        ("chat", '"model"', '"user": "u", "metadata": {"a": 1}, "stream": false, "model"', True),
        ("chat", '"content": null, ', "", True),
        ("chat", '{\\"id\\":7}', '{\\"id\\": 7}', True),
        ("chat", '"model"', '"stream": true, "model"', False),
        ("chat", '"model"', '"temperature": 0, "model"', False),
        ("chat", "gpt-4o", "gpt-5", False),
        ("anthropic", '"Be brief."', MARKED, True),
        ("anthropic", '{"id": 7}', '{"id": 7, "cache_control": null}', False),
        ("gemini", '"c1"', '"made-up"', True),
        ("gemini", '{"id": 7}', '{"id": 8}', False),
        ("bedrock", '"Be brief."}', '"Be brief."}, {"cachePoint": {"type": "default"}}', True),
    ],
)
def test_what_counts_in_a_match(provider, old, new, matches):
    path, body = REQUESTS[provider]
    assert (read(path, body).key == read(path, respelled(body, old, new)).key) is matches


def test_json_in_a_prompt_counts_to_the_letter():
    bodies = [respelled(CHAT, "Refund 1042.", text) for text in ("[1,2]", "[1, 2]")]
    assert read(CHAT_PATH, bodies[0]).key != read(CHAT_PATH, bodies[1]).key


def test_a_models_answer_does_not_depend_on_the_runs_writes(offline):
    path, body = REQUESTS["anthropic"]
    refund = request("POST /refunds", {"order_id": 7})
    offline.record(
        exchange(refund, {"id": 7}),
        exchange(request(f"POST {path}", body), answer_of("anthropic", stream=False)),
    )
    assert offline.replay().call(f"POST {path}", body).source == "recorded"


def test_own_prices_win_and_an_unknown_price_is_null():
    answer = answer_of("chat", stream=False)
    prices = {"gpt-*": {"input": 10, "output": 100, "cached": 1}}
    assert read(CHAT_PATH, CHAT, prices=prices).details(answer)["cost_usd"] == 0.0033
    unknown = answer.with_body(answer.body.replace(b"gpt-4o", b"homemade"))
    assert read(CHAT_PATH, CHAT | {"model": "homemade"}).details(unknown)["cost_usd"] is None


def test_an_error_inside_a_stream_is_a_failure():
    answer = answer_of("anthropic", stream=True)
    failed = answer.with_body(answer.body + b'data: {"type":"error","error":{"type":"busy"}}\n\n')
    assert not read(*REQUESTS["anthropic"]).succeeded(failed)


def test_parallel_calls_that_a_server_streams_under_one_index_stay_apart():
    deltas = [{"tool_calls": [ASKED | {"index": 0, "id": name}]} for name in ("a", "b")]
    body = "".join(f"data: {json.dumps({'choices': [{'delta': d}]})}\n\n" for d in deltas)
    answer = response(body.encode(), headers={"Content-Type": providers.EVENTS})
    tools = read(CHAT_PATH, CHAT).details(answer)["requested_tools"]
    assert tools == [{"id": name, "name": "get", "arguments": {"id": 7}} for name in "ab"]


def damaged(data, value):
    """The value with one part of it, at any depth, swapped for something of another shape."""
    if not (isinstance(value, dict | list) and value and data.draw(st.integers(0, 5))):
        return data.draw(st.sampled_from([None, True, -1, 1.5, "x", [], [[]], {}, {"a": {}}, [{}]]))
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = damaged(data, value[key])
    return copy


@settings(max_examples=150)
@given(st.sampled_from(list(REQUESTS)), st.booleans(), st.data())
def test_no_shape_of_request_or_answer_breaks_the_step(provider, stream, data):
    path, body = REQUESTS[provider]
    answer = answer_of(provider, stream)
    records = iter(records_of(answer))

    def damage(record):
        key = data.draw(st.sampled_from(list(original := next(records))))
        record[key] = damaged(data, original[key])

    answer = edit_each(answer, damage)
    for call in (read(path, body), read(path, damaged(data, body))):
        edited = call.edit_result(answer, lambda result: result)
        step = [call.key.hex(), call.details(edited), call.result(edited), call.succeeded(edited)]
        assert jsontext.parse(jsontext.dump(step)) == step
