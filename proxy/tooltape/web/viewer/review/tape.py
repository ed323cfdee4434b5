"""A cassette that is opened by page: its lines are listed once, and decoded when asked for."""

from collections import Counter
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from tooltape import jsonlines
from tooltape.cassette.format import decode_exchange
from tooltape.cassette.reader import Cassette
from tooltape.errors import TooltapeError
from tooltape.jsonlines.unfolding import whole_size
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.sanitize import unread
from tooltape.sanitize.formats import graphql
from tooltape.sanitize.pairs import Pair, Pairs
from tooltape.sanitize.scan.file_scan import Leak
from tooltape.sanitize.scan.inspector import Inspector
from tooltape.sanitize.scan.scanner import UNFINISHED, Scanner
from tooltape.web.viewer.file_versions import Version, version_of
from tooltape.web.viewer.review.contents import contents_of
from tooltape.web.viewer.review.marking import StandInMarker
from tooltape.web.viewer.review.scan_rules import ScanRules
from tooltape.wire.message import Exchange

_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)


class _Brief(msgspec.Struct):
    order: int
    widened: bool = False
    stand_ins: list[Pair] = []


class Line(NamedTuple):
    """Sorts as the page shows it: the run's own calls by arrival, and then the widened."""

    widened: bool
    order: int
    number: int
    content: bytes


class Tally(NamedTuple):
    """Of one line: its stand-ins by kind, and what the sanitizer could not read by reason."""

    replaced: Counter[str]
    uninspected: Counter[str]


class Finding(NamedTuple):
    """What `scan` would report."""

    field: str
    kind: str
    value: str


class Tape:
    """A cassette under review. A damaged line costs only itself and those that repeat it."""

    def __init__(self, path: Path, rules: ScanRules) -> None:
        self._settings = rules.settings
        self.path, self.is_partial = path, path.name.endswith(PARTIAL_SUFFIX)
        self.lines: list[Line] = []
        self.problems: dict[int, str] = {}
        """By line. Damage within an exchange is added when that is first decoded."""
        self._pairs: list[Pair] = []
        self._tallies: dict[int, Tally] = {}
        self._findings: dict[int, list[Finding]] = {}
        try:
            self._pairs += Cassette(path).header.stand_ins
        except TooltapeError as error:
            self.problems[1] = str(error)
        decoder, numbered = msgspec.json.Decoder(_Brief), jsonlines.numbered_lines(path)
        next(numbered, None)
        for number, content in numbered:
            try:
                brief = decoder.decode(content)
            except _UNREADABLE as error:
                self._note(number, content, error)
                continue
            self.lines.append(Line(brief.widened, brief.order, number, content))
            self._pairs += brief.stand_ins
        self.lines.sort()
        self.size = sum(whole_size(line.content) for line in self.lines)
        self.search = lru_cache(maxsize=8)(self._search)
        self.marker = StandInMarker(self._pairs)

    def _note(self, number: int, content: bytes, error: Exception) -> None:
        state = "damaged" if content.endswith(b"\n") else "cut short"
        self.problems[number] = f"Line {number} is {state} ({error}), and was not reviewed."

    def exchange(self, line: Line) -> Exchange | None:
        try:
            return decode_exchange(line.content)[0]
        except _UNREADABLE as error:
            self._note(line.number, line.content, error)
            return None

    def tally(self, line: Line) -> Tally:
        if line.number not in self._tallies:
            tally = Tally(Counter(), Counter())
            if exchange := self.exchange(line):
                contents = contents_of(exchange)
                for text in contents.parts.values():
                    tally.replaced.update(span.kind for span in self.marker.spans(text))
                tally.uninspected.update(contents.uninspected)
            self._tallies[line.number] = tally
        return self._tallies[line.number]

    def _search(self, sought: str) -> frozenset[int]:
        """The numbers of the lines that hold a text."""
        decoded = ((line.number, self.exchange(line)) for line in self.lines)
        return frozenset(n for n, each in decoded if each and contents_of(each).holds(sought))

    @cached_property
    def _accepted(self) -> Pairs:
        return Pairs(self._pairs)

    @cached_property
    def leaks(self) -> list[Leak]:
        """All that `scan` reports, which also reads what is no part of a call."""
        found = Scanner([self.path], self._settings, self.path.parent, Cassette).findings()
        return [leak for leak in found if leak.kind not in (UNFINISHED, *unread.WORDING)]

    def findings(self, line: Line, exchange: Exchange) -> list[Finding]:
        if line.number not in self._findings:
            found: list[Finding] = []
            inspector = Inspector(
                self._settings, self._accepted, lambda *told: found.append(Finding(*told))
            )
            try:
                inspector.request(exchange.request)
                if exchange.response:
                    inspector.message(exchange.response, graphql.answer_to(exchange.request))
            except (RecursionError, ValueError):
                found.append(Finding("", "too deep", ""))
            leaks = (each for each in found if each.kind not in unread.WORDING)
            self._findings[line.number] = list(dict.fromkeys(leaks))
        return self._findings[line.number]


@lru_cache(maxsize=4)
def _opened(path: Path, rules: ScanRules, _version: Version) -> Tape:
    return Tape(path, rules)


def open_tape(path: Path, rules: ScanRules) -> Tape:
    return _opened(path, rules, version_of(path))
