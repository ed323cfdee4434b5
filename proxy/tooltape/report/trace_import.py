"""The closing summary of an import of traces."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tooltape.report.case_command import new_case_command
from tooltape.report.record_summary import describe_counts
from tooltape.text import counted, printable
from tooltape.transports.trace_import import TraceImport


def describe_traces(result: TraceImport) -> Iterator[str]:
    for trace in result.saved:
        parts = f"{counted(trace.calls, 'tool call')} and {counted(trace.turns, 'message')}"
        yield f"imported {parts} from a {result.format} into {trace.path}"
        yield from describe_counts(replace(trace.tally, endings=Counter()))  # the gaps name those
        yield from (f"  {gap} ({number:,})" for gap, number in trace.gaps.items())
        if not trace.has_instruction:
            yield "  the trace left out the user's instruction; write it into the case"
    if result.without_calls:
        yield f"{counted(result.without_calls, 'trace')} skipped: no tool calls"
    yield "a trace does not say which tools write; the next command lists what to declare"
    yield f"next: {new_case_command(result.saved[0].path)}"


def traces_as_json(result: TraceImport) -> dict[str, Any]:
    """The keys of any other import, and each cassette under `cassettes`."""
    tallies = [trace.tally for trace in result.saved]
    cassettes = [
        {
            "cassette": printable(str(trace.path)),
            "calls": trace.calls,
            "messages": trace.turns,
            "has_instruction": trace.has_instruction,
            "gaps": trace.gaps,
        }
        for trace in result.saved
    ]
    return {
        "format": result.format,
        "cassette": cassettes[0]["cassette"],
        "exchanges": sum(tally.endings.total() for tally in tallies),
        "replaced": sum((tally.replaced for tally in tallies), Counter[str]()),
        "uninspected": sum(tally.uninspected for tally in tallies),
        "skipped": +Counter({"no tool calls": result.without_calls}),
        "dropped": sum((tally.dropped for tally in tallies), Counter[str]()),
        "mixes_keys": False,
        "cassettes": cassettes,
    }
