"""One conversation, as each format and each producer writes it."""

import base64
import json

import pytest

from tests.convert.importers.traces.files import (
    DONE,
    MESSAGES,
    ORDER,
    START,
    STORY,
    TRACE,
    iso,
    model,
    otlp,
    span,
    story,
    tagged,
    tool,
)

SPANS = [
    model("03", 4, MESSAGES[:4], MESSAGES[4:]),
    tool("02", 2, 3, call="c1"),
    model("01", 0, MESSAGES[:2], MESSAGES[2:3]),
]
TOOL_MESSAGE = {"type": "tool", "content": json.dumps(DONE), "tool_call_id": "c1"}
STEPS = [
    ("model", "llm", {"messages": MESSAGES[:2]}, MESSAGES[2]),
    ("refund", "tool", {"input": repr(ORDER)}, TOOL_MESSAGE),
    ("model", "llm", {"messages": MESSAGES[:4]}, MESSAGES[4]),
]
OBSERVATIONS = [
    {
        "id": f"o{n}",
        "traceId": TRACE,
        "name": name,
        "type": "GENERATION" if kind == "llm" else "SPAN",
        "startTime": iso(2 * n),
        "endTime": iso(2 * n + 1),
        "input": json.dumps(json.dumps(sent)),
        "output": received,
    }
    for n, (name, kind, sent, received) in enumerate(STEPS)
]
RUNS = [
    {
        "id": f"r{n}",
        "trace_id": TRACE,
        "name": name,
        "run_type": kind,
        "start_time": iso(2 * n)[:19],
        "end_time": iso(2 * n + 1)[:19],
        "inputs": sent,
        "outputs": {"output": received},
    }
    for n, (name, kind, sent, received) in enumerate(STEPS)
]


def lines(records):
    return "\n".join(map(json.dumps, records))


def in_jaeger(one):
    return {
        "traceID": TRACE,
        "spanID": one["spanId"],
        "operationName": one["name"],
        "startTime": int(one["startTimeUnixNano"]) // 1000,
        "duration": 10**6,
        "tags": [{"key": a["key"], "value": a["value"]["stringValue"]} for a in one["attributes"]],
    }


def serialized(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": fields}


def ingested(observation):
    kind, ending = observation["type"].lower(), ("endTime", "output")
    created = {k: v for k, v in observation.items() if k not in (*ending, "type")}
    updated = {k: observation[k] for k in ("id", "traceId", *ending)}
    return [
        {"type": f"{kind}-create", "body": created},
        {"type": f"{kind}-update", "body": updated},
    ]


BASE64_TRACE = base64.b64encode(bytes.fromhex(TRACE)).decode()
TEMPO = [{**SPANS[0], "traceId": BASE64_TRACE}, *SPANS[1:]]
FILES = {
    "OTLP": otlp(*SPANS),
    "OTLP lines, one repeated": lines(otlp(one) for one in [*SPANS, SPANS[1]]),
    "Tempo": {"batches": [{"instrumentationLibrarySpans": [{"spans": TEMPO}]}]},
    "Jaeger": {"data": [{"traceID": TRACE, "spans": [in_jaeger(one) for one in SPANS]}]},
    "Langfuse download": {"trace": {"id": TRACE}, "observations": OBSERVATIONS},
    "Langfuse API": {"id": TRACE, "observations": OBSERVATIONS},
    "Langfuse page": {"data": OBSERVATIONS, "meta": {"page": 1}},
    "Langfuse lines": lines(OBSERVATIONS),
    "Langfuse ingestion": {"batch": [event for one in OBSERVATIONS for event in ingested(one)]},
    "LangSmith lines": lines(reversed(RUNS)),
    "LangSmith page": {"runs": RUNS},
    "LangSmith tree": {"id": TRACE, "run_type": "chain", "child_runs": RUNS},
    "OpenAI chat": MESSAGES,
    "a message a line": lines(MESSAGES),
    "OpenAI request": {"messages": MESSAGES[:4], "choices": [{"message": MESSAGES[4]}]},
    "trajectory": [{"task_id": 3, "reward": 0.0, "traj": MESSAGES}],
    "OpenAI Responses": {
        "instructions": "Be brief.",
        "input": [
            MESSAGES[1],
            {
                "type": "function_call",
                "call_id": "c1",
                "id": "fc",
                "name": "refund",
                "arguments": json.dumps(ORDER),
            },
            {"type": "function_call_output", "call_id": "c1", "output": json.dumps(DONE)},
        ],
        "output": [{"role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}],
    },
    "Anthropic": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            MESSAGES[1],
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c1", "name": "refund", "input": ORDER}],
            },
            {
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "c1",
                        "content": [{"type": "text", "text": json.dumps(DONE)}],
                    }
                ],
            },
            MESSAGES[4],
        ],
    },
    "Gemini": {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Refund order 7"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "refund", "args": ORDER}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "refund", "response": DONE}}]},
            {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Done."}]},
        ],
    },
    "LangChain": [
        serialized("SystemMessage", content="Be brief."),
        {"type": "human", "data": {"content": "Refund order 7"}},
        serialized(
            "AIMessage", content="", tool_calls=[{"id": "c1", "name": "refund", "args": ORDER}]
        ),
        serialized("ToolMessage", content=repr(DONE), tool_call_id="c1"),
        {"type": "ai", "content": "Done."},
    ],
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_tells_the_same_story(offline, name):
    assert story(offline, FILES[name]) == STORY


