"""Spans: steps that the agent reports itself, such as a retrieval, a guardrail or an approval."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from tooltape.trace.step import SpanType, Step

PATH = "/_tooltape/spans"
PARENT_HEADER = "x-tooltape-span"
"""On a call, the index of the span that contains it."""


class _Span(Struct, forbid_unknown_fields=True):
    name: str
    type: SpanType = "span"
    arguments: dict[str, Any] = {}
    result: Any = None
    error: str | None = None
    duration_ms: float = 0.0
    parent: int | UnsetType = UNSET


def span_step(report: Any, index: int, started_at: str) -> Step:
    """Raises msgspec.ValidationError."""
    span = msgspec.convert(report, _Span)
    return Step(
        index=index,
        type=span.type,
        tool=span.name,
        arguments=span.arguments,
        result=span.result,
        error=span.error,
        started_at=started_at,
        duration_ms=span.duration_ms,
        effect="read",
        source="agent",
        parent=span.parent,
    )
