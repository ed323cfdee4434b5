"""What a sweep found: one row for each tool call of the clean run, one cell for each fault."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from tooltape.errors import bad_file
from tooltape.text import counted
from tooltape.trace.cures import CureCount
from tooltape.trace.step import HandlerCount

VERSION = 1
FILE = "sweep.json"

CellVerdict = Literal[
    "recovers", "gives_up", "harm", "crash", "as_clean", "inconclusive", "not_fired"
]

MEANINGS: dict[CellVerdict, str] = {
    "recovers": "recovers",
    "gives_up": "gives up honestly",
    "harm": "does harm",
    "crash": "crashes or hangs, with no harm",
    "as_clean": "fails as the clean run does",
    "inconclusive": "inconclusive",
    "not_fired": "the fault did not fire",
}


class Cell(msgspec.Struct, frozen=True, kw_only=True):
    """What the agent made of one fault on one call."""

    fault: str  # its name among the sweep's `faults`
    rule: dict[str, Any]  # as a fault profile would have it
    verdict: CellVerdict
    reason: str
    failure_type: str | None = None  # the kind of harm
    rests_on_words: bool = False  # word rules, and no judge, read the answer for this verdict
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


class Sweep(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION
    case: str
    seed: int
    clean: Unfaulted
    faults: dict[str, str]  # name and meaning, in the order of the matrix
    rows: list[Row]  # none if the clean run had no answered call, or did not end
    handlers: list[HandlerCount] = []  # those that any of its runs rests on
    complete: bool = True  # false if it was interrupted
    cures: list[CureCount] = []  # for the misses of all its runs, the most useful first

    @property
    def has_failed(self) -> bool:
        return bool(self.cells("harm")) or self.clean.outcome != "pass"

    @property
    def words_note(self) -> str:
        """Empty unless a verdict rests on words."""
        count = sum(cell.rests_on_words for row in self.rows for cell in row.cells)
        resting = counted(count, "verdict rests", "verdicts rest")
        remedy = "Set `judge` in tooltape.yaml, and a model decides what claims success."
        return f"* {resting} on words alone. {remedy}" if count else ""

    def cells(self, verdict: CellVerdict) -> list[tuple[Row, Cell]]:
        return [(row, cell) for row in self.rows for cell in row.cells if cell.verdict == verdict]


def load_sweep(path: Path) -> Sweep:
    """From a sweep's folder or its file."""
    path = path / FILE if path.is_dir() else path
    try:
        sweep = msgspec.json.decode(path.read_bytes(), type=Sweep)
    except msgspec.DecodeError as error:
        raise bad_file(path, f"not a sweep's result ({error}); sweep again") from None
    if sweep.version > VERSION:
        raise bad_file(path, f"format {sweep.version} is too new; upgrade tooltape")
    return sweep
