"""Small traces in each format, and a plain view of what is imported from them."""

import json
from datetime import UTC, datetime
from urllib.parse import unquote

from tooltape.cassette.reader import Cassette
from tooltape.sanitize.key import load_key
from tooltape.tools.protocols.traced import TRACED, gap_in
from tooltape.transports.file_import import import_recording

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
START = 1_750_000_000
ORDER = {"order_id": 7}
DONE = {"status": "refunded"}
REQUEST = {"id": "c1", "function": {"name": "refund", "arguments": json.dumps(ORDER)}}
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Refund order 7"},
    {"role": "assistant", "content": None, "tool_calls": [REQUEST]},
    {"role": "tool", "tool_call_id": "c1", "content": json.dumps(DONE)},
    {"role": "assistant", "content": "Done."},
]
STORY = [
    ("system", "Be brief."),
    ("user", "Refund order 7"),
    ("refund", ORDER, DONE),
    ("assistant", "Done."),
]


def iso(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def tagged(fields):
    return [
        {"key": key, "value": {"stringValue": v if isinstance(v, str) else json.dumps(v)}}
        for key, v in fields.items()
    ]


def span(own_id, start, end, attributes, parent="", events=(), **fields):
    return {
        "traceId": TRACE,
        "spanId": own_id,
        "parentSpanId": parent,
        "name": "span",
        "startTimeUnixNano": str((START + start) * 10**9),
        "endTimeUnixNano": str((START + end) * 10**9) if end else "0",
        "attributes": tagged(attributes),
        "events": [{"name": name, "attributes": tagged(event)} for name, event in events],
        **fields,
    }


def tool(own_id, start, end, result=DONE, arguments=ORDER, call="", named="refund", **fields):
    told = {"name": named, "call.id": call, "call.arguments": arguments, "call.result": result}
    attributes = {f"gen_ai.tool.{key}": v for key, v in told.items() if v not in (None, "")}
    return span(
        own_id, start, end, {"gen_ai.operation.name": "execute_tool", **attributes}, **fields
    )


def model(own_id, start, prompt, completion, **fields):
    attributes = {"gen_ai.input.messages": prompt, "gen_ai.output.messages": completion}
    return span(own_id, start, start + 1, {"gen_ai.operation.name": "chat", **attributes}, **fields)


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def run_import(offline, content, output="tape.jsonl", **options):
    file = offline.folder / "trace.json"
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    settings = offline.project.settings.sanitize
    return import_recording(
        file, offline.folder / output, load_key(), settings, is_folder=output[-1] == "/", **options
    )


def exchanges_of(offline, content):
    (saved,) = run_import(offline, content, if_exists="overwrite").saved
    assert not saved.tally.dropped
    return Cassette(saved.path).exchanges()


def story(offline, content):
    """(role, text) for a message; (name, arguments, result, and any marks) for a call."""
    lines = []
    for exchange in exchanges_of(offline, content):
        request, response = exchange.request, exchange.response
        name = unquote(request.path[1:])
        if request.origin == TRACED:
            marks = filter(None, (gap_in(request), gap_in(response)))
            result = response.json() if response else exchange.ending
            lines.append((name, request.json(), result, *marks))
        else:
            lines.append((name, request.json()["content"]))
    return lines


def calls(offline, *spans):
    return [line for line in story(offline, otlp(*spans)) if len(line) > 2]
