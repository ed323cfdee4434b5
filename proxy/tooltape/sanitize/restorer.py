from collections.abc import Iterator
from itertools import islice
from typing import Any

from tooltape.sanitize.derived.renewals import Renewals
from tooltape.sanitize.derived.renewing_walker import RenewingWalker
from tooltape.sanitize.known_values import Edit, apply_edits
from tooltape.sanitize.pairs import WORD, is_whole
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.walker import M


class Windows:
    """The offsets and sizes of the stand-ins that have each first word."""

    def __init__(self) -> None:
        self.by_word: dict[str, set[tuple[int, int]]] = {}
        self._count = 0

    def catch_up(self, originals: dict[str, str]) -> None:
        """With a table that only grows, so that an answer costs no more late in a run."""
        for stand_in in islice(reversed(originals), len(originals) - self._count):
            if word := WORD.search(stand_in):
                self.by_word.setdefault(word[0], set()).add((word.start(), len(stand_in)))
        self._count = len(originals)


class Restorer(RenewingWalker):
    """Puts the originals that the agent sent back into its answers."""

    edits_ranges = False

    def __init__(
        self,
        originals: dict[str, str],
        renewals: Renewals | None = None,
        windows: Windows | None = None,
    ) -> None:
        super().__init__(Rules(), renewals or Renewals())
        self._is_reading = False
        self._originals = originals
        self._windows = windows or Windows()
        self._windows.catch_up(originals)

    def message(self, message: M, place: Place = NOWHERE) -> M:
        read = super().message
        if self._is_reading:  # a part, which is read again with its whole
            return read(message, place)
        self._is_reading = True
        try:
            self._renewals.stayed(message.body)
            return self.settled(lambda: read(message, place))
        finally:
            self._is_reading = False

    def value(self, place: Place, text: str) -> str:
        if (edited := super().value(place, text)) == text:  # as when it held a credential
            self._renewals.stayed(text)
        return edited

    def fields(self, place: Place, fields: dict[str, Any]) -> dict[str, Any]:
        return self.with_true_lengths(fields, super().fields(place, fields))

    def prose(self, place: Place, text: str) -> str:
        return apply_edits(text, [*self.renewed(place, text), *self._edits(text)])

    def _edits(self, text: str) -> Iterator[Edit]:
        for word in WORD.finditer(text):
            for offset, size in self._windows.by_word.get(word[0], ()):
                start = word.start() - offset
                end = start + size
                if is_whole(text, start, end) and text[start:end] in self._originals:
                    yield start, end, self._originals.__getitem__
