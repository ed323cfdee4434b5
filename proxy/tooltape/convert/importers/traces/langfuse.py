"""Langfuse's traces and observations: downloaded, from its API, or from a batch export."""

import re
from typing import Any

from tooltape.convert.importers.traces.spans import Raised, Span, SpanKind, seconds
from tooltape.convert.importers.traces.values import first, label, mapping

_KINDS: dict[str, SpanKind] = {"TOOL": "tool", "GENERATION": "model"}
_OTHER_TYPES = {"SPAN", "EVENT", "AGENT", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING"}
_OTHER_TYPES |= {"GUARDRAIL"}
_INGESTED = re.compile(
    r"(trace|span|generation|event|observation|tool|agent|chain)-(create|update)"
)
_OF_TRACES = {"projectId", "project_id", "htmlPath", "bookmarked"}
_TRACE_IDS = ("traceId", "trace_id")


def read(record: dict[str, Any]) -> list[Span] | None:
    if _is_observation(record):
        return [_span(record, "")]
    if event := _INGESTED.fullmatch(label(record, "type")):
        body = mapping(record.get("body"))
        if event[1] != "trace":
            return [_span({"type": event[1], **body}, "")]
        record = {"timestamp": record.get("timestamp"), "observations": [], **body}
    trace = mapping(record.get("trace")) or record
    observations = first(record, "observations", default=trace.get("observations"))
    if observations is None and "timestamp" in trace and not _OF_TRACES.isdisjoint(trace):
        observations = []  # a batch export has them in rows of their own
    if not isinstance(observations, list) or not label(trace, "id"):
        return None
    whole = Span(
        trace=label(trace, "id"),
        id="",
        start=seconds(trace.get("timestamp")),
        input=first(trace, "input"),
        output=first(trace, "output"),
    )
    # A list of traces names their observations by id alone.
    return [whole, *(_span(one, whole.trace) for one in observations if isinstance(one, dict))]


def _is_observation(record: dict[str, Any]) -> bool:
    is_typed = label(record, "type").upper() in {*_KINDS, *_OTHER_TYPES}
    return is_typed and "id" in record and ("startTime" in record or "start_time" in record)


def _span(observation: dict[str, Any], trace: str) -> Span:
    metadata, kind = mapping(observation.get("metadata")), label(observation, "type").upper()
    start = seconds(first(observation, "startTime", "start_time", default=None))
    end = seconds(first(observation, "endTime", "end_time", default=None))
    error = Raised("", label(observation, "statusMessage", "status_message"))
    return Span(
        trace=trace or label(observation, *_TRACE_IDS),
        id=label(observation, "id") or str(id(observation)),
        parent=label(observation, "parentObservationId", "parent_observation_id"),
        name=label(observation, "name"),
        start=start,
        end=start if kind == "EVENT" else end,
        kind=_KINDS.get(kind, "other"),
        input=first(observation, "input"),
        output=first(observation, "output"),
        error=error if observation.get("level") == "ERROR" else None,
        attributes=mapping(metadata.get("attributes")),
        producer=label(mapping(metadata.get("scope")), "name"),
    )
