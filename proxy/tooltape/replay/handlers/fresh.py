"""Tells which words of a handler's result are fresh ids and times, and what the API had for them.

The handler is run twice, with another seed and a second later. A word that differs is fresh:

    first      {"id": "re_4f1c", "amount": 5}
    second     {"id": "re_90ab", "amount": 5}
    recorded   {"id": "re_1",    "amount": 5}       so re_4f1c stands for re_1
"""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.wire import jsontext

_WORD = re.compile(r"\w+(?:[:.+-]\w+)*")


def fresh_values(first: Any, second: Any, recorded: Any) -> dict[Any, Any]:
    """For each fresh word or number of `first`, the one in its place in `recorded`."""
    others, wanted = dict(jsontext.leaves(second)), dict(jsontext.leaves(recorded))
    swaps: dict[Any, Any] = {}
    for path, mine in jsontext.leaves(first):
        if path in wanted and (other := others.get(path, mine)) != mine:
            for fresh, theirs in _pairs(mine, other, wanted[path]):
                swaps.setdefault(fresh, theirs)
    return swaps


def _pairs(mine: Any, other: Any, theirs: Any) -> Iterator[tuple[Any, Any]]:
    if all(isinstance(each, str) for each in (mine, other, theirs)):
        words = [_WORD.findall(each) for each in (mine, other, theirs)]
        if len(set(map(len, words))) == 1:
            yield from ((a, c) for a, b, c in zip(*words, strict=True) if a != b)
    elif all(isinstance(n, int | float) and not isinstance(n, bool) for n in (mine, theirs)):
        yield mine, theirs


def swapped(value: Any, swaps: dict[Any, Any]) -> Any:
    if isinstance(value, dict):
        return {swapped(key, swaps): swapped(item, swaps) for key, item in value.items()}
    if isinstance(value, list):
        return [swapped(item, swaps) for item in value]
    if isinstance(value, str):
        return _WORD.sub(lambda word: swaps.get(word[0], word[0]), value)
    return value if isinstance(value, bool) else swaps.get(value, value)
