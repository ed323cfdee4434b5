"""A trace as OpenTelemetry spans, and those as OTLP/JSON. It needs the `otel` extra."""

import base64
import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from tooltape.trace.genai import Description, describe_run, describe_step
from tooltape.trace.reader import Trace
from tooltape.trace.requested import requests_served
from tooltape.trace.transcript import TrialTexts
from tooltape.wire import jsontext

_ROOT = -1
_EPOCH = datetime.fromtimestamp(0, UTC)


def spans_of(trace: Trace, told: TrialTexts) -> list[ReadableSpan]:
    """The root comes first. Raises ValueError for a time that cannot be read.

    The spans are made whole and not through a tracer, whose sampling and limits could drop some.
    """
    digest = hashlib.sha256(jsontext.encoder.encode([trace.run, trace.steps])).digest()
    resource = Resource({SERVICE_NAME: "tooltape"}).merge(OTELResourceDetector().detect())

    def context(index: int) -> SpanContext:
        # Ids follow from the content, so a trace that is sent twice is still one trace.
        span_id = int.from_bytes(hashlib.sha256(b"%b%d" % (digest, index)).digest()[:8])
        return SpanContext(
            int.from_bytes(digest[:16]), span_id, False, TraceFlags(TraceFlags.SAMPLED)
        )

    def span(index: int, parent: int | None, about: Description, error: str | None) -> ReadableSpan:
        is_remote = about.attributes.get("gen_ai.operation.name") == "chat"
        return ReadableSpan(
            about.name,
            context(index),
            None if parent is None else context(parent),
            resource,
            about.attributes,
            kind=SpanKind.CLIENT if is_remote else SpanKind.INTERNAL,
            status=Status(StatusCode.ERROR, error) if error else Status(),
            start_time=times[index][0],
            end_time=times[index][1],
            instrumentation_scope=InstrumentationScope("tooltape"),
        )

    times = {step.index: _period(step.started_at, step.duration_ms) for step in trace.steps}
    starts, ends = zip(_period(trace.run.started_at, 0), *times.values(), strict=True)
    times[_ROOT] = min(starts), max(ends)
    run = describe_run(trace, told)
    spans = [span(_ROOT, None, run, run.attributes.get("error.type"))]
    served = requests_served(trace.steps)
    requested = {step.index: step.requested_tools or [] for step in trace.steps}
    for step in trace.steps:
        request = served.get(step.index)
        call_id = requested[request.model_call][request.position]["id"] if request else None
        # An agent may name any number as a parent.
        parent = step.parent if isinstance(step.parent, int) and step.parent in times else _ROOT
        parent = parent if parent < step.index else _ROOT
        spans.append(span(step.index, parent, describe_step(step, call_id), step.error))
    return spans


def _period(started_at: str, duration_ms: float) -> tuple[int, int]:
    """In nanoseconds since 1970."""
    since = datetime.fromisoformat(started_at).astimezone(UTC) - _EPOCH
    start = since // timedelta(microseconds=1) * 1000
    return start, start + round(max(duration_ms, 0) * 1e6)


def as_json(spans: Sequence[ReadableSpan]) -> bytes:
    """On one line, as collectors read files. OTLP departs from protobuf's JSON: ids are hex."""
    request = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[name] = base64.b64decode(span[name]).hex()
    return json.dumps(request, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
