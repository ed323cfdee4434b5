"""Pairs of keyed hash and stand-in: all that a cassette keeps of an original."""

import re
from collections.abc import Iterable

from msgspec import Struct

from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import KINDS
from tooltape.sanitize.kinds.kind import Kind

CJK = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = re.compile(rf"[{CJK}]|[^\W{CJK}]+")
"""Where a known value can start: at a word, or at any character of a script without spaces."""
_INSIDE_WORD = re.compile(rf"(?<=[^\W{CJK}])[^\W{CJK}]")


class Pair(Struct, frozen=True, array_like=True, gc=False):
    """An original's keyed hash, with its stand-in."""

    hash: str
    """Of the original in lower case."""
    stand_in: str
    kind: str
    lead: str = ""
    """A short hash of one word of the original; empty if it is not looked for in free text."""
    offset: int = 0
    """Where in the original that word starts."""
    size: int = 0
    """The original's length. With the lead and offset, it finds the original in a text.

    For a digest, which has no lead, these two are its content's length before and after.
    """


def lead_of(key: Key, word: str) -> str:
    return key.hash("lead", word.lower())[:6]


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether a span lies within a text, and cuts no word."""
    if start < 0 or end > len(text):
        return False
    return not (_INSIDE_WORD.match(text, end) or _INSIDE_WORD.match(text, start))


class Pairs:
    """A set of pairs, indexed for each question that the sanitizer asks."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self.by_hash: dict[str, Pair] = {}
        self.windows: dict[str, set[tuple[int, int]]] = {}
        """The offsets and sizes of the originals that have each lead."""
        self.count = 0
        """Grows with each pair that is added."""
        self.kinds: set[str] = set()
        self.stand_ins: set[str] = set()
        """In each of their `spellings`."""
        self._by_word: tuple[int, dict[str, list[tuple[Pair, set[str]]]]] = 0, {}
        for pair in pairs:
            self.add(pair)

    def add(self, pair: Pair) -> list[str]:
        """Returns the spellings of its stand-in."""
        self.count += 1
        self.by_hash.setdefault(pair.hash, pair)
        self.kinds.add(pair.kind)
        self.stand_ins.update(spelled := spellings(pair.stand_in, KINDS.get(pair.kind)))
        if pair.lead:
            self.windows.setdefault(pair.lead, set()).add((pair.offset, pair.size))
        return spelled

    def shown_in(self, texts: Iterable[str]) -> list[Pair]:
        """Those whose stand-in has no word that the texts lack. Their other words are not kept."""
        if self._by_word[0] != self.count:
            by_word: dict[str, list[tuple[Pair, set[str]]]] = {}
            for pair in self.by_hash.values():
                own = set(WORD.findall(pair.stand_in.lower()))
                by_word |= {word: [] for word in own if word not in by_word}
                by_word.setdefault(max(own, key=len, default=""), []).append((pair, own))
            self._by_word = self.count, by_word
        by_word, words = self._by_word[1], {""}
        for text in texts if by_word else ():
            words.update(filter(by_word.__contains__, WORD.findall(text.lower())))
        return [pair for word in words for pair, own in by_word.get(word, ()) if own <= words]

    def has_stand_in(self, value: str, kind: Kind | None = None) -> bool:
        return not self.stand_ins.isdisjoint(spellings(value, kind))


def spellings(value: str, kind: Kind | None) -> list[str]:
    """With a kind, a stand-in is also recognised after the agent has reformatted it."""
    return [value.lower(), f"{kind.name}:{kind.identity(value)}"] if kind else [value.lower()]
