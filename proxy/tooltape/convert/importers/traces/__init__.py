"""Reads the traces of observability tools, and chat messages, as conversations with tool calls.

file -> spans -> what each span shows -> one timeline -> exchanges
        otlp, jaeger, langfuse,   attributes,     timeline        stored
        langsmith, chat           messages
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from tooltape.convert.importers.source import Source
from tooltape.convert.importers.traces import chat, jaeger, langfuse, langsmith, otlp
from tooltape.convert.importers.traces.spans import Span, UnreadableTimeError
from tooltape.convert.importers.traces.stored import ImportedTrace, store
from tooltape.convert.importers.traces.timeline import timeline_of
from tooltape.errors import bad_file

# Each gives None for a record in another format.
FORMATS: dict[str, Callable[[dict[str, Any]], list[Span] | None]] = {
    "Jaeger export": jaeger.read,
    "Langfuse export": langfuse.read,
    "LangSmith export": langsmith.read,
    "trace of OpenTelemetry": otlp.read,
    "chat log": chat.read,
}
_HOLDERS = (
    *("data", "result", "trace", "traces", "runs", "spans", "observations", "simulations"),
    *("batch", "post", "patch"),
)


def read_traces(source: Source) -> tuple[str, list[ImportedTrace]] | None:
    """The name of the format and the file's traces, or None if it holds none."""
    records = source.records
    name, traces = "", defaultdict[str, dict[str, Span]](dict)
    try:
        for name, spans in _find(records):  # noqa: B007
            for span in spans:
                traces[span.trace].setdefault(span.id, span).absorb(span)
        found = [store(trace, timeline_of(list(of.values()))) for trace, of in traces.items()]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        problem = f"this {name or 'trace'} has a field of the wrong kind; export it again"
        raise bad_file(source.path, problem) from error
    except UnreadableTimeError:
        problem = "it has a time that is neither a number nor ISO 8601, such as 2025-06-15T14:30Z"
        raise bad_file(source.path, f"{problem}; export it again") from None
    except RecursionError:
        raise bad_file(source.path, "it is nested too deeply to be a trace") from None
    return (name, found) if name else None


def _find(value: Any) -> Iterator[tuple[str, list[Span]]]:
    if isinstance(value, list):
        if chat.is_conversation(value):
            yield from _find({"messages": value})
        else:
            for item in value:
                yield from _find(item)
    elif isinstance(value, dict):
        for name, read in FORMATS.items():
            if (spans := read(value)) is not None:
                yield name, spans
                return
        for holder in _HOLDERS:
            yield from _find(value.get(holder))
