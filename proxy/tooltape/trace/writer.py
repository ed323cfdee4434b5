"""Writes traces."""

import heapq
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from tooltape import jsonlines, storage
from tooltape.errors import bad_file, writing
from tooltape.jsonlines.folding import Folder
from tooltape.jsonlines.repeats import SIGN, marked_folded
from tooltape.jsonlines.unfolding import BrokenRepeatError, Folded, whole
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.final_scrubber import FinalScrubber
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.place import NOWHERE
from tooltape.trace.layout import LAYOUT
from tooltape.trace.reader import step_decoder
from tooltape.trace.repeats import Duplicates
from tooltape.trace.step import HEADER_FIELDS, RunInfo, RunSummary, Step, traffic_fields
from tooltape.wire import jsontext

KEPT_MISSES = 10
_LEDGER_IN_MEMORY_BYTES = 2**20
_OFFSET_BITS = 48
_QUOTE_TRAFFIC = frozenset({"tool", "miss", "model", "varying"})


class _Heading(msgspec.Struct):
    """As much of a step as it takes to place its line."""

    index: int
    type: str
    effect: str


class _Entry(msgspec.Struct):
    """A LedgerEntry whose arguments are as the step's line has them, repeats and all."""

    index: int
    tool: str
    arguments: msgspec.Raw
    committed: bool | None


_entry_decoder = msgspec.json.Decoder(_Entry)
_heading_decoder = msgspec.json.Decoder(_Heading)


class TraceWriter:
    """Writes a trace as its steps end, and puts it in order when the run does.

    With no path it only counts. Steps are not kept in memory, but for the first misses.
    """

    def __init__(self, path: Path | None, run: RunInfo) -> None:
        self.summary = RunSummary()
        self.misses: list[Step] = []
        self.duplicates = Duplicates()
        self.assumed: dict[str, Step] = {}
        """For some tools, the first step that rests on an assumption."""
        self.path, self._run = path, run
        self._file = _open(path) if path else None
        self._error: OSError | None = None
        self._latest_index = -1
        self._is_in_order = True
        self._folder = Folder(LAYOUT)
        self._has_lookalike = False
        """Whether some step's own data could pass for a repeat."""
        self._write(run)

    def add(self, clean: Clean[Step]) -> None:
        step = clean.value
        self.summary.count(step)
        self.duplicates.add(step)
        if step.source == "miss" and len(self.misses) < KEPT_MISSES:
            self.misses.append(step)
        if step.assumed and len(self.assumed) < KEPT_MISSES:
            self.assumed.setdefault(step.tool, step)
        self._is_in_order &= step.index > self._latest_index
        self._latest_index = step.index
        self._write(step)

    def _write(self, record: RunInfo | Step | RunSummary) -> None:
        if self._file and not self._error:
            line = jsontext.encoder.encode(record) + b"\n"
            self._has_lookalike |= SIGN in line
            try:
                self._file.write(self._folder.fold(line))
                self._file.flush()
            except OSError as error:  # the agent still gets its answers
                self._error = error

    def close(self, scrubber: FinalScrubber | None, exit_code: int | None) -> None:
        """Write the summary. Values that the run revealed late go from its earlier steps."""
        self.summary.exit_code = exit_code
        late = scrubber if scrubber and scrubber.has_learned else None
        self.misses = [_scrubbed(step, late) for step in self.misses]
        self.assumed = {tool: _scrubbed(step, late) for tool, step in self.assumed.items()}
        if not (self._file and self.path):
            return
        try:
            if scrubber:  # so that `scan` can tell them from real values without the cassettes
                lines = jsonlines.numbered_lines(self.path) if self.path.is_file() else ()
                texts = (line.decode(errors="replace") for _, line in lines)
                self.summary.stand_ins = scrubber.stand_ins_for(texts) or msgspec.UNSET
            needs_rewrite = late or self.summary.writes.attempted or not self._is_in_order
            if needs_rewrite and self.path.is_file() and not self._error:
                self._rewrite(self.path.resolve(), late)
            else:
                self._write(self.summary)
        except OSError as error:
            self._error = error
        except (msgspec.DecodeError, BrokenRepeatError):
            problem = "something else wrote to it during the run; give the trace a file of its own"
            raise bad_file(self.path, problem) from None
        finally:
            with suppress(OSError):
                self._file.close()
        if self._error:
            problem = f"the trace is incomplete: {self._error.strerror}; make room and run again"
            raise bad_file(self.path, problem)

    def _rewrite(self, path: Path, scrubber: KnownValueReplacer | None) -> None:
        encode = jsontext.encoder.encode
        folder = Folder(LAYOUT) if scrubber or not self._is_in_order else None
        summary = encode(self.summary)
        may_fold_ledger, repeats = not (self._has_lookalike or SIGN in summary), 0
        with (
            storage.replacing(path) as file,
            tempfile.SpooledTemporaryFile(_LEDGER_IN_MEMORY_BYTES, dir=str(path.parent)) as ledger,
        ):
            file.write(encode(self._run) + b"\n")
            for heading, line in _lines_in_order(path, is_sorted=self._is_in_order):
                new = _scrubbed_line(whole(line), scrubber) if folder else line
                file.write(stored := folder.fold(new) if folder else line)
                if heading.effect == "write" and heading.type == "tool_call":
                    entry = encode(_entry_decoder.decode(stored if may_fold_ledger else whole(new)))
                    repeats += entry.count(b"{" + SIGN + b":") if may_fold_ledger else 0
                    ledger.write(b"," + entry)
            # A declared state may have a key of that name too, but it comes earlier.
            head, key, tail = summary.rpartition(b'"ledger":[')
            file.write(head + key)
            ledger.seek(1)  # past the first comma
            shutil.copyfileobj(ledger, file)
            file.write(marked_folded(tail + b"\n", repeats))


