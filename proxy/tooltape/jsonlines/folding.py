"""Writes folded lines. The same lines in the same order always fold alike.

Any list in what a call sent may continue a list that an earlier line has at the same place. The
two need not begin alike: a prompt may hold the time, a cache marker moves, old turns are dropped.
Only a line that carries on a conversation is folded, so an ordinary call stays as it is.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec

from tooltape.jsonlines import repeats
from tooltape.jsonlines.repeats import DEEPEST, MOST_EXPANSION, REPEAT, SIGN, Keys, Repeat

_SHORTEST_REPEAT = 256
_SURE_REPEAT = 2048
"""So much of a list is not sent again, with something new, by chance."""
_FEW_ITEMS = 4
_MOST_FIELDS = 64
_MOST_RIVALS = 8
_MOST_BASES, _MOST_KEPT_BYTES, _BYTES_AN_ITEM = 4096, 32 * 2**20, 150
_KEY = re.compile(rb'[{,] ?"(?:[^"\\]|\\.)*+": ?')
_ROLE = re.compile(rb'"role": ?"(?:user|assistant|model|tool)"')


class Sent(NamedTuple):
    """What a line says of its call."""

    number: int
    """Its `order` or `index`."""
    scope: str
    """A line repeats only those of its own scope."""


class Layout(NamedTuple):
    """Where the lines of one type of file hold what was sent."""

    roots: tuple[Keys, ...]
    sent: Callable[[bytes], Sent | None]
    """None, for little work, if it has no list there."""


@dataclass(eq=False)
class _Base:
    """A list that later lines may repeat, or a text, which is its only item."""

    number: int
    place: tuple[str, Keys, bool]
    """Its scope, its keys in the whole line, and whether it is a list."""
    at: Keys
    stored: bytes
    items: list[bytes]
    grows: bool = False

    @cached_property
    def check(self) -> str:
        return repeats.check_of(self.stored)

    @cached_property
    def positions(self) -> dict[bytes, int]:
        return dict(zip(reversed(self.items), range(len(self.items) - 1, -1, -1), strict=True))

    @cached_property
    def weight(self) -> int:
        return len(self.stored) + sum(map(len, self.items)) + _BYTES_AN_ITEM * len(self.items)

    def runs_in(self, items: list[bytes]) -> Iterator[tuple[int, int, int]]:
        """Where each shared run starts in `items` and in its own, and its length."""
        own, at, done, own_done = self.items, 0, 0, 0
        while at < len(items):
            item = items[at]
            # An item such as "yes" stands in many places, and the likeliest follow the last run.
            guesses = (own_done, own_done + at - done, self.positions.get(item, -1))
            start = next((n for n in guesses if n >= own_done and own[n : n + 1] == [item]), None)
            if start is None:
                at += 1
                continue
            length, most = 1, min(len(items) - at, len(own) - start)
            while length < most and items[at + length] == own[start + length]:
                length += 1
            if sum(map(len, own[start : start + length])) >= _SHORTEST_REPEAT:
                yield at, start, length
                done, own_done = at + length, start + length
            at += length


@dataclass
class _Draft:
    """One line on its way. The folder learns nothing of it until it is accepted."""

    sent: Sent
    may_repeat: bool
    repeats: int = 0
    repeated_bytes: int = 0
    is_conversation: bool = False
    new: list[_Base] = field(default_factory=list)
    used: list[_Base] = field(default_factory=list)
    outgrown: list[_Base] = field(default_factory=list)

    def repeat(self, base: _Base, start: int, length: int, comma: bytes = b",") -> bytes:
        self.repeats += 1
        self.repeated_bytes += sum(map(len, base.items[start : start + length])) + 2 * length
        items = (start, start + length) if base.place[2] else None
        text = msgspec.json.encode(Repeat(base.number, base.at, items, base.check))
        return text if comma == b"," else msgspec.json.format(text, indent=0)


class Folder:
    """Folds the lines of one file, in the order in which they are written."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._bases: dict[_Base, None] = {}
        """The longest unused first."""
        self._holders: dict[tuple[str, Keys, bool], dict[bytes, _Base]] = {}
        self._numbers: set[int] = set()
        self._kept_bytes = self._allowance = 0

    def fold(self, line: bytes) -> bytes:
        """Takes a whole line with its line end."""
        try:
            if line.endswith(b"}\n") and (sent := self._layout.sent(line)):
                line = self._fold(line, sent)
        except repeats.UNREADABLE:
            pass  # it is stored whole
        # Well within what a reader allows, since lines may be deleted and a ledger repeats some.
        self._allowance += MOST_EXPANSION // 4 * len(line)
        return line

    def _fold(self, line: bytes, sent: Sent) -> bytes:
        is_namesake = sent.number in self._numbers
        self._numbers.add(sent.number)
        for base in [b for b in self._bases if b.number == sent.number] if is_namesake else ():
            self._drop(base)
        if SIGN in line and REPEAT.search(line):  # its own data could pass for a repeat
            return line
        draft = _Draft(sent, may_repeat=True)
        stored = self._value(draft, line[:-1], (), ())
        if draft.repeats and (not draft.is_conversation or draft.repeated_bytes > self._allowance):
            draft = _Draft(sent, may_repeat=False)
            stored = self._value(draft, line[:-1], (), ())
        self._allowance -= draft.repeated_bytes
        for base in draft.used:
            self._bases[base] = self._bases.pop(base)
        if not is_namesake:
            self._learn(draft)
        return repeats.marked_folded(stored + b"\n", draft.repeats)

    def _value(self, draft: _Draft, value: bytes, keys: Keys, at: Keys) -> bytes:
        """`keys` lead to it in the whole line, and `at` in the folded one."""
        if len(keys) > DEEPEST:
            return value
        if value.startswith(b"["):
            return self._list(draft, value, keys, at)
        if value.startswith(b"{"):
            is_plain = len(value) < _SHORTEST_REPEAT and b"[" not in value
            return value if is_plain else self._object(draft, value, keys, at)
        if len(value) < _SHORTEST_REPEAT or not value.startswith(b'"') or int in map(type, keys):
            return value
        place = draft.sent.scope, keys, False
        if draft.may_repeat and (base := self._holders.get(place, {}).get(value)):
            draft.used.append(base)
            return draft.repeat(base, 0, 1)
        draft.new.append(_Base(draft.sent.number, place, at, value, [value]))
        return value

    def _object(self, draft: _Draft, value: bytes, keys: Keys, at: Keys) -> bytes:
        fields, spans, end = repeats.fields_of(value), [], 0
        if len(fields) > _MOST_FIELDS:
            return value
        for name, raw in fields.items():
            key = _KEY.match(value, end)
            if not key or not value.startswith(raw, key.end()):
                return value  # it has a key twice, or a layout of its own
            end = key.end() + len(raw)
            spans.append((name, key.end(), end))
        if end != len(value) - 1:
            return value
        pieces, done = [], 0
        for name, start, end in spans:
            inner = (*keys, name)
            if any(root[: len(inner)] == inner[: len(root)] for root in self._layout.roots):
                stored = self._value(draft, value[start:end], inner, (*at, name))
                pieces += [value[done:start], stored]
                done = end
        return b"".join([*pieces, value[done:]])

    def _list(self, draft: _Draft, value: bytes, keys: Keys, at: Keys) -> bytes:
        items = repeats.items_of(value)
        comma = b", " if items and value.startswith(b", ", len(items[0]) + 1) else b","
        if not items or value[1:-1] != comma.join(items):
            return value
        new = _Base(draft.sent.number, (draft.sent.scope, keys, True), at, value, items)
        base = self._compare(draft, new)
        runs = list(base.runs_in(items)) if base and draft.may_repeat else []
        pieces: list[bytes] = []
        done = 0
        for start, own_start, length in [*runs, (len(items), 0, 0)]:
            for n in range(done, start):
                # A short list may only wrap the one that grows.
                is_wrapper = len(items) <= _FEW_ITEMS and b"[" in items[n]
                inner = (*keys, n), (*at, len(pieces))
                pieces.append(self._value(draft, items[n], *inner) if is_wrapper else items[n])
                if pieces[-1] != items[n]:
                    items[n] = b""  # a repeat cannot stand for an item that has repeats
            if base and length:
                pieces.append(draft.repeat(base, own_start, length, comma))
            done = start + length
        new.stored = b"[%b]" % comma.join(pieces)
        if base and runs and base.items == items:  # as `tools` is: all name the line that shows it
            draft.used.append(base)
        else:
            draft.new.append(new)
            if base and len(base.positions.keys() - items) <= _FEW_ITEMS:
                draft.outgrown.append(base)
        return new.stored

    def _compare(self, draft: _Draft, new: _Base) -> _Base | None:
        """The earlier list that shares most with it. Notes whether this is a conversation."""
        items, holders = new.items, self._holders.get(new.place, {})
        rivals = [base for base in dict.fromkeys(map(holders.get, reversed(items))) if base]
        shared = {base: base.positions.keys() & items for base in rivals[:_MOST_RIVALS]}
        sizes = {base: sum(map(len, some)) for base, some in shared.items()}
        base = max(sizes, key=sizes.__getitem__, default=None)
        if base:
            is_longer = len(items) > len(base.items) and 2 * len(shared[base]) > len(base.positions)
            moves_on = sizes[base] >= _SURE_REPEAT and items != base.items
            new.grows = base.grows or is_longer or moves_on
        draft.is_conversation |= new.grows or bool(_ROLE.search(items[-1]))
        return base

    def _learn(self, draft: _Draft) -> None:
        for base in draft.new:
            self._bases[base] = None
            self._kept_bytes += base.weight
            self._holders.setdefault(base.place, {}).update(dict.fromkeys(base.items, base))
        for base in draft.outgrown:
            self._drop(base)
        while len(self._bases) > len(draft.new) + len(draft.used) and (
            self._kept_bytes > _MOST_KEPT_BYTES or len(self._bases) > _MOST_BASES
        ):
            self._drop(next(iter(self._bases)))

    def _drop(self, base: _Base) -> None:
        del self._bases[base]
        self._kept_bytes -= base.weight
        holders = self._holders.get(base.place, {})
        for item in base.items:
            if holders.get(item) is base:
                del holders[item]
        if not holders:
            self._holders.pop(base.place, None)

    def start_anew(self) -> None:
        """After a line that could not be written, which no other may repeat."""
        for base in list(self._bases):
            self._drop(base)
        self._allowance = 0
