"""The credentials and headers of a request, and when each counts. See `variants.py`."""

from enum import IntEnum, auto
from functools import lru_cache

from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import (
    LOGIN_FIELDS,
    METHOD_OVERRIDES,
    NOISY_HEADERS,
    PRECONDITIONS,
    TENANT_HEADERS,
    TRANSPORT_HEADERS,
    VERSION_HEADERS,
)
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.message import Headers, Request

ABSENT = ""


class Weight(IntEnum):
    """When a trait counts. Recordings are narrowed in this order."""

    LOGIN = auto()
    """Whom a token request names: where the answers differ."""
    CREDENTIAL = auto()
    """Where there are several callers."""
    ALWAYS = auto()
    PRECONDITION = auto()
    """Always, but a request without one may have any answer that it did not decide."""
    LEARNED = auto()
    """Where the answers differ."""
    NOISE = auto()
    """Where the answers differ and name it in `Vary`."""


Traits = dict[str, str]
"""By a header's name in lower case, or by `caller` and a credential's place."""


@lru_cache(maxsize=4096)
def weight_of(name: str) -> Weight | None:
    field = snake(name)
    if " " in name:
        return Weight.CREDENTIAL if name.startswith("caller ") else Weight.LOGIN
    if TRANSPORT_HEADERS.fullmatch(field) or name in METHOD_OVERRIDES:
        return None
    if name in PRECONDITIONS:
        return Weight.PRECONDITION
    if NOISY_HEADERS.search(field):
        return Weight.NOISE
    is_named = VERSION_HEADERS.search(field) or TENANT_HEADERS.search(field)
    return Weight.ALWAYS if is_named else Weight.LEARNED


def traits_of(request: Request, login: ToolCall | None) -> Traits:
    traits = _of_headers(request.headers, request.caller)
    if login:
        return traits | {f"login {n}": str(login.arguments.get(n, ABSENT)) for n in LOGIN_FIELDS}
    return traits


@lru_cache(maxsize=256)
def _of_headers(headers: Headers, caller: Headers) -> Traits:
    """Equal requests share the result, so nothing may change it."""
    traits = {f"caller {place}": mark for place, mark in caller}
    for name, value in ((name.lower(), value) for name, value in headers):
        if weight_of(name) and PLACEHOLDER not in value:
            traits[name] = f"{traits[name]}, {value}" if name in traits else value
    if (accept := traits.pop("accept", "*/*").replace(" ", "").lower()) != "*/*":
        traits["accept"] = accept
    return traits
