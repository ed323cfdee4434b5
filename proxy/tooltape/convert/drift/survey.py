"""Gathers the changes by tool, with the cassettes that each outdates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tooltape.convert.drift.newer import NewerCassette
from tooltape.convert.drift.references import Reference
from tooltape.convert.drift.samples import Sample, samples_by_tool, successes
from tooltape.convert.drift.shapes import ApiChange
from tooltape.convert.recorded_calls import RecordedCalls

VERSION = 1


@dataclass
class Survey:
    """All the drift that was found, and the tools that it covers."""

    changes: dict[str, dict[ApiChange, set[str]]] = field(default_factory=dict)
    """For each tool, the cassettes that a change outdates."""
    compared: set[str] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)

    @property
    def outdated(self) -> list[str]:
        return sorted({n for tool in self.changes.values() for ns in tool.values() for n in ns})

    @property
    def not_compared(self) -> list[str]:
        return sorted(self.seen - self.compared)

    def as_json(self) -> dict[str, Any]:
        changes = [
            {"tool": tool, **change._asdict(), "cassettes": sorted(cassettes)}
            for tool, found in sorted(self.changes.items())
            for change, cassettes in sorted(found.items())
        ]
        tools = {"compared": sorted(self.compared), "not_compared": self.not_compared}
        return {"version": VERSION, "changes": changes, "outdated": self.outdated, **tools}


def survey(cassettes: Iterable[RecordedCalls], references: Sequence[Reference]) -> Survey:
    """Each cassette stands alone, lest a fresh one make an old one's fields look optional."""
    found = Survey()
    for recorded in cassettes:
        found.seen.update(call.name for call, _ in recorded.calls)
        for samples in filter(None, map(successes, samples_by_tool(recorded).values())):
            tool = samples[0].call.name
            if (changes := _compare(samples, recorded, references)) is not None:
                found.compared.add(tool)
                for change in changes:
                    found.changes.setdefault(tool, {}).setdefault(change, set()).add(recorded.name)
    return found


def _compare(
    samples: list[Sample], recorded: RecordedCalls, references: Sequence[Reference]
) -> list[ApiChange] | None:
    recordings: list[list[ApiChange]] = []
    published: list[list[ApiChange]] = []
    for reference in references:
        if (changes := reference.compare(samples, recorded)) is not None:
            (recordings if isinstance(reference, NewerCassette) else published).append(changes)
    # An API may be described in several files, and a tool needs to be in only one.
    having = [changes for changes in published if all(c.kind != "gone" for c in changes)]
    verdicts = recordings + (having or published)
    return [change for changes in verdicts for change in changes] if verdicts else None
