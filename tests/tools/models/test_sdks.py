"""The providers' own SDKs, recorded against a local server and replayed without it."""

import json
import os
import ssl
from functools import partial

import anthropic
import boto3
import botocore.config
import botocore.exceptions
import openai
import pytest

from tests.support import providers
from tests.support.offline import exchange
from tests.support.offline import request as request_of
from tests.support.providers import ARGUMENTS, EMAIL, TEXT, TOKENS

NOVA = "us.amazon.nova-pro-v1:0"
DUMMY = "dummy-" + "credential"


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "OPENAI_", "ANTHROPIC_")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


class Clients:
    """Each method asks one API, and gives the text and the tool's arguments that its SDK read."""

    def __init__(self, proxy, url):
        route = {"proxy": proxy.url, "verify": ssl.create_default_context(cafile=proxy.authority)}
        http = openai.DefaultHttpxClient(**route)
        self.openai = openai.OpenAI(base_url=f"{url}/v1", api_key=DUMMY, http_client=http)
        self.azure_openai = openai.AzureOpenAI(
            azure_endpoint=url, api_key=DUMMY, api_version="2024-10-21", http_client=http
        )
        self.claude = anthropic.Anthropic(
            base_url=url, api_key=DUMMY, http_client=anthropic.DefaultHttpxClient(**route)
        )
        self.aws = boto3.Session(DUMMY, DUMMY, region_name="us-east-1").client(
            "bedrock-runtime",
            endpoint_url=url,
            verify=str(proxy.authority),
            config=botocore.config.Config(proxies={"https": proxy.url}),
        )

    def chat(self, prompt, stream, client=None):
        completions = (client or self.openai).chat.completions
        request = {"model": "gpt-4o", "messages": [{"role": "user", "content": prompt}]}
        if stream:
            with completions.stream(**request) as events:
                said = events.get_final_completion().choices[0].message
        else:
            said = completions.create(**request).choices[0].message
        return said.content, json.loads(said.tool_calls[0].function.arguments)

    def azure(self, prompt, stream):
        return self.chat(prompt, stream, self.azure_openai)

    def responses(self, prompt, stream):
        if stream:
            with self.openai.responses.stream(model="gpt-4o", input=prompt) as events:
                text = "".join(e.delta for e in events if e.type == "response.output_text.delta")
                whole = events.get_final_response()
            assert whole.output_text == text
        else:
            whole = self.openai.responses.create(model="gpt-4o", input=prompt)
        return whole.output_text, json.loads(whole.output[1].arguments)

    def anthropic(self, prompt, stream):
        messages = [{"role": "user", "content": prompt}]
        request = {"model": "claude-haiku-4-5", "max_tokens": 50, "messages": messages}
        if stream:
            with self.claude.messages.stream(**request) as events:
                text, use = events.get_final_message().content
        else:
            text, use = self.claude.messages.create(**request).content
        return text.text, use.input

    def bedrock(self, prompt, stream):
        request = {"modelId": NOVA, "messages": [{"role": "user", "content": [{"text": prompt}]}]}
        if not stream:
            text, use = self.aws.converse(**request)["output"]["message"]["content"]
            return text["text"], use["toolUse"]["input"]
        events = self.aws.converse_stream(**request)["stream"]
        deltas = [e["contentBlockDelta"]["delta"] for e in events if "contentBlockDelta" in e]
        arguments = "".join(delta["toolUse"]["input"] for delta in deltas if "toolUse" in delta)
        return "".join(delta.get("text", "") for delta in deltas), json.loads(arguments)


APIS = ("chat", "azure", "responses", "anthropic", "bedrock")
WAYS = [(name, stream) for name in APIS for stream in (False, True)]


def serve(provider, call):
    stream = call.seen.json.get("stream") or call.seen.target.endswith("-stream")
    media_type, body = provider(stream)
    if stream:
        call.stream([body[at : at + 100] for at in range(0, len(body), 100)], media_type)
    else:
        call.reply(body, headers={"Content-Type": media_type})


def ask_all(clients, prompt="Hello."):
    return [getattr(clients, name)(prompt, stream) for name, stream in WAYS]


def embed_and_count(clients):
    embedded = clients.openai.embeddings.create(model="text-embedding-3-small", input="Hello.")
    counted = clients.claude.messages.count_tokens(
        model="claude-haiku-4-5", messages=[{"role": "user", "content": "Hello."}]
    )
    return embedded.data[0].embedding, counted.input_tokens


