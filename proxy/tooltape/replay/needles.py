"""Which of a run's many texts an answer may hold, in time that does not grow with their number.

Each is filed under a short piece of itself, and an answer is cut into all its pieces of that size.
"""

from collections.abc import Callable

_FEW = 64
"""Looking for each of so many is quicker than cutting an answer up."""


class Needles:
    """Texts to look for. One that is shorter than a piece may be anywhere."""

    def __init__(self, piece_size: int) -> None:
        self._size = piece_size
        self._all: dict[str, None] = {}
        self._by_piece: dict[str, list[str]] = {}

    def add(self, text: str, *, by_its_start: bool = False) -> None:
        """Many texts begin alike, so by default it goes under its least crowded piece."""
        if text in self._all:
            return
        self._all[text] = None
        starts = [0] if by_its_start else range(len(text) - self._size + 1)
        pieces = (text[start : start + self._size] for start in starts)
        piece = min(pieces, key=lambda each: len(self._by_piece.get(each, ())), default="")
        self._by_piece.setdefault(piece if len(piece) == self._size else "", []).append(text)

    def maybe_in(self, haystack: Callable[[], str]) -> list[str]:
        """All that it holds, and some that it does not."""
        if len(self._all) <= _FEW:
            return list(self._all)
        text, size = haystack(), self._size
        pieces = (text[start : start + size] for start in range(len(text)))
        found = {"", *filter(self._by_piece.__contains__, pieces)}
        return [needle for piece in sorted(found) for needle in self._by_piece.get(piece, ())]
