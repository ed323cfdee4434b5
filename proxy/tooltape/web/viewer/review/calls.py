"""The calls on one page of a cassette, ready to be drawn."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from tooltape.cassette.reader import Cassette
from tooltape.errors import TooltapeError
from tooltape.production.recorded_steps import recorded_steps
from tooltape.replay.index import Index
from tooltape.tools.catalog import Catalog
from tooltape.trace.step import Step
from tooltape.web.viewer.review.contents import Contents, contents_of
from tooltape.web.viewer.review.marking import Marker, Span, apart
from tooltape.web.viewer.review.tape import Finding, Line, Tape
from tooltape.wire.message import Exchange

_MOST_LINES_READ_WHOLE, _MOST_BYTES_READ_WHOLE = 300, 2_000_000


class Piece(NamedTuple):
    """Of a text. Its role is `replaced`, `leak`, `found` or none."""

    text: str
    role: str = ""
    kind: str = ""


@dataclass
class Call:
    """One exchange, with all that its row shows."""

    exchange: Exchange
    step: Step
    repeats: int | None
    """The order of the write whose idempotency key it sends again."""
    contents: Contents
    replaced: Counter[str]
    findings: list[Finding]
    stand_ins: Marker
    bar: tuple[float, float] | None = None
    """Its start and width on the page's time axis, in percent."""

    def pieces(self, text: str, sought: str = "") -> list[Piece]:
        """A search's hit may overlap a mark, so it is drawn in a layer of its own."""
        leaks = Marker((each.value, each.kind) for each in self.findings).spans(text)
        hits = re.finditer(re.escape(sought), text, re.IGNORECASE) if sought else ()
        found = bytearray(len(text))
        for hit in hits:
            found[hit.start() : hit.end()] = b"\1" * len(hit[0])
        pieces, end, leaked = [], 0, set(leaks)
        for span in [*apart([*leaks, *self.stand_ins.spans(text)]), Span(len(text), len(text), "")]:
            for run in re.finditer(b"\0+|\1+", found[end : span.start]):
                plain = text[end + run.start() : end + run.end()]
                pieces.append(Piece(plain, "found" if run[0][0] else ""))
            role = "leak" if span in leaked else "replaced"
            role += " found" if any(found[span.start : span.end]) else ""
            pieces.append(Piece(text[span.start : span.end], role, span.kind))
            end = span.end
        return pieces[:-1]


def is_short(tape: Tape) -> bool:
    return len(tape.lines) <= _MOST_LINES_READ_WHOLE and tape.size <= _MOST_BYTES_READ_WHOLE


@lru_cache(maxsize=4)
def _index(tape: Tape, catalog: Catalog) -> Index:
    """Only the whole cassette shows whether the API honours keys, and what its tools do."""
    if is_short(tape):
        with suppress(TooltapeError, OSError, ValueError, RecursionError):
            return Index([Cassette(tape.path)], catalog)
    return Index([], catalog)


def _milliseconds(started_at: str | None) -> float | None:
    try:
        return datetime.fromisoformat(started_at or "").timestamp() * 1000
    except (ValueError, OverflowError):
        return None


def lay_out(calls: Sequence[Call]) -> float:
    """Gives the calls their bars, and the length of the axis in milliseconds."""
    starts = ((call, _milliseconds(call.exchange.started_at)) for call in calls)
    timed = [(call, at, max(call.exchange.duration_ms, 0)) for call, at in starts if at is not None]
    first = min((at for _, at, _ in timed), default=0)
    length = max((at + took - first for _, at, took in timed), default=0)
    for call, at, took in timed if length else ():
        call.bar = min((at - first) / length * 100, 99), max(took / length * 100, 1)
    return length


def calls_of(tape: Tape, shown: Sequence[Line], catalog: Catalog) -> list[Call]:
    decoded = ((line, tape.exchange(line)) for line in (tape.lines if is_short(tape) else shown))
    read = [(line, exchange) for line, exchange in decoded if exchange]
    steps = recorded_steps([exchange for _, exchange in read], _index(tape, catalog))
    wanted = {line.number for line in shown}
    return [
        Call(
            exchange,
            step,
            read[step.duplicate_of][0].order if isinstance(step.duplicate_of, int) else None,
            contents_of(exchange),
            tape.tally(line).replaced,
            tape.findings(line, exchange),
            tape.marker,
        )
        for (line, exchange), step in zip(read, steps, strict=True)
        if line.number in wanted
    ]
