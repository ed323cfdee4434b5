import gzip
import json
import os
import re
import socket

import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from tests.support.cli import REPOSITORY, refusal
from tests.support.traces import asking, model_step, tool_step, trace_of
from tooltape.errors import TooltapeError
from tooltape.tools.models.chat import message, tool_result
from tooltape.trace import collector
from tooltape.trace.otlp import as_json, spans_of
from tooltape.trace.transcript import TrialTexts

SAMPLE = REPOSITORY / "tests/samples/v1/trace.jsonl"
USER, ASKED = message("user", "Refund it."), asking(("call_1", "refund", {"id": 1}))
LOST = {"effect": "write", "committed": True, "source": "fault", "fault": "timeout"}
TRACE = trace_of(
    model_step(
        [USER],
        ASKED,
        tokens={"input": 9, "output": 4, "cached": 2},
        url="https://api.openai.com/v1",
    ),
    tool_step("refund", {"id": 1}, error="timeout", parent=0, **LOST),
    model_step([USER, ASKED, tool_result("call_1", "lost")], message("assistant", "Sorry.")),
    tool_step("policy", {}, "fine", type="guardrail", source="agent", parent=99),
    tool_step("get_order", {"id": 1}, {"item": "Grüße"}),
)
SPANS = spans_of(TRACE, TrialTexts("Refund it.", "Sorry."))


@pytest.fixture(autouse=True)
def no_own_collector(monkeypatch):
    for name in list(os.environ):
        if name.startswith("OTEL_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


def received(body):
    request = service.ExportTraceServiceRequest.FromString(body)
    return list(request.resource_spans[0].scope_spans[0].spans)


def test_the_json_has_hex_ids_the_tree_real_times_and_errors():
    spans = json.loads(as_json(SPANS))["resourceSpans"][0]["scopeSpans"][0]["spans"]
    names = {span["spanId"]: span["name"] for span in spans}
    assert [(s["name"], names.get(s.get("parentSpanId")), s["kind"]) for s in spans] == [
        ("invoke_agent", None, 1),
        ("chat small", "invoke_agent", 3),
        ("execute_tool refund", "chat small", 1),
        ("chat small", "invoke_agent", 3),
        ("guardrail policy", "invoke_agent", 1),
        ("execute_tool get_order", "invoke_agent", 1),
    ]
    assert len(names) == len(spans)
    assert all(
        re.fullmatch("[0-9a-f]{32} [0-9a-f]{16}", f"{spans[0]['traceId']} {i}") for i in names
    )
    assert {(s["traceId"], s["startTimeUnixNano"], s["endTimeUnixNano"]) for s in spans} == {
        (spans[0]["traceId"], "1767225600000000000", "1767225600001500000")
    }
    assert [s["status"] for s in spans if s["status"]] == [{"code": 2, "message": "timeout"}]
    assert as_json(spans_of(TRACE, TrialTexts("Refund it.", "Sorry."))) == as_json(SPANS)


def test_attributes_follow_the_conventions():
    root, first, refund, second, _, read = (dict(span.attributes) for span in SPANS)
    known = {value for value in vars(gen_ai_attributes).values() if isinstance(value, str)}
    assert {key for span in SPANS for key in span.attributes if "gen_ai" in key} <= known
    assert (root["input.value"], root["output.value"]) == ("Refund it.", "Sorry.")
    assert (first["gen_ai.provider.name"], first["gen_ai.request.model"]) == ("openai", "small")
    assert (first["gen_ai.usage.input_tokens"], first["gen_ai.usage.output_tokens"]) == (9, 4)
    assert [m["parts"] for m in json.loads(second["gen_ai.input.messages"])] == [
        [{"type": "text", "content": "Refund it."}],
        [{"type": "tool_call", "id": "call_1", "name": "refund", "arguments": {"id": 1}}],
        [{"type": "tool_call_response", "id": "call_1", "response": "lost"}],
    ]
    assert refund.items() >= {
        ("gen_ai.tool.name", "refund"),
        ("gen_ai.tool.call.id", "call_1"),
        ("gen_ai.tool.call.arguments", '{"id":1}'),
        ("error.type", "timeout"),
        ("tooltape.source", "fault"),
        ("tooltape.fault", "timeout"),
        ("tooltape.committed", True),
    }
    assert read["gen_ai.tool.call.result"] == '{"item":"Grüße"}'


def test_the_command_sends_what_it_writes_and_obeys_the_standard_variables(tooltape, plain_api):
    plain_api.routes["POST /otel/v1/traces"] = {}
    env = {
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Basic%20abc,x-project=shop",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "support",
        "OTEL_TRACES_SAMPLER": "always_off",
    }
    run = tooltape.run("export", SAMPLE, "-o", "o", "--endpoint", f"{plain_api.url}/otel", env=env)
    assert run.returncode == 0, run.stderr
    [seen] = plain_api.seen
    assert (seen.headers["Authorization"], seen.headers["x-project"]) == ("Basic abc", "shop")
    [written] = json.loads(tooltape.read("o"))["resourceSpans"]
    assert written["resource"]["attributes"][0]["value"] == {"stringValue": "support"}
    sent = [span.span_id.hex() for span in received(gzip.decompress(seen.body))]
    assert sent == [span["spanId"] for span in written["scopeSpans"][0]["spans"]]
    assert len(sent) == 8


def test_a_failed_send_is_one_line_with_no_key_in_it(tooltape, plain_api):
    plain_api.routes["*"] = lambda call: call.reply({}, 401)
    env = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": plain_api.url.replace("//", "//me:hush@"),
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization: hush",
    }
    assert refusal(tooltape.run("export", SAMPLE, "--format", "otlp", env=env)) == (
        f"cannot send to {plain_api.url}/v1/traces after 0 of 8 spans: "
        "HTTP 401; check the key in OTEL_EXPORTER_OTLP_HEADERS"
    )


