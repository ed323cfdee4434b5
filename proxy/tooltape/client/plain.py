"""Turns a tool's arguments and results into JSON's own types. `typed` is the way back."""

from __future__ import annotations

import base64
import dataclasses
import json
import math
import sys
from collections import deque
from collections.abc import Mapping, Set, ValuesView
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from ipaddress import IPv4Address, IPv6Address
from pathlib import PurePath
from typing import Any
from uuid import UUID

WRITTEN_AS_TEXT = (Decimal, Fraction, complex, UUID, PurePath, IPv4Address, IPv6Address)


class UnstorableError(TypeError):
    """A value that is more than data, such as a connection. The message is its type's name."""


def plain(value: Any, *, or_type_name: bool = False) -> Any:
    """With `or_type_name`, what cannot be stored becomes `<its type>` and raises nothing."""
    return _plain(value, or_type_name, ())


def type_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _plain(value: Any, lenient: bool, parents: tuple[int, ...]) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    try:
        if id(value) in parents:
            raise UnstorableError(f"{type_name(type(value))} that contains itself")
        return _converted(value, lenient, (*parents, id(value)))
    except Exception as error:  # a user's class may raise anything
        if lenient:
            return f"<{type_name(type(value))}>"
        if isinstance(error, UnstorableError):
            raise
        raise UnstorableError(type_name(type(value))) from error


def _converted(value: Any, lenient: bool, parents: tuple[int, ...]) -> Any:
    def inner(item: Any) -> Any:
        return _plain(item, lenient, parents)

    if isinstance(value, Enum):
        return inner(value.value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, (str, int)):
        return json.loads(json.dumps(value))
    if isinstance(value, WRITTEN_AS_TEXT):
        return str(value)
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, (bytes, bytearray)):
        with suppress(UnicodeDecodeError):
            return value.decode()  # as text, so that the sanitizer reads it
        return {"base64": base64.b64encode(value).decode()}
    if getattr(value, "__pydantic_root_model__", False):
        return inner(value.root)
    if (fields := _declared_fields(value)) is not None:
        return {name: inner(item) for name, item in fields.items()}
    if isinstance(value, Mapping):
        return {_key(inner(key)): inner(item) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(map(inner, value), key=json.dumps)
    if isinstance(value, (list, tuple, deque, range, ValuesView)):
        return list(map(inner, value))
    return _of_another_class(value, parents)


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key)


def _declared_fields(value: Any) -> dict[str, Any] | None:
    kind: Any = type(value)
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif hasattr(kind, "model_fields"):
        names = [*kind.model_fields, *(value.model_extra or ())]
    elif hasattr(kind, "__attrs_attrs__"):
        names = [field.name for field in kind.__attrs_attrs__]
    else:
        names = list(getattr(kind, "_fields", None) or getattr(kind, "__struct_fields__", ()))
        if not names:
            return None
    return {name: getattr(value, name) for name in names}


def _of_another_class(value: Any, parents: tuple[int, ...]) -> Any:
    """pydantic's own kinds of text, such as URLs; or an object that is only its attributes."""
    if hasattr(value, "__next__") or callable(value):  # reading an iterator would use it up
        raise UnstorableError(type_name(type(value)))
    if pydantic := sys.modules.get("pydantic"):
        with suppress(Exception):
            return pydantic.TypeAdapter(type(value)).dump_python(value, mode="json")
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return _plain(value.tolist(), False, parents)
    attributes = vars(value)
    if not attributes or any(name.startswith("_") for name in attributes):
        raise UnstorableError(type_name(type(value)))
    return _plain(attributes, False, parents)
