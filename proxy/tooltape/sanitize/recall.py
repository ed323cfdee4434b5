"""Finds known originals in a text by their keyed hashes.

Each has a lead, which is a short hash of one of its words, and a window around that word. Where a
word with that lead stands, its windows are cut out and looked up. `StandIns` allows a lead only so
many, and most have one. A crowded lead, as of passwords that each begin the next, costs more:

    known   1-1-1-   1-1-1-1-   1-1-1-1-1-   ...
    text    1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-1-

So its windows are looked up once for each different surrounding, and of the values that start at
one place only the longest is told, as it would win over the others.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from tooltape.sanitize.kinds import KINDS
from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.pairs import WORD, Pair, is_whole

Hit = tuple[int, int, Pair]
Window = tuple[int, int]
Known = Callable[[str], Pair | None]

_CROWD = 8
_MOST_CHARACTERS_KEPT = 2**22


def recall(
    text: str, leads: dict[str, str], tables: Sequence[Mapping[str, set[Window]]], known: Known
) -> Iterator[Hit]:
    """`leads` has those of the text's words, and `tables` have the windows of each."""
    by_lead: dict[str, set[Window]] = {}
    for table in tables:
        for lead in set(filter(table.__contains__, leads.values())):
            by_lead[lead] = by_lead[lead] | table[lead] if lead in by_lead else table[lead]
    crowds = {lead: _Crowd(each, known) for lead, each in by_lead.items() if len(each) > _CROWD}
    for word in WORD.finditer(text):
        if (lead := leads[word[0]]) in crowds:
            yield from crowds[lead].around(text, word.start())
        elif lead in by_lead:
            for offset, size in by_lead[lead]:
                start = word.start() - offset
                end = start + size
                if is_whole(text, start, end) and (pair := known(text[start:end])):
                    yield start, end, pair


class _Crowd:
    """The many windows of one lead."""

    def __init__(self, windows: set[Window], known: Known) -> None:
        self._windows, self._known = sorted(windows, reverse=True), known
        # One character more on each side tells whether a window cuts a word.
        self._before = self._windows[0][0] + 1
        self._after = max(size - offset for offset, size in windows) + 1
        self._seen: dict[tuple[int, str], list[Hit]] = {}

    def around(self, text: str, at: int) -> list[Hit]:
        first = max(at - self._before, 0)
        surrounding = at - first, text[first : at + self._after]
        if (hits := self._seen.get(surrounding)) is None:
            if len(self._seen) * (self._before + self._after) > _MOST_CHARACTERS_KEPT:
                self._seen.clear()
            hits = self._seen[surrounding] = list(self._look_up(*surrounding))
        return [(first + start, first + end, pair) for start, end, pair in hits]

    def _look_up(self, at: int, text: str) -> Iterator[Hit]:
        taken = None
        for offset, size in self._windows:
            start = at - offset
            end = start + size
            if is_whole(text, start, end) and (pair := self._known(text[start:end])):
                if not _always_recurs(pair.kind):
                    yield start, end, pair
                elif start != taken:
                    taken = start
                    yield start, end, pair


def _always_recurs(name: str) -> bool:
    """Unlike a name, which may need another beside it."""
    return type(KINDS.get(name) or Kind()).recurs_alone is Kind.recurs_alone
