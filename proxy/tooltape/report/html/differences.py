"""The fields in which two values differ, and the characters in which two texts do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from msgspec import UNSET

from tooltape.wire import jsontext

_TOKEN = re.compile(r"\w+|\W")
_MOST_TOKENS = 300
"""Matching takes quadratic time, so a longer middle is marked as one piece."""
_CONTEXT = 80


class Piece(NamedTuple):
    text: str
    is_marked: bool = False
    note: str = ""


@dataclass(frozen=True)
class Field:
    """A side that lacks it is unset."""

    name: str
    before: Any
    after: Any
    is_prose: bool = False
    """Its values are shown whole, and not as JSON."""

    def sides(self) -> list[list[Piece]]:
        values = self.before, self.after
        show = str if self.is_prose else jsontext.dump
        texts = ["" if value is UNSET else show(value) for value in values]
        is_text = all(isinstance(value, str) for value in values)
        sides = marked(*texts) if is_text else [[Piece(text, is_marked=True)] for text in texts]
        return [
            [Piece("", note="absent")]
            if value is UNSET
            else [part for piece in side for part in _told(piece, whole=self.is_prose)]
            for value, side in zip(values, sides, strict=True)
        ]


def is_same(before: Any, after: Any) -> bool:
    """Python takes true for 1, which JSON does not."""
    if before is after:
        return True
    return bool(before == after) and (
        isinstance(before, str)
        or jsontext.dump(before) == jsontext.dump(after)
        or jsontext.canonical(before) == jsontext.canonical(after)
    )


def differing(name: str, before: Any, after: Any) -> Iterator[Field]:
    stack = [(name, before, after)]
    while stack:
        name, old, new = stack.pop()
        if isinstance(old, dict) and isinstance(new, dict):
            keys = reversed(old | new)
            stack += ((f"{name}.{k}", old.get(k, UNSET), new.get(k, UNSET)) for k in keys)
        elif isinstance(old, list) and isinstance(new, list):
            items = enumerate(zip_longest(old, new, fillvalue=UNSET))
            stack += reversed([(f"{name}[{place}]", *pair) for place, pair in items])
        elif not is_same(old, new):
            yield Field(name, old, new)


def marked(old: str, new: str) -> list[list[Piece]]:
    """Both texts in pieces, with those marked that the other lacks."""
    head = _common_start(old, new)
    old, new = old[len(head) :], new[len(head) :]
    tail = _common_start(old[::-1], new[::-1])[::-1]
    middles = [text[: len(text) - len(tail)] for text in (old, new)]
    a, b = (_TOKEN.findall(text) for text in middles)
    left, right = [Piece(head)], [Piece(head)]
    matcher = SequenceMatcher(None, a, b) if max(len(a), len(b)) <= _MOST_TOKENS else None
    if matcher and matcher.ratio() > 0.5:  # texts with little in common share words by chance
        for tag, a_start, a_end, b_start, b_end in matcher.get_opcodes():
            left.append(Piece("".join(a[a_start:a_end]), tag != "equal"))
            right.append(Piece("".join(b[b_start:b_end]), tag != "equal"))
    else:
        left.append(Piece(middles[0], is_marked=True))
        right.append(Piece(middles[1], is_marked=True))
    return [[piece for piece in (*side, Piece(tail)) if piece.text] for side in (left, right)]


def _common_start(old: str, new: str) -> str:
    unequal = (place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return old[: next(unequal, len(new))]


def _told(piece: Piece, *, whole: bool) -> list[Piece]:
    """A letter can look like another, or like nothing, so a lone one gets its code point."""
    text = piece.text
    if piece.is_marked and len(text) <= 2 and (text.isspace() or not text.isascii()):
        return [piece._replace(note=" ".join(f"U+{ord(letter):04X}" for letter in text))]
    if whole or piece.is_marked or len(text) <= 3 * _CONTEXT:
        return [piece]
    note = f"{len(text) - 2 * _CONTEXT:,} equal characters"
    return [Piece(text[:_CONTEXT], note=note), Piece(text[-_CONTEXT:])]
