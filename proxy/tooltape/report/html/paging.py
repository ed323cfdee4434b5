"""A long list is shown a page at a time, so that it opens as fast as a short one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """One page of a list. The macro `pager` draws its links."""

    items: Sequence[T]
    number: int
    """From 1."""
    last: int
    total: int


def page_of(items: Sequence[T], asked: str | int | None, size: int = 50) -> Page[T]:
    """An address may ask for any page; it gets the nearest."""
    last = max(1, -(-len(items) // size))
    text = str(asked or "")[:9]
    number = min(max(int(text), 1), last) if text.isascii() and text.isdigit() else 1
    return Page(items[(number - 1) * size : number * size], number, last, len(items))
