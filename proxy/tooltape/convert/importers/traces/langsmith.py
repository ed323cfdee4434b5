"""LangSmith's runs, as a tree or as a list."""

from typing import Any

from tooltape.convert.importers.traces.spans import Raised, Span, SpanKind, seconds
from tooltape.convert.importers.traces.values import ABSENT, decode, first, label

_KINDS: dict[str, SpanKind] = {"tool": "tool", "llm": "model", "chat_model": "model"}


def read(record: dict[str, Any], above: Span | None = None) -> list[Span] | None:
    if "run_type" not in record and "dotted_order" not in record:
        return None
    own_id = label(record, "id", "run_id") or str(id(record))
    root = label(record, "dotted_order").partition(".")[0].partition("Z")[2]
    parent = label(record, "parent_run_id")
    span = Span(
        trace=above.trace if above else label(record, "trace_id") or root,
        id=own_id,
        parent=above.id if above else parent,
        name=label(record, "name"),
        start=seconds(record.get("start_time")),
        end=seconds(record.get("end_time")),
        kind=_KINDS.get(label(record, "run_type").lower(), "other"),
        input=first(record, "inputs"),
        output=_output(record.get("outputs")),
        error=Raised("", label(record, "error")) if record.get("error") else None,
    )
    if span.input == {} and record.get("outputs") == {}:  # as when both are hidden
        span.input = ABSENT
    if record.get("child_runs") and not span.trace:
        span.trace = own_id
    children = [read(child, span) or [] for child in record.get("child_runs") or []]
    return [span, *(child for family in children for child in family)]


def _output(outputs: Any) -> Any:
    """What is no object stands under `output`."""
    match decode(outputs):
        case {"output": result, **others} if not others:
            return result
    return outputs or ABSENT
