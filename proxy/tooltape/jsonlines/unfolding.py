"""Reads folded lines. Each keeps hold of what it repeats, which it shares with the others."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain

import msgspec

from tooltape.jsonlines import repeats
from tooltape.jsonlines.repeats import MOST_EXPANSION, REPEAT, SIGN, UNREADABLE, Keys, Repeat

_BLOCK = 64
_COST_OF_A_LOOK = 4096
"""In bytes of expansion, so that a file in which all lines have one number is bounded too."""
_LAST_FIELD = re.compile(rb',\s*+"folded":\s*+\d++(?=\s*+\}\s*+$)')
_NOT_AN_ITEM = b""


class BrokenRepeatError(ValueError):
    """A folded line that cannot be made whole. Its text quotes nothing of the line."""


class _Items:
    """A list in blocks, which a longer list shares. Flat copies would grow with the square."""

    def __init__(self, blocks: Iterable[tuple[bytes, ...]]) -> None:
        self.blocks: list[tuple[bytes, ...]] = []
        for block in blocks:
            if self.blocks and len(self.blocks[-1]) + len(block) <= _BLOCK:
                self.blocks[-1] += block
            else:
                self.blocks.append(block)

    def __iter__(self) -> Iterator[bytes]:
        return chain.from_iterable(self.blocks)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self.blocks), initial=0))

    def between(self, start: int, stop: int) -> "_Items | None":
        starts = self._starts
        if not start < stop <= starts[-1]:
            return None
        touched = range(bisect_right(starts, start) - 1, bisect_right(starts, stop - 1))
        return _Items(self.blocks[n][max(start - starts[n], 0) : stop - starts[n]] for n in touched)


class Folded(bytes):
    """A folded line as it is stored. `whole` gives all of it."""

    repeated: dict[bytes, _Items]
    """By the text of each repeat that could be followed."""
    problem: str | None = None

    # Equal bytes may repeat different messages, so a cache must not take one for the other.
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other


def whole(line: bytes) -> bytes:
    """Any line as version 1 has it. Raises BrokenRepeatError."""
    if not isinstance(line, Folded):
        return line
    if line.problem:
        raise BrokenRepeatError(line.problem)

    def spelled(repeat: re.Match[bytes]) -> bytes:
        return (b", " if SIGN + b": " in repeat[0] else b",").join(line.repeated[repeat[0]])

    return REPEAT.sub(spelled, _unmarked(line))


def _unmarked(line: bytes) -> bytes:
    bare, count = _LAST_FIELD.subn(b"", line)
    if count:
        return bare
    try:
        fields = repeats.fields_of(line)  # a tool has sorted them
    except UNREADABLE:
        return line
    fields.pop("folded", None)
    return msgspec.json.encode(fields) + line[len(line.rstrip()) :]


def whole_if_possible(line: bytes) -> bytes:
    return line if isinstance(line, Folded) and line.problem else whole(line)


def whole_size(line: bytes) -> int:
    """Roughly, and for less work than the whole line."""
    repeated = line.repeated.values() if isinstance(line, Folded) else ()
    return len(line) + sum(sum(map(len, items)) for items in repeated)


def own_part(line: bytes) -> bytes:
    """With null for each repeat, so that a search of all lines meets each text once."""
    if not isinstance(line, Folded):
        return line
    bare = _unmarked(line)
    return REPEAT.sub(lambda repeat: b"null" if repeat[0] in line.repeated else repeat[0], bare)


class _Stored:
    """A value in a base, which is taken apart only as far as repeats ask."""

    def __init__(self, text: bytes, line: bytes) -> None:
        self._text = text
        self._repeated = line.repeated if isinstance(line, Folded) else None
        self._line = line

    @cached_property
    def _children(self) -> dict[str | int, "_Stored"]:
        found: dict[str | int, bytes] = {}
        if self._text.startswith(b"["):
            found.update(enumerate(repeats.items_of(self._text)))
        elif self._text.startswith(b"{"):
            found.update((k, bytes(v)) for k, v in repeats.fields_of(self._text).items())
        return {key: _Stored(text, self._line) for key, text in found.items()}

    def at(self, keys: Keys) -> "_Stored | None":
        if not keys:
            return self
        child = self._children.get(keys[0])
        return child.at(keys[1:]) if child else None

    @cached_property
    def check(self) -> str:
        return repeats.check_of(self._text)

    @cached_property
    def _list(self) -> _Items | None:
        blocks: list[tuple[bytes, ...]] = []
        for item in repeats.items_of(self._text):
            if self._repeated is None or not REPEAT.search(item):
                blocks.append((item,))
            elif not REPEAT.match(item):  # it has a repeat further down
                blocks.append((_NOT_AN_ITEM,))
            elif item in self._repeated:
                blocks += self._repeated[item].blocks
            else:
                return None
        return _Items(blocks)

    def part(self, items: tuple[int, int] | None) -> _Items | None:
        if items is None:
            return _Items([(self._text,)]) if self._text.startswith(b'"') else None
        return self._list.between(*items) if self._text.startswith(b"[") and self._list else None


class _Heading(msgspec.Struct):
    order: int | None = None
    index: int | None = None
    folded: int = 0


_heading_decoder = msgspec.json.Decoder(_Heading)
_repeat_decoder = msgspec.json.Decoder(Repeat)
_BASE = re.compile(rb'"\$repeats"\s*+:\s*+(-?\d{1,20})')


class Unfolder:
    """Is shown a file's lines twice: to `expect`, so that it keeps only bases, then to `link`."""

    def __init__(self) -> None:
        self._bases: dict[int | None, list[_Stored]] = {}
        self._is_needed = False
        self._allowance = 0

    def expect(self, line: bytes) -> None:
        if b'"folded"' in line:
            self._is_needed = True
            self._bases.update((int(number), []) for number in _BASE.findall(line))

    def link(self, line: bytes) -> bytes:
        """The same bytes, as a Folded if they are one. It never raises."""
        if not self._is_needed:
            return line
        self._allowance += MOST_EXPANSION * len(line)
        try:
            heading = _heading_decoder.decode(line)
        except UNREADABLE:  # whoever decodes it will say so
            return line
        if heading.folded:
            line = self._folded(line, heading.folded)
        number = heading.index if heading.order is None else heading.order
        if number in self._bases:
            self._bases[number].append(_Stored(line.strip(), line))
        return line

    def _folded(self, stored: bytes, count: int) -> Folded:
        line, texts = Folded(stored), REPEAT.findall(stored)
        line.repeated = {}
        if len(texts) != count:
            line.problem = f"it has {len(texts)} repeats, but `folded` says {count}"
        for text in texts:
            try:
                line.repeated[text] = self._follow(_repeat_decoder.decode(text))
            except BrokenRepeatError as error:
                line.problem = line.problem or str(error)
            except UNREADABLE:
                line.problem = line.problem or "one of its repeats cannot be read"
        return line

    def _follow(self, repeat: Repeat) -> _Items:
        found, problem = None, "which no earlier line holds"
        for base in self._bases.get(repeat.base, ()):  # a merge may leave several
            self._spend(_COST_OF_A_LOOK)
            problem = "which has been edited since"
            if (value := base.at(repeat.at)) and repeat.check in (None, value.check):
                items = value.part(repeat.items)
                if items:
                    self._spend(sum(map(len, items)) + 2 * sum(map(len, items.blocks)))
                if not (items and all(items)):
                    found, problem = None, "which is itself damaged, or has no such part"
                    break
                if found and list(found) != list(items):
                    found, problem = None, "and two different lines have that number"
                    break
                found = items
        if found is None:
            raise BrokenRepeatError(f"it repeats a part of call {repeat.base}, {problem}")
        return found

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise BrokenRepeatError(f"repeats make the file over {MOST_EXPANSION:,} times its size")


def linked(lines: list[bytes]) -> list[bytes]:
    """All the lines of a file, the folded ones as Folded."""
    unfolder = Unfolder()
    for line in lines:
        unfolder.expect(line)
    return list(map(unfolder.link, lines))
