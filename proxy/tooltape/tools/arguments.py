"""Which arguments count in a match, and which of them name a thing."""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.tools.settings import Tool
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER, is_id_field, snake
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
    is_signed = any(snake(name) in _SIGNATURE for name in arguments)

    def is_incidental(name: str, value: Any) -> bool:
        field = snake(name)
        if _REQUEST_ID.fullmatch(field):
            # Alone, or as a small number, it is the id of a thing called a request.
            return len(arguments) > 1 and not (str(value).isdigit() and len(str(value)) < 10)
        return bool(
            _IDEMPOTENCY_KEY.fullmatch(field)
            or _SIGNING.fullmatch(field)
            or name == tool.idempotency_key
            or (is_signed and (field in _SIGNATURE or field in _SIGNED_ALONG))
        )

    counted = {
        name: value
        for name, value in arguments.items()
        if name in tool.match or not (value == PLACEHOLDER or is_incidental(name, value))
    }
    for ignored in tool.ignore:
        counted = _without(counted, ignored)
    return counted


def _without(value: Any, path: str) -> Any:
    if isinstance(value, list):
        return [_without(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    head, _, rest = path.partition(".")
    return {k: _without(v, rest) if k == head else v for k, v in value.items() if k != path}


def id_fields(value: Any) -> Iterator[tuple[str, str]]:
    """The field name and text of each id in a value, at any depth."""
    for path, leaf in jsontext.leaves(value):
        if isinstance(leaf, bool) or not isinstance(leaf, str | int) or leaf in ("", PLACEHOLDER):
            continue
        name = next((step for step in reversed(path) if isinstance(step, str)), "")
        if is_id_field(name) or _PREFIXED_ID.fullmatch(str(leaf)):
            yield name, str(leaf)
