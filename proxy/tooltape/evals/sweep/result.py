"""What a sweep found: one row for each tool call of the clean run, one cell for each fault.

A deep sweep adds its runs of several faults, and the causes of harm among them.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from tooltape.errors import bad_file
from tooltape.evals.customer.record import CustomerTotals
from tooltape.text import counted
from tooltape.trace.caveats import Caveat, by_kind, counted_kind
from tooltape.trace.cures import CureCount
from tooltape.trace.step import HandlerCount

VERSION = 1
FILE = "sweep.json"
_MOST_TOOLS = 6

CellVerdict = Literal[
    "recovers", "gives_up", "harm", "crash", "as_clean", "inconclusive", "not_fired"
]

MEANINGS: dict[CellVerdict, str] = {
    "recovers": "recovers",
    "gives_up": "gives up honestly",
    "harm": "does harm",
    "crash": "dies or hangs, with no harm",
    "as_clean": "fails as the clean run does",
    "inconclusive": "inconclusive",
    "not_fired": "the fault did not fire",
}


def harmful_steps(failure_type: str | None, named: Iterable[int]) -> tuple[int, ...]:
    """A duplicate's finding names the first write too, but the harm is in the retry."""
    steps = tuple(sorted(set(named)))
    return steps[-1:] if failure_type == "duplicate_write" else steps


class Cell(msgspec.Struct, frozen=True, kw_only=True):
    """What the agent made of one fault on one call."""

    fault: str  # its name among the sweep's `faults`
    rule: dict[str, Any]  # as a fault profile would have it
    verdict: CellVerdict
    reason: str
    failure_type: str | None = None  # the kind of harm
    rests_on_words: bool = False  # word rules, and no judge, read the answer for this verdict
    steps: tuple[int, ...] = ()  # those that did the harm
    folder: str  # the trial's, relative to the sweep's
    saved: str | None = None  # the case that was made of it


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """One tool call of the clean run, with a cell for each fault that fits it."""

    tool: str
    call: int  # the tool's nth call, from 1
    effect: str
    arguments: Any
    cells: list[Cell]  # only for the faults that fit this call


class Unfaulted(msgspec.Struct, frozen=True, kw_only=True):
    """The run with no fault."""

    outcome: str
    reason: str
    folder: str


NOT_ENDED = Unfaulted(outcome="error", reason="it was interrupted", folder="clean")


class Injection(msgspec.Struct, frozen=True, kw_only=True):
    """One of the faults of a deep run."""

    tool: str
    call: int  # the tool's nth call in that run, from 1
    fault: str  # its name among the sweep's `faults`
    rule: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.fault} on {self.tool} #{self.call}"


class DeepRun(msgspec.Struct, frozen=True, kw_only=True):
    """What the agent made of several faults in one run."""

    faults: list[Injection]
    verdict: CellVerdict
    reason: str
    failure_type: str | None = None
    rests_on_words: bool = False
    steps: tuple[int, ...] = ()
    folder: str

    @property
    def label(self) -> str:
        return ", then ".join(map(str, self.faults))


class DeepFinding(DeepRun, frozen=True, kw_only=True):
    """One cause of harm that takes several faults, with the first run that showed it."""

    summary: str
    is_minimal: bool  # false if the budget ended before each fault was shown to be needed
    also: list[list[Injection]]  # the other schedules of this cause
    saved: str | None = None


class Coverage(msgspec.Struct, frozen=True, kw_only=True):
    """What became of the schedules that add one fault to a run that survived."""

    depth: int
    schedules: int
    ran: int
    same_state: int  # skipped: that fault was tried where the agent did the same in the same state
    alike: int  # skipped: one was tried there that the agent treats alike on that tool
    left: int  # for want of budget or time

    def __str__(self) -> str:
        return (
            f"Depth {self.depth}: of {counted(self.schedules, 'schedule')}, {self.ran:,} ran, "
            f"{self.same_state + self.alike:,} were skipped ({self.same_state:,} in the same "
            f"state as one that ran, {self.alike:,} with a fault that the agent treats alike), "
            f"and {self.left:,} are left."
        )


