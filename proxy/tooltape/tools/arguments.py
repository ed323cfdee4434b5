"""Which arguments count in a match, and which of them name a thing."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any

from tooltape.tools.conventions import (
    IDEMPOTENCY_KEYS,
    PREFIXED_ID,
    REQUEST_IDS,
    SIGNATURES,
    SIGNED_ALONG,
    SIGNING_FIELDS,
    is_id_field,
)
from tooltape.tools.settings import Tool
from tooltape.wire.fields import PLACEHOLDER, is_wording, snake
from tooltape.wire.message import Request


def idempotency_key(request: Request, arguments: dict[str, Any], tool: Tool) -> str | None:
    declared = snake(tool.idempotency_key or "")
    for name, value in (*request.headers, *arguments.items()):
        if value and (snake(name) == declared or IDEMPOTENCY_KEYS.fullmatch(snake(name))):
            return str(value)
    return None


def counted_arguments(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """The arguments without those that differ each time the same call is made."""
    counted = {}
    for name, value in arguments.items():
        is_void = value == PLACEHOLDER or name == tool.idempotency_key
        if name in tool.match or not (is_void or (_may_vary(name) and _varies(name, arguments))):
            counted[name] = value
    for ignored in tool.ignore:
        counted = _without(counted, ignored)
    return counted


@lru_cache(maxsize=4096)
def _may_vary(name: str) -> bool:
    field = snake(name)
    is_named = any(n.fullmatch(field) for n in (REQUEST_IDS, IDEMPOTENCY_KEYS, SIGNING_FIELDS))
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


def _without(value: Any, path: str) -> Any:
    if isinstance(value, list):
        return [_without(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    head, _, rest = path.partition(".")
    return {k: _without(v, rest) if k == head else v for k, v in value.items() if k != path}


def id_fields(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """The field name and text of each id in a value, at any depth."""
    members = (
        value.items()
        if isinstance(value, dict)
        else zip(repeat(name), value if isinstance(value, list) else [value])
    )
    for field, item in members:
        if isinstance(item, dict | list):
            yield from id_fields(item, field)
        elif is_id_field(field) and type(item) in (str, int) and item not in ("", PLACEHOLDER):
            yield field, str(item)
        elif type(item) is str and PREFIXED_ID.fullmatch(item):
            yield field, item
