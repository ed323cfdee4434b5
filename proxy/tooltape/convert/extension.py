"""What an export adds to another tool's format, so that importing it gives the cassette back."""

from collections.abc import Mapping
from typing import Any, Final, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tooltape.cassette.reader import Cassette
from tooltape.sanitize.callers import MARK
from tooltape.wire.message import Ending, Exchange, Message, Request

M = TypeVar("M", bound=Message)
Prolonged = tuple[Exchange, dict[str, str]]
"""An exchange whose expiries were moved, and the recorded text of each by its new one."""

FIELD: Final = "_tooltape"
"""Its name, in the file as a whole and in each entry. HAR asks for the underscore."""
_OWN = ("order", "ending", "started_at", "duration_ms", "event_ms", "widened")


class Extension(Struct, kw_only=True, omit_defaults=True):
    """The facts of an exchange that another tool's format has no place for."""

    order: int
    line: int
    """Its place in the cassette, which lists exchanges as they ended."""
    ending: Ending = "complete"
    started_at: str | None = None
    duration_ms: float = 0.0
    event_ms: tuple[float, ...] = ()
    widened: bool = False
    request_headers: tuple[str, ...] = ()
    """The names in their order, where the format's grouping by name would change it."""
    response_headers: tuple[str, ...] = ()
    caller: tuple[str, ...] = ()
    """Each mark, then a space and its place. As a field named `authorization`, it looks secret."""
    expiries: dict[str, str] = {}
    """The recorded expiries and tokens, by the longer-lived ones that the entry shows."""


def header_of(cassette: Cassette) -> dict[str, Any]:
    return dict(msgspec.to_builtins(cassette.header_for_a_copy()))


def extended(cassette: Cassette) -> list[tuple[Exchange, Extension]]:
    """Each exchange with its extension, in the order in which the requests arrived."""
    entries = []
    for line, (_, exchange, _) in enumerate(cassette.entries()):
        caller = tuple(f"{mark} {place}" for place, mark in exchange.request.caller)
        own = {name: getattr(exchange, name) for name in _OWN}
        entries.append((exchange, Extension(line=line, caller=caller, **own)))
    return sorted(entries, key=lambda entry: entry[0].order)


def with_caller(request: Request, extension: Extension) -> Request:
    parts = (each.partition(" ") for each in extension.caller)
    return replace(
        request, caller=tuple((at, mark) for mark, _, at in parts if MARK.fullmatch(mark))
    )


def extension_in(entry: dict[str, Any]) -> Extension | None:
    return msgspec.convert(entry.get(FIELD), Extension | None)


def with_texts(message: M, texts: Mapping[str, str]) -> M:
    """With each key of `texts` replaced by its value, wherever it stands."""
    for old in sorted(texts, key=len, reverse=True):
        new, body = texts[old], message.text("surrogateescape") or ""
        message = message.with_headers(tuple((n, v.replace(old, new)) for n, v in message.headers))
        if old in body:
            message = message.with_text(body.replace(old, new))
        if isinstance(message, Request):
            message = replace(message, target=message.target.replace(old, new))
    return message
