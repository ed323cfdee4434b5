"""A trace as Jaeger's UI and its query API give it."""

from typing import Any

from tooltape.convert.importers.traces.spans import Raised, Span
from tooltape.convert.importers.traces.values import label


def read(record: dict[str, Any]) -> list[Span] | None:
    """Of one span, which `data` and `spans` hold."""
    if "spanID" not in record or "operationName" not in record:
        return None
    tags = _fields(record.get("tags"))
    logs = [_fields(log.get("fields")) for log in record.get("logs") or []]
    parents = [label(reference, "spanID") for reference in record.get("references") or []]
    start = float(record.get("startTime") or 0) / 1e6 or None
    duration = record.get("duration")
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    span = Span(
        trace=label(record, "traceID"),
        id=label(record, "spanID"),
        parent=parents[0] if parents else label(record, "parentSpanID"),
        name=label(record, "operationName"),
        start=start,
        end=start + float(duration) / 1e6 if start and duration is not None else None,
        error=Raised("", label(tags, "otel.status_description")) if failed else None,
        attributes=tags,
        events=[(label(log, "event", "message"), log) for log in logs],
        producer=label(tags, "otel.scope.name", "otel.library.name"),
        has_dropped=bool(label(tags, "otel.dropped_attributes_count", "otel.dropped_events_count")),
    )
    return [span]


def _fields(pairs: Any) -> dict[str, Any]:
    return {str(pair["key"]): pair.get("value") for pair in pairs or []}
