"""Each prompt repeats the messages of the last, so what is worked out of one is remembered."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from tooltape.wire import jsontext

T = TypeVar("T")
_LONGEST_BYTES = 16_384


def once_a_message(work: Callable[[Any], T]) -> Callable[[Any], T]:
    """`work` must depend on its parsed JSON alone, and nobody may change what it returns."""
    remembered = lru_cache(maxsize=4096)(lambda text: work(jsontext.parse(text)))

    def result(message: Any) -> T:
        if not isinstance(message, dict):
            return work(message)
        text = jsontext.encoder.encode(message)
        return remembered(text) if len(text) <= _LONGEST_BYTES else work(message)

    return result