def test_an_unfinished_trace_is_not_exported(tooltape):
    (tooltape.folder / "cut").write_bytes(b"".join(SAMPLE.read_bytes().splitlines(True)[:-1]))
    assert "unfinished" in refusal(tooltape.run("export", "cut", "--format", "messages", "-o", "o"))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((b"", 308, {"Location": "/elsewhere"}), "HTTP 308"),
        ((b"<p>Sign in", 200, {"Content-Type": "text/html"}), "a web page"),
        (
            (
                service.ExportTraceServiceResponse(
                    partial_success={"rejected_spans": 2}
                ).SerializeToString(),
            ),
            "it rejected 2",
        ),
    ],
)
def test_an_answer_that_lost_spans_is_no_success(plain_api, answer, cause):
    plain_api.routes["*"] = lambda call: call.reply(*answer)
    with pytest.raises(TooltapeError, match=cause):
        collector.send(SPANS, collector.traces_url(plain_api.url))


def test_no_collector_is_named_as_the_cause(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.5")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(TooltapeError, match="no answer"):
            collector.send(SPANS, collector.traces_url(f"http://127.0.0.1:{deaf.getsockname()[1]}"))


def test_a_long_run_goes_whole_in_several_requests(plain_api):
    plain_api.routes["*"] = {}
    spans = spans_of(trace_of(*[tool_step("read", {}, "x" * 200_000)] * 5), TrialTexts())
    collector.send(spans, collector.traces_url(plain_api.url))
    assert [len(received(seen.body)) for seen in plain_api.seen] == [3, 2, 1]


def test_the_url_comes_from_the_flag_and_then_from_the_variables(monkeypatch):
    with pytest.raises(TooltapeError, match="give -o FILE or --endpoint"):
        collector.traces_url(None)
    with pytest.raises(TooltapeError, match="not an HTTP URL"):
        collector.traces_url("a.test:4318")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://base.test/")
    assert str(collector.traces_url(None)) == "http://base.test/v1/traces"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://whole.test/in")
    assert str(collector.traces_url(None)) == "http://whole.test/in"
    assert str(collector.traces_url("http://a.test/v1/traces")) == "http://a.test/v1/traces"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    with pytest.raises(TooltapeError, match="gRPC"):
        collector.traces_url(None)
