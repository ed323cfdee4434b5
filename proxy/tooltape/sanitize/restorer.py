from collections.abc import Iterator, Mapping

from tooltape.sanitize.known_values import Edit, apply_edits
from tooltape.sanitize.pairs import WORD, is_whole
from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.walker import Walker


class Restorer(Walker):
    """Puts the originals that the agent sent back into its answers."""

    def __init__(self, originals: Mapping[str, str]) -> None:
        super().__init__(Rules())
        self._originals = originals
        self._windows: dict[str, set[tuple[int, int]]] = {}
        """The offsets and sizes of the stand-ins that have each first word."""
        for stand_in in originals:
            if word := WORD.search(stand_in):
                self._windows.setdefault(word[0], set()).add((word.start(), len(stand_in)))

    def prose(self, place: Place, text: str) -> str:
        return apply_edits(text, self._edits(text))

    def _edits(self, text: str) -> Iterator[Edit]:
        for word in WORD.finditer(text):
            for offset, size in self._windows.get(word[0], ()):
                start = word.start() - offset
                end = start + size
                if is_whole(text, start, end) and text[start:end] in self._originals:
                    yield start, end, self._originals.__getitem__