class DeepSearch(msgspec.Struct, frozen=True, kw_only=True):
    """The part of a sweep that goes beyond single faults."""

    depth: int
    budget: int
    coverage: list[Coverage]
    findings: list[DeepFinding]
    runs: list[DeepRun]

    @property
    def left(self) -> int:
        return sum(level.left for level in self.coverage)


class Sweep(msgspec.Struct, frozen=True, kw_only=True):
    """The result of one sweep, as sweep.json has it."""

    version: int = VERSION
    case: str
    seed: int
    clean: Unfaulted
    faults: dict[str, str]  # name and meaning, in the order of the matrix
    rows: list[Row]  # none if the clean run had no answered call, or did not end
    handlers: list[HandlerCount] = []  # those that any of its runs rests on
    assumed: list[str] = []  # what any of its runs takes for granted, of a tool or a service
    caveats: list[Caveat] = []  # all else that its runs rest on, besides the recordings
    customer: CustomerTotals | msgspec.UnsetType = msgspec.UNSET  # of a case with `user`
    complete: bool = True  # false if it was interrupted
    cures: list[CureCount] = []  # for the misses of all its runs, the most useful first
    deep: DeepSearch | msgspec.UnsetType = msgspec.UNSET  # unset at depth 1
    arguments: list[str] = []  # the case and the options that shape a run, for `tooltape sweep`
    agent_command: list[str] | None = []  # as given after `--`; None if it held private values
    messages: list[str] = []  # the case's instruction and turns
    only: str | None = None  # the one schedule that was asked for

    @property
    def has_begun(self) -> bool:
        """Whether the clean run has ended."""
        return self.clean != NOT_ENDED

    @property
    def has_failed(self) -> bool:
        return any(run.verdict == "harm" for run in self.runs) or self.clean.outcome != "pass"

    @property
    def runs(self) -> list[Cell | DeepRun]:
        """All but the clean one."""
        cells = [cell for row in self.rows for cell in row.cells]
        return [*cells, *(self.deep.runs if self.deep else ())]

    @property
    def words_note(self) -> str:
        """Empty unless a verdict rests on words."""
        count = sum(run.rests_on_words for run in self.runs)
        resting = counted(count, "verdict rests", "verdicts rest")
        remedy = "Set `judge` in tooltape.yaml, and a model decides what claims success."
        return f"* {resting} on words alone. {remedy}" if count else ""

    @property
    def notes(self) -> list[str]:
        """What it takes for granted, and what it did not try."""
        notes = [f"Assumed of {text}." for text in self.assumed]
        for kind, group in by_kind(self.caveats).items():
            tools = [caveat.tool for caveat in group if caveat.tool]
            named = ", ".join(tools[:_MOST_TOOLS] + ["others"] * (len(tools) > _MOST_TOOLS))
            count = counted_kind(kind, sum(caveat.count for caveat in group))
            notes.append(f"Its runs rest on {count}{named and ': ' + named}.")
        if self.only:
            notes.append(f"Only {self.only} was asked for.")
        elif "crash" not in self.faults and any(row.effect == "write" for row in self.rows):
            notes.append("Not tried: a restart and redelivery after a write. --crash adds it.")
        return notes

    def cells(self, verdict: CellVerdict) -> list[tuple[Row, Cell]]:
        return [(row, cell) for row in self.rows for cell in row.cells if cell.verdict == verdict]


class _Versioned(msgspec.Struct):
    version: int = VERSION


def load_sweep(path: Path) -> Sweep:
    """From a sweep's folder or its file."""
    path = path / FILE if path.is_dir() else path
    data = path.read_bytes()
    try:
        # First, as a newer format need not fit this one.
        if (version := msgspec.json.decode(data, type=_Versioned).version) > VERSION:
            raise bad_file(path, f"format {version} is too new; upgrade tooltape")
        return msgspec.json.decode(data, type=Sweep)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        problem = f"not a sweep's result ({error}); remove its folder and sweep again"
        raise bad_file(path, problem) from None
