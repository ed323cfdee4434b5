"""Puts the originals that the agent sent back into its answers."""

import re
from collections.abc import Mapping

from tooltape.sanitize.pairs import CJK
from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.walker import Walker

_LETTER = rf"[^\W{CJK}]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"


class Restorer(Walker):
    def __init__(self, originals: Mapping[str, str]) -> None:
        super().__init__(Rules())
        self._originals = originals

    def prose(self, place: Place, text: str) -> str:
        present = sorted((s for s in self._originals if s in text), key=len, reverse=True)
        if not present:
            return text
        pattern = f"{_EDGE}(?:{'|'.join(map(re.escape, present))}){_EDGE}"
        return re.sub(pattern, lambda stand_in: self._originals[stand_in[0]], text)
