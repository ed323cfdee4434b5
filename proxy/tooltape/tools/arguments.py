"""Which arguments count in a match, and which of them name a thing."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

from tooltape.tools.conventions import (
    IDEMPOTENCY_HEADERS,
    IDEMPOTENCY_KEYS,
    KEY_HOLDERS,
    PREFIXED_ID,
    REQUEST_IDS,
    SIGNATURES,
    SIGNED_ALONG,
    SIGNING_FIELDS,
    is_id_field,
)
from tooltape.tools.documents import with_documents_opened
from tooltape.tools.field_paths import is_listed, without
from tooltape.tools.settings import Tool
from tooltape.wire import jsontext, xmltext
from tooltape.wire.fields import PLACEHOLDER, is_wording, snake
from tooltape.wire.message import Request


class FoundKey(NamedTuple):
    """An idempotency key, and where it stood."""

    place: str
    value: str
    is_misplaced: bool
    """Whether the tool declares another place."""


def idempotency_key(request: Request, arguments: dict[str, Any], tool: Tool) -> FoundKey | None:
    """The declared key, or else a customary one. What was redacted tells no two calls apart."""
    declared = snake(tool.idempotency_key or "")
    found = [
        (name.lower(), value)
        for name, value in request.headers
        if snake(name) == declared or IDEMPOTENCY_HEADERS.fullmatch(snake(name))
    ]
    found += _keys_among(arguments, declared)
    found.sort(key=lambda key: snake(key[0]) != declared)
    for place, value in found:
        if value and value != PLACEHOLDER:
            names = "", snake(place), snake(place.rpartition(".")[2])
            return FoundKey(place, str(value), declared not in names)
    return None


def _keys_among(
    arguments: dict[str, Any], declared: str, holder: str = "", is_alone: bool = True
) -> Iterator[tuple[str, Any]]:
    """The path and value of each key, such as `input.idempotencyKey`."""
    is_alone = is_alone and len(arguments) == 1
    is_lookup = holder and is_alone  # nothing but a wrapped key: it asks what became of that key
    for name, item in arguments.items():
        path = holder + name
        value = item.get(xmltext.TEXT, item) if isinstance(item, dict) else item
        if isinstance(value, dict):
            if KEY_HOLDERS.fullmatch(snake(name)) or declared.startswith(f"{snake(path)}_"):
                yield from _keys_among(value, declared, f"{path}.", is_alone)
        elif (declared and declared in (snake(name), snake(path))) or (
            _is_key(name) and not is_lookup
        ):
            yield path, value


@lru_cache(maxsize=4096)
def _is_key(name: str) -> bool:
    return IDEMPOTENCY_KEYS.fullmatch(snake(name)) is not None


def counted_arguments(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """Those of a step that count, spelled as a case would name them."""
    fields = with_documents_opened(arguments, lambda name: not is_taken_whole(name, tool))
    counted = counted_fields(fields, tool, gap={"$nin": []})  # which any value fits
    if fields is arguments:
        return counted
    return {name: xmltext.without_markers(value) for name, value in counted.items()}


def as_text(value: Any) -> str:
    """As a path or a form spells it."""
    return value if isinstance(value, str) else jsontext.canonical(value).decode()


def is_taken_whole(name: str, tool: Tool) -> bool:
    """Whether the settings speak of an argument as one text, whatever document it spells."""
    return name in tool.ignore or name in tool.loose


def counted_fields(fields: dict[str, Any], tool: Tool, gap: Any = None) -> dict[str, Any]:
    """The fields without those that differ each time the same call is made."""
    counted, may_hold_a_key = {}, bool(tool.idempotency_key)
    for name, value in fields.items():
        may_hold_a_key = may_hold_a_key or isinstance(value, dict) or _is_key(name)
        is_void = value == PLACEHOLDER
        if name in tool.match or not (is_void or (_may_vary(name) and _varies(name, fields))):
            counted[name] = value
    if not may_hold_a_key:
        return without(counted, tool.ignore, gap)
    keys = (path for path, _ in _keys_among(fields, snake(tool.idempotency_key or "")))
    ignored = [path for path in keys if not (tool.match and is_listed((path,), tool.match))]
    return without(counted, [*ignored, *tool.ignore], gap)


@lru_cache(maxsize=4096)
def _may_vary(name: str) -> bool:
    field = snake(name)
    is_named = any(n.fullmatch(field) for n in (REQUEST_IDS, SIGNING_FIELDS))
    return is_named or field in SIGNATURES or field in SIGNED_ALONG


def _varies(name: str, arguments: dict[str, Any]) -> bool:
    """Of an argument that may."""
    field, value = snake(name), str(arguments[name])
    if REQUEST_IDS.fullmatch(field):
        # Alone, or as a small number, it is the id of a thing called a request.
        return len(arguments) > 1 and not (value.isdigit() and len(value) < 10)
    if field in SIGNATURES:
        return not is_wording(value)
    return field not in SIGNED_ALONG or any(snake(other) in SIGNATURES for other in arguments)


def id_fields(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """The field name and text of each id in a value, at any depth."""
    members = (
        value.items()
        if isinstance(value, dict)
        else zip(repeat(name), value if isinstance(value, list) else [value])
    )
    for key, item in members:
        field = name if key == xmltext.TEXT else key
        if isinstance(item, dict | list):
            yield from id_fields(item, field)
        elif is_id_field(field) and type(item) in (str, int) and item not in ("", PLACEHOLDER):
            yield field, str(item)
        elif type(item) is str and PREFIXED_ID.fullmatch(item):
            yield field, item
