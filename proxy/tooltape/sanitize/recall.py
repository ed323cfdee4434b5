"""Finds known originals in a text by their keyed hashes.

Each has a lead, which is a short hash of one of its words, and a window around that word. Where a
word with that lead stands, its windows are cut out and looked up. `StandIns` allows a lead only so
many, and most have one. A crowded lead, as of passwords that each begin the next, needs more care:

    known   1-1-1-   1-1-1-1-   1-1-1-1-1-   ...
    text    1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-

Its windows are tried once for each different surrounding, and by a quick test before the full one.
Of the values that start at one place only the longest is told, as it would win over the others.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Protocol

from tooltape.sanitize.kinds import KINDS
from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.pairs import WORD, Pair, is_whole

Hit = tuple[int, int, Pair]
Window = tuple[int, int]
Sieve = Callable[[list[str]], Iterator[bool]]
"""For each text in lower case, False if it is surely not known."""

_CROWD = 8
_MOST_CHARACTERS_KEPT = 2**22
_MAY_NEED_COMPANY = frozenset(
    name for name, kind in KINDS.items() if type(kind).recurs_alone is not Kind.recurs_alone
)


class Knowledge(Protocol):
    """What the search needs of a run's `StandIns`."""

    def known(self, value: str) -> Pair | None: ...

    def has_kind(self, name: str) -> bool: ...

    def sieve(self, lead: str) -> Sieve: ...


def recall(
    text: str, leads: dict[str, str], tables: Sequence[Mapping[str, set[Window]]], run: Knowledge
) -> Iterator[Hit]:
    """`leads` has those of the text's words, and `tables` have the windows of each."""
    by_lead: dict[str, set[Window]] = {}
    for table in tables:
        for lead in set(filter(table.__contains__, leads.values())):
            by_lead[lead] = by_lead[lead] | table[lead] if lead in by_lead else table[lead]
    crowds = {lead: _Crowd(lead, each, run) for lead, each in by_lead.items() if len(each) > _CROWD}
    for word in WORD.finditer(text):
        if (lead := leads[word[0]]) in crowds:
            yield from crowds[lead].around(text, word.start())
        elif lead in by_lead:
            for offset, size in by_lead[lead]:
                start = word.start() - offset
                end = start + size
                if is_whole(text, start, end) and (pair := run.known(text[start:end])):
                    yield start, end, pair


class _Crowd:
    """The many windows of one lead."""

    def __init__(self, lead: str, windows: set[Window], run: Knowledge) -> None:
        self._windows = sorted(windows, reverse=True)
        self._known, self._sieve = run.known, run.sieve(lead)
        self._needs_all = any(map(run.has_kind, _MAY_NEED_COMPANY))
        # One character more on each side tells whether a window cuts a word.
        self._before = self._windows[0][0] + 1
        self._after = max(size - offset for offset, size in windows) + 1
        self._spans = self._spans_at(self._before)
        self._seen: dict[tuple[int, str], list[Hit]] = {}

    def around(self, text: str, at: int) -> list[Hit]:
        first = max(at - self._before, 0)
        surrounding = at - first, text[first : at + self._after]
        if (hits := self._seen.get(surrounding)) is None:
            if len(self._seen) * (self._before + self._after) > _MOST_CHARACTERS_KEPT:
                self._seen.clear()
            hits = self._seen[surrounding] = list(self._look_up(*surrounding))
        return [(first + start, first + end, pair) for start, end, pair in hits]

    def _spans_at(self, at: int) -> list[slice]:
        return [slice(at - a, at - a + size) for a, size in self._windows if a <= at]

    def _look_up(self, at: int, text: str) -> Iterator[Hit]:
        spans = self._spans if at == self._before else self._spans_at(at)
        if text.isascii():
            pieces = list(map(text.lower().__getitem__, spans))
        else:  # where a letter's lower case may be longer, or depend on the next
            pieces = [text[span].lower() for span in spans]
        taken = None
        for span in compress(spans, self._sieve(pieces)):
            start, end = span.start, span.stop
            if start == taken and not self._needs_all:
                continue
            if is_whole(text, start, end) and (pair := self._known(text[span])):
                if pair.kind in _MAY_NEED_COMPANY:
                    yield start, end, pair
                elif start != taken:
                    taken = start
                    yield start, end, pair
