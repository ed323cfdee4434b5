"""What an export adds to another tool's format, so that importing it gives the cassette back."""

from typing import Any, Final

import msgspec
from msgspec import Struct

from tooltape.cassette.format import VERSION, Header
from tooltape.cassette.reader import Cassette
from tooltape.wire.message import Ending, Exchange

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


def header_of(cassette: Cassette) -> dict[str, Any]:
    header = Header(version=VERSION, key=cassette.header.key, stand_ins=cassette.pairs())
    return dict(msgspec.to_builtins(header))


def extended(cassette: Cassette) -> list[tuple[Exchange, Extension]]:
    """Each exchange with its extension, in the order in which the requests arrived."""
    entries = []
    for line, (_, exchange, _) in enumerate(cassette.entries()):
        entries.append((exchange, Extension(line=line, **{f: getattr(exchange, f) for f in _OWN})))
    return sorted(entries, key=lambda entry: entry[0].order)


def extension_in(entry: dict[str, Any]) -> Extension | None:
    return msgspec.convert(entry.get(FIELD), Extension | None)
