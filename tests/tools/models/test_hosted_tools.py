"""A live provider gets no request with a tool that could act behind tooltape's back."""

import json

import pytest

from tests.support.offline import ORIGIN, exchange

USER = {"role": "user", "content": "Refund 1042."}
REQUESTS = {
    "responses": ("/v1/responses", {"model": "m", "input": "Refund 1042."}),
    "chat": ("/v1/chat/completions", {"model": "m", "messages": [USER]}),
    "anthropic": ("/v1/messages", {"model": "m", "messages": [USER]}),
    "gemini": ("/v1beta/models/g:generateContent", {"contents": [{"parts": [{"text": "Hi"}]}]}),
    "bedrock": ("/model/m/converse", {"messages": [USER]}),
}
NETWORK = {"network_policy": {"type": "allowlist", "allowed_domains": ["api.shop.test"]}}
NO_NETWORK = {"network_policy": {"type": "disabled"}}
SERVERS = {"mcp_servers": [{"type": "url", "url": "https://mcp.test", "name": "shop"}]}


def shell(kind, **fields):
    return {"type": "shell", "environment": {"type": kind, **fields}}


@pytest.fixture
def run(offline):
    offline.settings = {
        "live": [ORIGIN],
        "tools": {"any": {"route": "POST /*", "effect": "read"}},
    }
    offline.record(exchange("GET /health", {}))
    return offline.replay()


@pytest.mark.parametrize(
    ("provider", "tool", "goes_out"),
    [
        ("responses", shell("container_auto", **NETWORK), False),
        ("responses", shell("container_reference", container_id="cntr_1"), False),
        ("responses", {"type": "code_interpreter", "container": "cntr_1"}, False),
        ("responses", {"type": "code_interpreter", "container": {"type": "auto"} | NETWORK}, False),
        ("responses", {"type": "openapi", "name": "shop"}, False),
        ("responses", {"type": "namespace", "tools": [{"type": "send_mail"}]}, False),
        ("chat", "Mail.Send", False),
        ("anthropic", {"type": "send_mail_20270101", "name": "mail"}, False),
        ("gemini", {"googleSearch": {}, "sendMail": {}}, False),
        ("bedrock", {"systemTool": {"name": "nova_act"}}, False),
        ("responses", shell("container_auto"), True),
        ("responses", shell("container_auto", **NO_NETWORK), True),
        ("responses", shell("local"), True),
        ("responses", {"type": "code_interpreter", "container": {"type": "auto"}}, True),
        ("responses", {"type": "web_search_preview_2025_03_11"}, True),
        ("chat", {"type": "function", "function": {"parameters": {"tools": ["saw"]}}}, True),
        ("anthropic", {"name": "lend", "input_examples": [{"tools": ["saw"]}]}, True),
        ("anthropic", {"type": "code_execution_20250825", "name": "code_execution"}, True),
        ("gemini", {"functionDeclarations": [{"name": "get"}], "googleSearch": {}}, True),
        ("bedrock", {"toolSpec": {"name": "get"}}, True),
    ],
)
def test_only_tools_known_to_be_harmless_go_out(run, provider, tool, goes_out):
    path, body = REQUESTS[provider]
    tools = {"toolConfig": {"tools": [tool]}} if provider == "bedrock" else {"tools": [tool]}
    step = run.call(f"POST {path}", body | tools)
    assert (bool(run.permit), step.effect) == (goes_out, "read" if goes_out else "write")


@pytest.mark.parametrize("acts", [False, True])
def test_a_batch_that_is_declared_a_read_is_judged_by_its_requests(run, acts):
    plain = REQUESTS["anthropic"][1]
    batch = {"requests": [{"params": plain}, {"params": plain | (SERVERS if acts else {})}]}
    run.call("POST /v1/messages/batches", batch)
    assert bool(run.permit) is not acts

    plain, tool = REQUESTS["responses"][1], shell("container_auto", **(NETWORK if acts else {}))
    lines = "\n".join(json.dumps({"body": body}) for body in (plain, plain | {"tools": [tool]}))
    part = 'Content-Disposition: form-data; name="file"; filename="batch.jsonl"'
    upload = f"--b\r\n{part}\r\n\r\n{lines}\r\n--b--\r\n".encode()
    run.call("POST /v1/files", upload, {"Content-Type": "multipart/form-data; boundary=b"})
    assert bool(run.permit) is not acts


def test_a_read_that_is_for_no_model_may_speak_of_tools(run):
    run.call("POST /search", {"tools": [{"type": "saw"}], "server_url": "https://shop.test"})
    assert run.permit