BLOCKS = [{"type": "text", "text": json.dumps(DONE)}]
PRODUCERS = {
    "OpenInference": {
        "openinference.span.kind": "TOOL",
        "tool.name": "refund",
        "input.value": {"args": [], "kwargs": ORDER},
        "output.value": f"content={json.dumps(DONE)!r} name='refund' tool_call_id='c1'",
    },
    "OpenLLMetry": {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "refund",
        "traceloop.entity.input": {"input_str": repr(ORDER), "tags": []},
        "traceloop.entity.output": {
            "output": serialized("ToolMessage", **TOOL_MESSAGE),
            "kwargs": {},
        },
    },
    "ADK": {
        "gen_ai.tool.name": "refund",
        "gcp.vertex.agent.tool_call_args": ORDER,
        "gcp.vertex.agent.tool_response": {"content": BLOCKS, "isError": False},
    },
    "Logfire": {
        "gen_ai.tool.name": "refund",
        "tool_arguments": ORDER,
        "tool_response": "Refund(status='refunded')",
    },
    "Vercel": {
        "ai.operationId": "ai.toolCall",
        "ai.toolCall.name": "refund",
        "ai.toolCall.args": ORDER,
        "ai.toolCall.result": DONE,
    },
    "MCP": {
        "mcp.method.name": "tools/call",
        "gen_ai.tool.name": "refund",
        "gen_ai.tool.call.arguments": ORDER,
        "gen_ai.tool.call.result": BLOCKS,
    },
}


@pytest.mark.parametrize("name", PRODUCERS)
def test_each_producers_tool_span_gives_the_tools_own_values(offline, name):
    assert story(offline, otlp(span("01", 0, 1, PRODUCERS[name]))) == [("refund", ORDER, DONE)]


def test_indexed_attributes_are_messages(offline):
    attributes = {"llm.request.type": "chat", "gen_ai.completion.0.content": "Done."}
    for n, message in enumerate(MESSAGES[:4]):
        fields = {key: value for key, value in message.items() if isinstance(value, str)}
        attributes |= {f"gen_ai.prompt.{n}.{key}": value for key, value in fields.items()}
    asked = {"id": "c1", "name": "refund", "arguments": ORDER}
    attributes |= {f"gen_ai.prompt.2.tool_calls.0.{key}": value for key, value in asked.items()}
    assert story(offline, otlp(span("01", 0, 1, attributes))) == STORY


def test_events_are_messages_as_strands_writes_them(offline):
    use = {"toolUse": {"toolUseId": "c1", "name": "refund", "input": ORDER}}
    asking = [
        ("gen_ai.user.message", {"content": [{"text": "Refund order 7"}]}),
        ("gen_ai.choice", {"message": [use]}),
    ]
    running = [
        ("gen_ai.tool.message", {"content": ORDER}),
        ("gen_ai.choice", {"message": [{"json": DONE}]}),
    ]
    spans = (
        span("01", 0, 1, {"gen_ai.operation.name": "chat"}, events=asking),
        tool("02", 2, 3, None, None, events=running),
    )
    assert story(offline, otlp(*spans)) == STORY[1:3]


def test_log_records_are_the_messages_of_their_span(offline):
    body = {"kvlistValue": {"values": tagged({"content": "Refund order 7"})}}
    record = {"traceId": TRACE, "spanId": "01", "eventName": "gen_ai.user.message", "body": body}
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
    spans = otlp(span("01", 0, 1, {"gen_ai.operation.name": "chat"}), tool("02", 2, 3))
    assert story(offline, lines([logs, spans])) == STORY[1:3]


def test_what_the_real_sdk_prints_and_exports_is_read(offline):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    limits = sdk.SpanLimits(max_span_attribute_length=100)
    tracer = sdk.TracerProvider(span_limits=limits, shutdown_on_exit=False).get_tracer("shop")
    fields = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": "{}"}
    with tracer.start_as_current_span("agent", start_time=START * 10**9) as root:
        with tracer.start_as_current_span("execute_tool policy", attributes=fields) as read:
            read.set_attribute("gen_ai.tool.call.result", "word " * 50)
        with (
            pytest.raises(ValueError, match="closed"),
            tracer.start_as_current_span("execute_tool refund", attributes=fields) as write,
        ):
            raise ValueError("closed")
    spans = [read, write, root]
    for file in ("\n".join(one.to_json() for one in spans), MessageToDict(encode_spans(spans))):
        assert story(offline, file) == [
            ("policy", {}, "word " * 20, "the result was cut short"),
            ("refund", {}, {"error": {"exception": "ValueError", "message": "closed"}}),
        ]
