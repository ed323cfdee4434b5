"""What became of things that recur, for as long as the journal says that it still holds."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from typing import Any

from tooltape.sanitize.journal import Effect, Journal, Reading

_MOST_BYTES, _ENTRY_BYTES, _QUESTION_BYTES = 2**23, 400, 40
_MOST_BEGINNINGS = 16

Table = dict[Any, Reading]


class Memo:
    """Readings by their context, and then by what was read. When it is full, it starts anew."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._tables: dict[Hashable, Table] = {}
        self._beginnings: dict[Hashable, Beginning] = {}
        self._bytes = 0

    def table(self, context: Hashable) -> Table:
        if (table := self._tables.get(context)) is None:
            self._grow(_ENTRY_BYTES)
            table = self._tables[context] = {}
        return table

    def read(
        self, table: Table, key: Hashable, size: int, edit: Callable[..., Any], *arguments: Any
    ) -> Reading:
        """`edit(*arguments)`, unless that was done before. `size` is about that of the key."""
        journal, reading = self._journal, table.get(key)
        if reading and (reading.time == journal.time or journal.holds(reading)):
            if reading.effects or journal.is_reading:
                journal.repeat(reading.asked, reading.effects)
            return reading
        reading = journal.read(edit, *arguments)
        if journal.holds(reading):  # not if it taught a value, as its start was then read too soon
            table[key] = reading
            self._grow(_ENTRY_BYTES + 3 * size + _QUESTION_BYTES * len(reading.asked))
        return reading

    def beginning(self, context: Hashable, size: int) -> "Beginning":
        """For a list of that size. Those of other places make room, the least recent first."""
        others = self._beginnings
        beginning = others.pop(context, None) or Beginning(self._journal)
        while others and (
            len(others) >= _MOST_BEGINNINGS
            or size + sum(len(each.text) for each in others.values()) > _MOST_BYTES
        ):
            del others[next(iter(others))]
        others[context] = beginning
        return beginning

    def _grow(self, size: int) -> None:
        self._bytes += size
        if self._bytes > _MOST_BYTES:
            for table in self._tables.values():  # a walker may be holding one
                table.clear()
            self._tables, self._bytes = {}, 0


class Beginning:
    """The first records of the list that last stood at one place, such as a model's messages.

    A list that starts with the same text takes their results at one go, not record by record.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal, self._time = journal, journal.time
        self.text = b""
        self._results: list[Any] = []
        self._ends = [(0, 0)]
        """After each number of records: the length of their text, and how many effects they had."""
        self._effects: list[Effect] = []
        self._first_asked: dict[str, int] = {}
        """The first record that asked each question. In that order."""

    def shared_with(self, text: bytes) -> list[Any]:
        """The results that hold for a list with this JSON. It is the list at hand from now on."""
        changes, old = self._journal.changes_since(self._time), memoryview(self.text)
        count = 0 if changes is None else len(self._results)
        count = min([count, *(self._first_asked.get(each, count) for each in changes or ())])

        def differs(records: int) -> bool:
            return not text.startswith(old[: self._ends[records][0]])

        if differs(count):
            count = bisect_left(range(count), True, key=differs) - 1
        del self._results[count:], self._ends[count + 1 :], self._effects[self._ends[-1][1] :]
        while self._first_asked and next(reversed(self._first_asked.values())) >= count:
            self._first_asked.popitem()
        self.text, self._time = text, self._journal.time
        self._journal.repeat(self._first_asked, self._effects)
        return list(self._results)

    def extend(self, text: bytes, index: int, size: int, reading: Reading) -> None:
        """With the record at that index of the list, if it is the next one and holds."""
        if text is self.text and index == len(self._results) and self._journal.holds(reading):
            self._results.append(reading.result)
            self._effects += reading.effects
            self._ends.append((self._ends[-1][0] + 1 + size, len(self._effects)))
            for question in reading.asked:
                self._first_asked.setdefault(question, index)
