"""Which arguments count in a match, and which of them name a thing."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any

from tooltape.tools.settings import Tool
from tooltape.wire.fields import PLACEHOLDER, is_id_field, is_wording, snake
from tooltape.wire.message import Request

_IDEMPOTENCY_KEY = re.compile(
    r"(x_)?idempoten(cy|ce|t)_?(key|token|id)|client_(request_)?token|pay_?pal_request_id"
)
_REQUEST_ID = re.compile(r"(x_|client_)?(request|req|correlation|trace)_?id|nonce")
_SIGNING = re.compile(
    r"oauth_(nonce|timestamp|signature|signature_method|body_hash|consumer_key|token|version)"
    r"|x_(amz|goog)_(algorithm|credential|date|expires|signed_headers|signature|security_token)"
)
_SIGNATURE = frozenset({"signature", "sig", "sign"})
_SIGNED_ALONG = frozenset(
    {"timestamp", "ts", "expires", "nonce_str", "signature_nonce", "se", "st"}
)
# Ids such as `ch_3MmlLr` are known by their look, in fields such as `charge`.
_PREFIXED_ID = re.compile(r"[a-z]{2,12}_(?=[A-Za-z]*[0-9])[A-Za-z0-9]+")


def idempotency_key(request: Request, arguments: dict[str, Any], tool: Tool) -> str | None:
    declared = snake(tool.idempotency_key or "")
    for name, value in (*request.headers, *arguments.items()):
        if value and (snake(name) == declared or _IDEMPOTENCY_KEY.fullmatch(snake(name))):
            return str(value)
    return None


def counted_arguments(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """The arguments without those that differ each time the same call is made."""
    counted = {}
    for name, value in arguments.items():
        never_counts = value == PLACEHOLDER or name == tool.idempotency_key
        if name in tool.match or not (
            never_counts or (_may_vary(name) and _varies(name, arguments))
        ):
            counted[name] = value
    for ignored in tool.ignore:
        counted = _without(counted, ignored)
    return counted


@lru_cache(maxsize=4096)
def _may_vary(name: str) -> bool:
    field = snake(name)
    is_named = any(names.fullmatch(field) for names in (_REQUEST_ID, _IDEMPOTENCY_KEY, _SIGNING))
    return is_named or field in _SIGNATURE or field in _SIGNED_ALONG


def _varies(name: str, arguments: dict[str, Any]) -> bool:
    """Of an argument that may."""
    field, value = snake(name), str(arguments[name])
    if _REQUEST_ID.fullmatch(field):
        # Alone, or as a small number, it is the id of a thing called a request.
        return len(arguments) > 1 and not (value.isdigit() and len(value) < 10)
    if field in _SIGNATURE:
        return not is_wording(value)
    return field not in _SIGNED_ALONG or any(snake(other) in _SIGNATURE for other in arguments)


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
        elif type(item) is str and _PREFIXED_ID.fullmatch(item):
            yield field, item
