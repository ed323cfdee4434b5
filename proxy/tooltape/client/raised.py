"""An exception as a cassette holds it, and back.

Its name only ever picks among exception classes that are loaded. No module is imported for it, and
the class's own `__new__` and `__init__` do not run.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tooltape.client.plain import type_name

_BUILT_IN_ATTRIBUTES = ("errno", "strerror", "filename", "filename2")


class ToolCallError(RuntimeError):
    """A replayed function tool's failure that has no class of its own, such as a `status` fault."""

    status: int | None = None
    retry_after: float | None = None
    """In seconds."""
    body: Any = None


class UnfitResultError(ToolCallError, ValueError):
    """A replayed result that is broken, or lacks a field that its annotated type needs."""


def described(error: BaseException) -> dict[str, Any]:
    names = [type_name(kind) for kind in type(error).__mro__ if issubclass(kind, Exception)]
    told: dict[str, Any] = {"exception": names[0], "message": _message(error) or ""}
    if names[1:-1]:
        told["bases"] = names[1:-1]
    if error.args != (told["message"],):
        told["args"] = list(map(_data_or_none, error.args))
    attributes = {name: value for name, value in vars(error).items() if name[:2] != "__"}
    if isinstance(error, OSError):
        own = ((name, getattr(error, name)) for name in _BUILT_IN_ATTRIBUTES)
        attributes.update((name, value) for name, value in own if value is not None)
    if attributes:
        told["attributes"] = {name: _data_or_none(value) for name, value in attributes.items()}
    return told


def rebuilt(told: Mapping[str, Any]) -> Exception:
    """Of its own class, or else of the nearest one above it that is loaded."""
    name, message, bases = told["exception"], str(told.get("message", "")), told.get("bases")
    for each in [name, *(bases if isinstance(bases, list) else ())]:
        if kind := _loaded(str(each)):
            with suppress(Exception):
                error = _instance(kind, told)
                if _message(error) != message:  # its text came from what was not stored
                    members = {"__str__": lambda _: message, "__module__": kind.__module__}
                    error = _instance(type(kind.__name__, (kind,), members), told)
                return error
    return ToolCallError(f"{name}: {message}")


def _message(error: BaseException) -> str | None:
    with suppress(Exception):
        return str(error)
    return None


def _data_or_none(value: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(json.dumps(value, allow_nan=False))
    return None


def _loaded(name: str) -> type[Exception] | None:
    """By a walk of the classes, since a module's attribute may import something when it is read."""
    wanted, kinds = (name, f"builtins.{name}"), [Exception]
    found = []
    while kinds:
        kind = kinds.pop()
        kinds += type.__subclasses__(kind)
        if type_name(kind) in wanted and kind.__module__ in sys.modules:
            found.append(kind)
    # A reloaded module, or `rebuilt` itself, leaves namesakes.
    current = (k for k in found if vars(sys.modules[k.__module__]).get(k.__name__) is k)
    return next(current, found[0] if found else None)


def _instance(kind: type[Exception], told: Mapping[str, Any]) -> Exception:
    built_in: Any = next(base for base in kind.__mro__ if _is_built_in_exception(base))
    error: Exception = built_in.__new__(kind)
    error.args = tuple(told.get("args", [told.get("message", "")]))
    for name, value in told.get("attributes", {}).items():
        if isinstance(error, OSError) and name in _BUILT_IN_ATTRIBUTES:
            vars(OSError)[name].__set__(error, value)
        elif name[:2] != "__" and not callable(getattr(kind, name, None)):
            vars(error)[name] = value
    return error


def _is_built_in_exception(kind: type) -> bool:
    return kind.__module__ == "builtins" and issubclass(kind, Exception)
