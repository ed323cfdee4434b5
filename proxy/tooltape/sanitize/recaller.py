"""Replaces the values that a run already knows, wherever they stand again."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from tooltape.sanitize.place import Place
from tooltape.sanitize.stand_ins import StandIns
from tooltape.sanitize.walker import Walker
from tooltape.wire.message import Exchange

Edit = tuple[int, int, Callable[[str], str]]
"""A span of a text, and what makes its replacement."""


class Recaller(Walker):
    def __init__(self, rules: Mapping[str, str], stand_ins: StandIns) -> None:
        super().__init__(rules)
        self._stand_ins = stand_ins

    def exchange(self, exchange: Exchange) -> Exchange:
        return replace(
            exchange,
            request=self.request(exchange.request),
            response=exchange.response and self.message(exchange.response),
        )

    def value(self, place: Place, text: str) -> str:
        return text if place.rule == "keep" else super().value(place, text)

    def prose(self, place: Place, text: str) -> str:
        return apply_edits(text, self.edits(place, text))

    def edits(self, place: Place, text: str) -> Iterator[Edit]:
        for start, end, pair in self._stand_ins.recall(text):
            yield start, end, partial(self._stand_ins.use, pair)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Of two edits that overlap, the earlier wins, then the longer."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            pieces += [text[done:start], replacement(text[start:end])]
            done = end
    return "".join([*pieces, text[done:]]) if pieces else text