def _open(path: Path) -> IO[bytes]:
    """Only an earlier trace is overwritten: a slip here could cost a cassette, or the agent."""
    with writing(path):
        if path.is_file() and path.stat().st_size:
            kind = jsonlines.first_record(path).get("type")
            if kind != "run":
                found = "a cassette" if kind == "cassette" else "not a trace but another file"
                problem = f"this is {found}, which the trace would destroy; choose another path"
                raise bad_file(path, problem)
        return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")


def _lines_in_order(path: Path, *, is_sorted: bool) -> Iterator[tuple[_Heading, bytes]]:
    """All that is held in memory is the conversations, and a number for each overtaken step."""

    def scan(overtaken: bool) -> Iterator[tuple[_Heading, bytes, int]]:
        lines = jsonlines.numbered_lines(path)
        latest, offset = -1, len(next(lines, (0, b""))[1])
        for _, line in lines:
            heading = _heading_decoder.decode(line)
            if (heading.index < latest) == overtaken:
                yield heading, line, offset
            latest, offset = max(latest, heading.index), offset + len(line)

    def latecomers() -> Iterator[tuple[_Heading, bytes]]:
        places, folded = [], {}
        for heading, line, offset in () if is_sorted else scan(overtaken=True):
            places.append(heading.index << _OFFSET_BITS | offset)
            if isinstance(line, Folded):  # it could not be read again by itself
                folded[offset] = line
        with path.open("rb") as file:
            for place in sorted(places):
                again = folded.get(file.seek(place % 2**_OFFSET_BITS)) or file.readline()
                yield _heading_decoder.decode(again), again

    punctual = ((heading, line) for heading, line, _ in scan(overtaken=False))
    return heapq.merge(punctual, latecomers(), key=lambda pair: pair[0].index)


def _scrubbed(step: Step, scrubber: KnownValueReplacer | None) -> Step:
    if scrubber is None:
        return step
    return step_decoder.decode(_scrubbed_line(jsontext.encoder.encode(step), scrubber))


def _scrubbed_line(line: bytes, scrubber: KnownValueReplacer | None) -> bytes:
    if scrubber is None:
        return line
    fields = jsontext.parse(line)
    for name in [*traffic_fields(fields), *fields.keys() & _QUOTE_TRAFFIC]:
        fields[name] = scrubber.json(NOWHERE, fields[name])
    for name in fields.keys() & HEADER_FIELDS:
        fields[name] = dict(scrubber.headers(tuple(fields[name].items())))
    return jsontext.encoder.encode(fields) + b"\n"