@pytest.mark.slow
def test_each_sdk_records_replays_and_is_told_of_a_miss_once(tooltape, api):
    api.routes = {
        "POST /v1/chat/completions": partial(serve, providers.chat),
        "POST /openai/deployments/gpt-4o/chat/completions": partial(serve, providers.chat),
        "POST /v1/responses": partial(serve, providers.responses),
        "POST /v1/messages": partial(serve, providers.anthropic),
        "POST /v1/messages/count_tokens": {"input_tokens": 9},
        "POST /v1/embeddings": {"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 2}},
        "*": partial(serve, providers.bedrock),
    }
    with tooltape.record() as proxy:
        clients = Clients(proxy, api.url)
        assert ask_all(clients) == [(TEXT, ARGUMENTS)] * len(WAYS)
        assert embed_and_count(clients) == ([0.5], 9)
    assert DUMMY not in tooltape.read()
    connections = api.connections

    with tooltape.replay() as proxy:
        clients = Clients(proxy, api.url)
        replayed = ask_all(clients)
        assert embed_and_count(clients) == ([0.5], 9)
        errors = (openai.APIStatusError, anthropic.APIStatusError, botocore.exceptions.ClientError)
        for name, stream in WAYS:
            with pytest.raises(errors, match="tooltape: no recording"):
                getattr(clients, name)("Another prompt.", stream)
    assert api.connections == connections

    stand_in = replayed[0][1]["email"]
    text, arguments = TEXT.replace(EMAIL, stand_in), ARGUMENTS | {"email": stand_in}
    assert stand_in != EMAIL
    assert replayed == [(text, arguments)] * len(WAYS)

    steps = tooltape.steps()
    assert [step["source"] for step in steps] == ["recorded"] * 12 + ["miss"] * len(WAYS)
    assert {step["type"] for step in steps} == {"model_call"}
    for step in steps[: len(WAYS)]:
        assert step["messages"] == [{"role": "user", "content": "Hello."}]
        assert (step["result"]["content"], step["tokens"]) == (text, TOKENS)
        assert step["requested_tools"] == [
            {"id": "call_1", "name": "notify", "arguments": arguments}
        ]
        assert step["cost_usd"] > 0
    assert [(step["tokens"]["input"], step["cost_usd"] > 0) for step in steps[10:12]] == [
        (2, True),
        (0, False),
    ]
    assert tooltape.summary()["writes"]["attempted"] == 0


def test_each_sdk_reads_a_tool_error_as_a_bad_request(tooltape, api, offline):
    def refuse(call):
        sent = request_of(f"POST {call.seen.target}", call.seen.json)
        answer = offline.project.catalog().read(sent).tool_error("too long")
        call.reply(answer.body, answer.status, answer.headers)

    api.routes = {"*": refuse}
    with tooltape.record() as proxy:
        clients = Clients(proxy, api.url)
        invalid = clients.aws.exceptions.ValidationException
        for name in APIS:
            with pytest.raises(
                (openai.BadRequestError, anthropic.BadRequestError, invalid), match="too long"
            ):
                getattr(clients, name)("Hello.", False)
    assert len(api.seen) == len(APIS)


def test_a_value_that_a_later_call_reveals_goes_from_earlier_prompts(tooltape, offline, api):
    offline.record()
    secret = "open-" + "sesame-42"
    prompt = {"model": "m", "messages": [{"role": "user", "content": f"Try {secret} first."}]}
    with tooltape.replay() as proxy:
        proxy.http.post(f"{api.url}/v1/chat/completions", json=prompt)
        proxy.http.post(f"{api.url}/login", json={"password": secret})
    assert tooltape.steps()[0]["messages"][0]["content"].startswith("Try ")
    assert secret not in tooltape.read("trace.jsonl")


def test_a_stub_gives_just_the_text_and_tool_calls(tooltape, offline):
    offline.record()
    said = {"content": TEXT, "tool_calls": [{"name": "notify", "arguments": ARGUMENTS}]}
    stubs = [
        {"tool": "model_call", "when": "messages[-1].content == 'Bye.'", "result": "Bye!"},
        {"tool": "model_call", "result": said},
    ]
    tooltape.write("tooltape.yaml", json.dumps({"stubs": stubs}))
    with tooltape.replay() as proxy:
        clients = Clients(proxy, "https://127.0.0.1:9")
        for name, stream in WAYS:
            assert getattr(clients, name)("Hello.", stream) == (TEXT, ARGUMENTS), (name, stream)
        messages = [{"role": "user", "content": "Bye."}]
        (last,) = clients.openai.chat.completions.create(model="m", messages=messages).choices
    assert (last.message.content, last.finish_reason) == ("Bye!", "stop")
    steps = tooltape.steps()[:-1]
    assert [(s["source"], s["requested_tools"][0]["name"]) for s in steps] == [
        ("stub", "notify")
    ] * len(WAYS)


def test_a_live_model_streams_over_recorded_tools(tooltape, offline, api):
    api.routes["*"] = partial(serve, providers.chat)
    offline.record(exchange(request_of("POST /notify", ARGUMENTS), {"sent": True}))
    settings = {"live": [api.url], "tools": {"notify": {"route": "POST /notify"}}}
    tooltape.write("tooltape.yaml", json.dumps(settings))
    with tooltape.replay("--upstream-ca", tooltape.upstream_ca) as proxy:
        text, arguments = Clients(proxy, api.url).chat("Hello.", stream=True)
        assert (text, arguments) == (TEXT, ARGUMENTS)
        assert proxy.http.post("https://api.shop.test/notify", json=arguments).json() == {
            "sent": True
        }
    assert [seen.headers["Authorization"] for seen in api.seen] == [f"Bearer {DUMMY}"]
    model, tool = tooltape.steps()
    assert (model["source"], model["error"], model["tokens"]) == ("live", None, TOKENS)
    assert model["cost_usd"] > 0
    assert (tool["source"], tool["parent"]) == ("recorded", 0)
    assert model["requested_tools"][0]["arguments"] == tool["arguments"]
    assert EMAIL not in tooltape.read("trace.jsonl")
