"""Helps to wrap the place at which a framework runs a tool."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any


def uses(function: Any, name: str) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and name in code.co_names


def require_use(function: Any, name: str) -> None:
    """A place that still exists, but is passed by, would let a tool run for real."""
    if not uses(function, name):
        raise AttributeError(f"{function.__qualname__} does not use {name}")


def for_each_subclass(base: Any, adjust: Callable[[Any], None]) -> None:
    """Those that exist, each after its parent, and those that are yet to be defined."""
    own = vars(base).get("__init_subclass__")

    def init_subclass(kind: Any, /, **options: Any) -> None:
        (own.__get__(None, kind) if own else super(base, kind).__init_subclass__)(**options)
        adjust(kind)

    base.__init_subclass__ = classmethod(init_subclass)
    kinds = base.__subclasses__()
    for kind in kinds:
        adjust(kind)
        kinds += kind.__subclasses__()
