"""The type that the cassette and trace writers insist on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, slots=True)
class Clean(Generic[T]):
    """A value that has passed the sanitizer. Only the `sanitize` package constructs one."""

    value: T

    def map(self, derive: Callable[[T], U]) -> "Clean[U]":
        """Derive a value. `derive` may add only what a cassette, a setting or tooltape says."""
        return Clean(derive(self.value))
