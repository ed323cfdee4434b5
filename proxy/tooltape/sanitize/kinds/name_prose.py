"""Finds people's names in free text."""

import re
from collections.abc import Iterator

from tooltape.sanitize.kinds.kind import Span, spans_of
from tooltape.sanitize.kinds.name import Name
from tooltape.sanitize.place import Place

# Dana Roe <dana@shop.test>, where a header's value or an address list's item starts.
_BEFORE_AN_ADDRESS = re.compile(
    r"(?:^|(?<=[\n\"])|(?<=[:,] ))(?P<value>[A-Z][a-z'-]{1,20}(?: [A-Z][A-Za-z'-]{1,20}){1,2})"
    r'"? <[^\s<>@]{1,64}@'
)


def find_names(place: Place, text: str) -> Iterator[Span]:
    """Each word that gets a stand-in."""
    for start, end in spans_of(_BEFORE_AN_ADDRESS, text) if "@" in text else ():
        yield from ((start + a, start + b) for a, b in Name().units(text[start:end]))
