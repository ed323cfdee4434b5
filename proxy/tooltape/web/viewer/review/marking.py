"""Finds what the sanitizer left in a text: the stand-ins of a cassette's pairs, and its own words.

    /users?mail=Kim41%40example.net&key=REDACTED    email at 12, secret at 36

A stand-in is looked up by its first word, so the time does not grow with their number.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tooltape.production.erasure.terms import INSIDE_WORD, WORD
from tooltape.sanitize.formats.escapes import ANY_STYLE, Unescaped
from tooltape.sanitize.kinds.secret import CURSOR, TOKEN_PREFIX
from tooltape.sanitize.pairs import Pair
from tooltape.wire.fields import PLACEHOLDER

_OWN_WORDS = re.compile(rf"{PLACEHOLDER}|{TOKEN_PREFIX}[0-9a-f]{{20}}")
_SHOWN_AS = {"credential": "secret", "cookie": "token"}
_WRITTEN_BARE = frozenset({"phone", "card", "iban", "national_id"})
_MOST_ESCAPINGS = 3


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def _key_of(text: str) -> str:
    """A form writes a blank as a plus."""
    return text.lower().replace("+", " ")


def unescapings(text: str) -> list[Unescaped]:
    """Each undoes the escapes that the one before it left."""
    layers: list[Unescaped] = []
    while len(layers) < _MOST_ESCAPINGS and ANY_STYLE.search(text):
        layers.append(Unescaped(text, ANY_STYLE))
        text = layers[-1].text
    return layers


class Marker:
    """Knows some values by kind, and finds them in any case or escaping."""

    def __init__(self, kinds_by_value: Iterable[tuple[str, str]]) -> None:
        self._kinds: dict[str, str] = {}
        self._windows: dict[str, set[tuple[int, int]]] = {}
        for value, kind in kinds_by_value:
            if word := WORD.search(value):
                self._kinds.setdefault(_key_of(value), kind)
                self._windows.setdefault(word[0].lower(), set()).add((word.start(), len(value)))

    def spans(self, text: str) -> list[Span]:
        found, layers = list(self._plain(text)), unescapings(text)
        for depth, layer in enumerate(layers):
            for span in self._plain(layer.text):
                start, end = span.start, span.end
                for outer in layers[depth::-1]:
                    start, end = outer.raw_offset(start), outer.raw_offset(end)
                found.append(Span(start, end, span.kind))
        return apart(found)

    def _plain(self, text: str) -> Iterator[Span]:
        for word in WORD.finditer(text) if self._windows else ():
            for offset, size in self._windows.get(word[0].lower(), ()):
                start, end = word.start() - offset, word.start() - offset + size
                kind = start >= 0 and end <= len(text) and self._kinds.get(_key_of(text[start:end]))
                if kind and not INSIDE_WORD.match(text, end):
                    yield Span(start, end, kind)


class StandInMarker(Marker):
    """Finds all that was replaced in a cassette with these pairs."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        known = []
        for pair in pairs:
            # A cursor is its own stand-in, and a tiny number would mark its innocent equals.
            is_tiny = len(pair.stand_in) < 3 and pair.stand_in.isdigit()
            if pair.kind == CURSOR.name or is_tiny or pair.stand_in == PLACEHOLDER:
                continue
            known.append((pair.stand_in, _SHOWN_AS.get(pair.kind, pair.kind)))
            if pair.kind in _WRITTEN_BARE:
                known.append(("".join(WORD.findall(pair.stand_in)), pair.kind))
        super().__init__(known)
        self.kinds = {"secret", "token", *self._kinds.values()}

    def _plain(self, text: str) -> Iterator[Span]:
        yield from super()._plain(text)
        for own in _OWN_WORDS.finditer(text):
            yield Span(*own.span(), "secret" if own[0] == PLACEHOLDER else "token")


def apart(spans: Iterable[Span]) -> list[Span]:
    """In order. Of those that overlap, the first and longest stays."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept
