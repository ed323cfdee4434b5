"""Writes a trace as its steps end, and puts it in order when the run does."""

import heapq
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from tooltape import jsonlines, storage
from tooltape.errors import bad_file, unwritable
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.hindsight import Hindsight
from tooltape.sanitize.place import NOWHERE
from tooltape.sanitize.recaller import Recaller
from tooltape.trace.reader import step_decoder
from tooltape.trace.step import LedgerEntry, RunInfo, Step, Summary
from tooltape.wire import jsontext

KEPT_MISSES = 10
_FROM_TRAFFIC = frozenset(
    {"tool", "arguments", "result", "url", "miss", "model", "messages", "requested_tools"}
)


class TraceWriter:
    """With no path it only counts. Steps are not kept in memory, but for the first misses."""

    def __init__(self, path: Path | None, run: RunInfo) -> None:
        self.summary = Summary()
        self.misses: list[Step] = []
        self.path = path
        self._run = run
        self._file = _open(path) if path else None
        self._error: OSError | None = None
        self._latest_index = -1
        self._is_in_order = True
        self._write(run)

    def add(self, clean: Clean[Step]) -> None:
        step = clean.value
        self.summary.count(step)
        if step.source == "miss" and len(self.misses) < KEPT_MISSES:
            self.misses.append(step)
        self._is_in_order &= step.index > self._latest_index
        self._latest_index = step.index
        self._write(step)

    def _write(self, record: RunInfo | Step | Summary) -> None:
        if self._file and not self._error:
            try:
                self._file.write(jsontext.encoder.encode(record) + b"\n")
                self._file.flush()
            except OSError as error:  # the agent still gets its answers
                self._error = error

    def close(self, hindsight: Hindsight | None, exit_code: int | None) -> None:
        """Write the summary. Values that the run revealed late go from its earlier steps."""
        self.summary.exit_code = exit_code
        scrubber = hindsight if hindsight and hindsight.has_learned else None
        self.misses = [_scrubbed(step, scrubber) for step in self.misses]
        if not (self._file and self.path):
            return
        try:
            if hindsight:  # so that `scan` can tell them from real values without the cassettes
                lines = jsonlines.numbered_lines(self.path) if self.path.is_file() else ()
                texts = (line.decode(errors="replace") for _, line in lines)
                self.summary.stand_ins = hindsight.stand_ins_for(texts) or msgspec.UNSET
            needs_rewrite = scrubber or self.summary.writes.attempted or not self._is_in_order
            if needs_rewrite and self.path.is_file() and not self._error:
                self._rewrite(self.path.resolve(), scrubber)
            else:
                self._write(self.summary)
        except OSError as error:
            self._error = error
        except msgspec.DecodeError:
            problem = "something else wrote to it during the run; give the trace a file of its own"
            raise bad_file(self.path, None, problem) from None
        finally:
            with suppress(OSError):
                self._file.close()
        if self._error:
            problem = f"the trace is incomplete: {self._error.strerror}; make room and run again"
            raise bad_file(self.path, None, problem)

    def _rewrite(self, path: Path, hindsight: Recaller | None) -> None:
        with storage.replacing(path) as file:
            file.write(jsontext.encoder.encode(self._run) + b"\n")
            for step in _steps_in_order(path):
                clean = _scrubbed(step, hindsight)
                file.write(jsontext.encoder.encode(clean) + b"\n")
                if clean.is_ledger_write:
                    self.summary.ledger.append(LedgerEntry.of(clean))
            file.write(jsontext.encoder.encode(self.summary) + b"\n")


def _open(path: Path) -> IO[bytes]:
    """Only an earlier trace is overwritten: a slip here could cost a cassette, or the agent."""
    try:
        if path.is_file() and path.stat().st_size:
            kind = jsonlines.first_record(path).get("type")
            if kind != "run":
                found = "a cassette" if kind == "cassette" else "not a trace but another file"
                problem = f"this is {found}, which the trace would destroy; choose another path"
                raise bad_file(path, None, problem)
        path.parent.mkdir(parents=True, exist_ok=True)
        return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")
    except OSError as error:
        raise unwritable(path, error) from None


def _steps_in_order(path: Path) -> Iterator[Step]:
    """Only the steps that a later one overtook are held in memory."""

    def steps(overtaken: bool) -> Iterator[Step]:
        latest = -1
        lines = jsonlines.numbered_lines(path)
        next(lines, None)
        for _, line in lines:
            step = step_decoder.decode(line)
            if (step.index < latest) == overtaken:
                yield step
            latest = max(latest, step.index)

    def index(step: Step) -> int:
        return step.index

    return heapq.merge(steps(overtaken=False), sorted(steps(overtaken=True), key=index), key=index)


def _scrubbed(step: Step, hindsight: Recaller | None) -> Step:
    if hindsight is None:
        return step
    fields = jsontext.parse(jsontext.dump(step))
    for name in fields.keys() & _FROM_TRAFFIC:
        fields[name] = hindsight.json(NOWHERE, fields[name])
    return step_decoder.decode(jsontext.dump(fields))
