"""Opens traces."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tooltape import jsonlines
from tooltape.errors import bad_file
from tooltape.jsonlines.unfolding import BrokenRepeatError, whole
from tooltape.trace.step import VERSION, LedgerEntry, RunInfo, RunSummary, Step
from tooltape.wire.jsontext import Number


class _Typed(msgspec.Struct):
    type: str


type_decoder = msgspec.json.Decoder(_Typed)
step_decoder = msgspec.json.Decoder(Step, float_hook=Number)
_DECODERS: dict[str, msgspec.json.Decoder[RunInfo] | msgspec.json.Decoder[RunSummary]] = {
    "run": msgspec.json.Decoder(RunInfo),
    "summary": msgspec.json.Decoder(RunSummary, float_hook=Number),
}


@dataclass
class Trace:
    """All that happened in one replay."""

    run: RunInfo
    steps: list[Step]
    summary: RunSummary
    is_finished: bool = True

    @property
    def ledger(self) -> list[LedgerEntry]:
        """Every attempted write."""
        return [LedgerEntry.of(step) for step in self.steps if step.is_ledger_write]


def is_trace(path: Path) -> bool:
    return path.is_file() and jsonlines.first_record(path).get("type") == "run"


def _records(path: Path) -> Iterator[RunInfo | Step | RunSummary]:
    for position, (number, line) in enumerate(jsonlines.numbered_lines(path)):
        try:
            kind = type_decoder.decode(line).type
            if position and kind == "run":
                raise bad_file(path, "a second trace starts here; give each its own file", number)
            yield _DECODERS.get(kind, step_decoder).decode(whole(line))
        except BrokenRepeatError as error:
            raise bad_file(path, f"{error}; run the replay again", number) from None
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise bad_file(path, f"corrupt line ({error}); run the replay again", number) from None


def read_trace(path: str | os.PathLike[str]) -> Trace:
    """A trace whose replay was killed has no summary line; one is counted from its steps."""
    path = Path(path)
    header = jsonlines.first_record(path)
    if header.get("type") != "run":
        raise bad_file(path, "not a trace; give a file that 'tooltape replay --trace' wrote", 1)
    jsonlines.check_version(path, header, VERSION)
    run, *rest = _records(path)
    assert isinstance(run, RunInfo)
    steps = sorted((record for record in rest if isinstance(record, Step)), key=lambda s: s.index)
    if rest and isinstance(rest[-1], RunSummary):
        return Trace(run, steps, rest[-1])
    summary = RunSummary()
    for step in steps:
        summary.count(step)
    summary.ledger = [LedgerEntry.of(step) for step in steps if step.is_ledger_write]
    return Trace(run, steps, summary, is_finished=False)
