"""Stores a result so that it comes back with the same classes, which a framework prints or obeys.

Where the tool's annotation is enough for that, the result is stored as any function's is. If not,
`$types` says which class stood where:

    {"total": Decimal("4.20")}   {"total": "4.20", "$types": [[["total"], "decimal.Decimal"]]}
    ("done", 7)                  {"$value": ["done", 7], "$types": [[[], "builtins.tuple"]]}

A name only picks among the loaded classes that hold data. Nothing is imported for it.
"""

from __future__ import annotations

import dataclasses
import sys
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from typing import Any

from tooltape.client.plain import WRITTEN_AS_TEXT, UnstorableError, plain, type_name
from tooltape.client.protocol import TYPES_KEY, VALUE_KEY
from tooltape.client.raised import UnfitResultError
from tooltape.client.signatures import Annotation
from tooltape.client.typed import MissingFieldError, Restorer

_CALL_ID, _NUMBERED = "the id of the call", "numbered keys"
_SEND = "langgraph.types.Send"
_SINGLE = (Enum, date, time, timedelta, bytes, *WRITTEN_AS_TEXT)
UNANNOTATED = Annotation(Any, {}, {})


def packed(result: Any, returns: Annotation, call_id: str | None) -> Any:
    types: list[Any] = []
    try:
        data = _taken_apart(result, [], types, call_id)
    except (UnstorableError, RecursionError):
        return result  # which is then stored as incomplete, with a warning
    with suppress(Exception):
        if not types or repr(Restorer(returns).restore(data)) == repr(result):
            return data
    return {**(data if isinstance(data, dict) else {VALUE_KEY: data}), TYPES_KEY: types}


def unpacked(stored: Any, returns: Annotation, call_id: str | None) -> Any:
    if not (isinstance(stored, dict) and isinstance(stored.get(TYPES_KEY), list)):
        try:
            return Restorer(returns).restore(stored)
        except MissingFieldError as error:
            raise UnfitResultError(str(error)) from None
    types = stored.pop(TYPES_KEY)
    root = [stored.get(VALUE_KEY, stored)]
    for entry in types:
        with suppress(Exception):  # a fault has changed that part, which then stays plain
            path: list[Any] = [0, *entry[0]]
            holder, last = root, path.pop()
            for step in path:
                holder = holder[step]
            holder[last] = call_id if entry[1] == _CALL_ID else _made(entry[1], holder[last])
    return root[0]


def _taken_apart(value: Any, path: list[Any], types: list[Any], call_id: str | None) -> Any:
    """Inner values are listed before those that hold them."""

    def inner(key: Any, item: Any) -> Any:
        return _taken_apart(item, [*path, key], types, call_id)

    kind, name = type(value), type_name(type(value))
    if kind is str and value == call_id and path[-1:] == ["tool_call_id"]:
        types.append([path, _CALL_ID])  # a live model gives each call a new one
        return None
    data: Any
    if (fields := _field_names(kind)) is not None:
        fields += getattr(value, "__pydantic_extra__", None) or ()
        data = {field: inner(field, getattr(value, field)) for field in fields}
        if call_id and getattr(value, "tool_call_id", None) == call_id and "id" in data:
            data["id"] = None  # a graph would take a second such message for an edit of the first
    elif kind is dict:
        keys = map(next, (iter(plain({key: None})) for key in value))
        data = {key: inner(key, item) for key, item in zip(keys, value.values())}
        name = _NUMBERED if value and all(type(key) is int for key in value) else ""
    elif kind in (list, tuple):
        data = [inner(index, item) for index, item in enumerate(value)]
    else:
        data = plain(value)
    if name and kind not in (type(None), bool, int, float, str, list):
        types.append([path, name])
    return data


def _field_names(kind: Any) -> list[str] | None:
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if hasattr(kind, "model_construct"):
        return list(kind.model_fields)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return list(kind._fields)
    return ["node", "arg"] if type_name(kind) == _SEND else None


def _made(name: str, data: Any) -> Any:
    if name == _NUMBERED:
        return {int(key): item for key, item in data.items()}
    kind = _loaded(name)
    if kind in (tuple, set, frozenset):
        return kind(data)
    if issubclass(kind, _SINGLE):
        return Restorer(Annotation(kind, {}, {})).restore(data)
    if (fields := _field_names(kind)) is None:
        return data
    if hasattr(kind, "model_construct"):
        return kind.model_construct(**data)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, [data[field] for field in fields])
    if name == _SEND:
        return kind(data["node"], data["arg"])
    made = object.__new__(kind)
    for field in fields:
        object.__setattr__(made, field, data[field])
    return made


def _loaded(name: str) -> Any:
    parts = name.partition("[")[0].split(".")
    cut = max(n for n in range(len(parts)) if ".".join(parts[:n]) in sys.modules)
    found: Any = sys.modules[".".join(parts[:cut])]
    for part in parts[cut:]:
        found = vars(found)[part]
    return found
