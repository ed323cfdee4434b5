"""The type that every writer of a file insists on."""

from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")
U = TypeVar("U")


class Clean(Struct, Generic[T], frozen=True):
    """A value that has passed the sanitizer. Only the `sanitize` package constructs one."""

    value: T

    def map(self, derive: Callable[[T], U]) -> "Clean[U]":
        """Derive a value. `derive` may add only what a cassette, a setting or tooltape says."""
        return Clean(derive(self.value))


def already_clean(value: T) -> Clean[T]:
    """For tooltape's own words, and what it reads back from its files. A test lists each use."""
    return Clean(value)
