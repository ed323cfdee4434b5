"""Spans: steps that the agent reports itself, such as a retrieval, a guardrail or an approval."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from tooltape.trace.step import SpanType, Step

PATH = "/_tooltape/spans"
PARENT_HEADER = "x-tooltape-span"
"""On a call, the index of the span that contains it."""
_MOST_DIGITS = 18


class _Span(Struct, forbid_unknown_fields=True):
    name: str
    type: SpanType = "span"
    arguments: dict[str, Any] = {}
    result: Any = None
    error: str | None = None
    duration_ms: float = 0.0
    parent: int | UnsetType = UNSET


def parent_in(header: str) -> int | UnsetType:
    first = header.partition(", ")[0]
    return int(first) if first.isdecimal() and len(first) <= _MOST_DIGITS else UNSET


def span_step(report: Any, index: int, started_at: str) -> Step:
    """Raises msgspec.ValidationError."""
    span = msgspec.convert(report, _Span)
    fields = asdict(span)
    fields["tool"] = fields.pop("name")
    return Step(index=index, started_at=started_at, effect="read", source="agent", **fields)
