"""OTLP's JSON, Tempo's variant of it, and the spans that an SDK prints."""

import base64
import re
from typing import Any

from tooltape.convert.importers.traces.spans import Raised, Span, seconds
from tooltape.convert.importers.traces.values import first, label, mapping

_BASE64_ID = re.compile(r"[\w+/-]{11}=|[\w+/-]{22}==", re.ASCII)
_SPAN_IDS = ("spanId", "span_id", "context.span_id")


def read(record: dict[str, Any]) -> list[Span] | None:
    resources = first(record, "resourceSpans", "resource_spans", "batches", default=None)
    if isinstance(resources, list):
        scopes = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
        return [
            _span({"scope": first(scope, "scope", "instrumentationLibrary", default={}), **span})
            for resource in resources
            for scope in first(resource, *scopes, default=[])
            for span in scope.get("spans") or []
        ]
    if isinstance(record.get("resourceLogs"), list):
        return [
            _logged(entry)
            for resource in record["resourceLogs"]
            for scope in resource.get("scopeLogs") or []
            for entry in scope.get("logRecords") or []
            if entry.get("spanId")
        ]
    flat = record | mapping(record.get("context"))
    is_span = label(flat, *_SPAN_IDS) or ("traceId" in record and "duration" in record)
    return [_span(flat)] if is_span and "name" in record else None


def _span(span: dict[str, Any]) -> Span:
    start = seconds(_one(span, "startTimeUnixNano", "start_time_unix_nano", "start_time"))
    start = start or seconds(_one(span, "startTime", "timestamp"))
    end = seconds(_one(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
    if start and not end and isinstance(span.get("duration"), int | float):
        end = start + span["duration"] / 1e6
    status = mapping(span.get("status")) or span
    failed = label(status, "code", "status_code").upper().endswith(("2", "ERROR"))
    parent = label(span, "parentSpanId", "parent_span_id", "parent_id", "parentId")
    scope = mapping(_one(span, "scope", "instrumentationScope", "instrumentation_scope"))
    dropped = ("droppedAttributesCount", "dropped_attributes_count", "droppedEventsCount")
    return Span(
        trace=_id(label(span, "traceId", "trace_id", "context.trace_id")),
        id=_id(label(span, *_SPAN_IDS, "id")) or str(id(span)),
        parent=_id(parent or label(mapping(span.get("parentSpanContext")), "spanId")),
        name=label(span, "name"),
        start=start,
        end=end,
        error=Raised("", label(status, "message", "description", "status_message"))
        if failed
        else None,
        attributes=_attributes(span.get("attributes")),
        events=[
            (label(event, "name", "event_name"), _attributes(event.get("attributes")))
            for event in _one(span, "events", "span_events") or []
        ],
        producer=label(scope, "name"),
        has_dropped=any(int(span.get(name) or 0) for name in dropped),
    )


def _logged(entry: dict[str, Any]) -> Span:
    """Some instrumentations send a span's messages as log records."""
    fields = _attributes(entry.get("attributes")) | {"body": _value(entry.get("body"))}
    name = label(entry, "eventName") or label(fields, "event.name")
    trace, span = _id(label(entry, "traceId")), _id(label(entry, "spanId"))
    return Span(trace=trace, id=span, events=[(name, fields)])


def _one(span: dict[str, Any], *names: str) -> Any:
    return first(span, *names, default=None)


def _id(text: str) -> str:
    if _BASE64_ID.fullmatch(text):
        return base64.b64decode(text.replace("-", "+").replace("_", "/")).hex()
    return text.lower().removeprefix("0x")


def _attributes(fields: Any) -> dict[str, Any]:
    if isinstance(fields, list):
        return {str(field["key"]): _value(field.get("value")) for field in fields}
    return mapping(fields)


def _value(tagged: Any) -> Any:
    if not isinstance(tagged, dict):
        return tagged
    for tag, value in tagged.items():
        if value is None:
            continue
        if tag.startswith("array"):
            return [_value(item) for item in value.get("values") or []]
        if tag.startswith("kvlist"):
            return _attributes(value.get("values") or [])
        return int(value) if tag.startswith("int") else value
    return None
