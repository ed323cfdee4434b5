"""The paths of `ignore`, `match` and `loose`, which are written as a miss prints them.

items[0].note    in the first item
items[*].note    in each item, and so is `items.note`
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from tooltape.wire import jsontext, xmltext

FieldPath = tuple[str | int, ...]

_INDEX = re.compile(r"\[(?:\d+|\*)\]")
_PIECE = re.compile(rf"({_INDEX.pattern}|(?<!\])(?=\.)|(?<!\])\Z)")
# An XML element or a form field that comes only once is no list, and yet the first of its name.
_PIECES = {"[*]": r"(?:\[(?:\d+|\*)\])?", "[0]": r"(?:\[0\])?"}


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = _PIECE.split(pattern)
    steps = (_PIECES.get(piece) or re.escape(piece) or r"(?:\[\d+\])*" for piece in pieces[1::2])
    names = map(re.escape, pieces[::2])
    return re.compile("".join(a + b for a, b in zip(names, [*steps, ""], strict=True)))


def is_listed(path: FieldPath, patterns: Iterable[str]) -> bool:
    """Whether a pattern names this very field. An element's name also means its text."""
    spellings = [jsontext.dotted(path), jsontext.dotted(tuple(s for s in path if s != "#text"))]
    return any(_compiled(pattern).fullmatch(text) for pattern in patterns for text in spellings)


def is_found(pattern: str, fields: dict[str, Any]) -> bool:
    paths = {path[:end] for path, _ in jsontext.leaves(fields) for end in range(1, len(path) + 1)}
    return any(is_listed(path, [pattern]) for path in paths)


def without(fields: dict[str, Any], patterns: Sequence[str], gap: Any = None) -> dict[str, Any]:
    """`gap` stands for an item that is left out of a list, so that the others keep their places.

    A list does not end in None for a gap: an item that does not count may as well be absent.
    """
    if not patterns:
        return fields
    compiled = list(map(_compiled, patterns))
    bare = [_INDEX.sub("", pattern) for pattern in patterns]

    def is_named(path: str) -> bool:
        return any(pattern.fullmatch(path) for pattern in compiled)

    def prune(value: Any, path: str) -> Any:
        if not isinstance(value, dict | list):
            return value
        start = _INDEX.sub("", path[1:])
        if not any(pattern.startswith(start) for pattern in bare):
            return value
        if isinstance(value, list):
            places = [f"{path}[{index}]" for index in range(len(value))]
            while gap is None and places and is_named(places[-1][1:]):
                places.pop()
            pairs = zip(value, places, strict=False)
            return [gap if is_named(place[1:]) else prune(item, place) for item, place in pairs]
        kept = {
            name: prune(item, place)
            for name, item in value.items()
            if not is_named((place := f"{path}.{name}")[1:])
            # `items[0]` or `items[*]` takes items out of a list, and leaves the list.
            or (isinstance(item, list) and not is_named(f"{place[1:]}[{len(item)}]"))
        }
        if len(kept) == len(value):
            return kept
        # An XML element with nothing left but its text is that text, as if it had come so.
        return kept[xmltext.TEXT] if path and kept.keys() == {xmltext.TEXT} else _in_order(kept)

    pruned: dict[str, Any] = prune(fields, "")
    return pruned


def _in_order(element: dict[str, Any]) -> dict[str, Any]:
    """An XML element that has lost a child must not tell where it stood."""
    if isinstance(order := element.get(xmltext.ORDER), str):
        names = [name for name in order.split(",") if name in element]
        element[xmltext.ORDER] = ",".join(names)
        if len(set(names)) < 2:
            del element[xmltext.ORDER]
    return element
