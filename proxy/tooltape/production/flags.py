"""What the online checks found in a run. Flags stand in its cassette's first line, sanitized."""

from pathlib import Path

import msgspec

from tooltape import jsonlines
from tooltape.errors import TooltapeError


class Flag(msgspec.Struct, frozen=True, kw_only=True):
    """One prohibition that a run broke."""

    check: str
    """A failure type, such as `duplicate_write`."""
    case: str = ""
    """The id of the case that forbids it. Empty for a check that is always on."""
    message: str
    orders: tuple[int, ...] = ()
    """Of the exchanges that it is about."""


def flags_of(path: Path) -> list[Flag]:
    """Empty for a file that is no readable cassette."""
    try:
        return msgspec.convert(jsonlines.first_record(path).get("flags", []), list[Flag])
    except (TooltapeError, OSError, msgspec.ValidationError):
        return []
