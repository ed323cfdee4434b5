"""Which call of one trial stands for which of another.

The nth call of a kind pairs with the nth of that kind, so a retry is the one left over:

    before   get  refund          get
    after    get  refund  refund  get

Writes are paired first. The reads are then paired within the stretches between them, so that one
extra read does not shift the rest.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from tooltape.trace.step import Step
from tooltape.wire import jsontext

Pair = tuple[Step | None, Step | None]
_Kind = Callable[[Step], Hashable]


def identity(step: Step) -> Hashable:
    return step.tool, jsontext.canonical(step.arguments)


_KINDS: Sequence[_Kind] = (
    lambda step: identity(step) if step.effect == "write" else None,
    lambda step: step.tool if step.effect == "write" else None,
    identity,
    lambda step: step.tool,
)


def align(old: Sequence[Step], new: Sequence[Step]) -> Iterator[Pair]:
    """Every call once, in order. One with no counterpart has None beside it."""
    same = 0
    for before, after in zip(old, new, strict=False):
        if before.tool != after.tool or before.arguments != after.arguments:
            break
        same += 1
        yield before, after
    yield from _aligned(old[same:], new[same:], _KINDS)


def _aligned(old: Sequence[Step], new: Sequence[Step], kinds: Sequence[_Kind]) -> Iterator[Pair]:
    if not (old and new and kinds):
        yield from ((step, None) for step in old)
        yield from ((None, step) for step in new)
        return
    there, here = _numbered(old, kinds[0]), _numbered(new, kinds[0])
    old_start = start = 0
    for i, j in _longest_in_order([(there[key], j) for key, j in here.items() if key in there]):
        if i > old_start or j > start:
            yield from _aligned(old[old_start:i], new[start:j], kinds[1:])
        yield old[i], new[j]
        old_start, start = i + 1, j + 1
    yield from _aligned(old[old_start:], new[start:], kinds[1:])


def _numbered(steps: Sequence[Step], kind_of: _Kind) -> dict[Hashable, int]:
    seen: Counter[Hashable] = Counter()
    places: dict[Hashable, int] = {}
    for place, step in enumerate(steps):
        if (kind := kind_of(step)) is not None:
            seen[kind] += 1
            places[kind, seen[kind]] = place
    return places


def _longest_in_order(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Patience sorting. The pairs rise in their second place; these rise in the first too."""
    tops: list[int] = []
    heights = []
    for first, _ in pairs:
        heights.append(height := bisect_left(tops, first))
        tops[height : height + 1] = [first]
    chosen: list[tuple[int, int]] = []
    for pair, height in zip(reversed(pairs), reversed(heights), strict=True):
        if height == len(tops) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]
