"""What the online checks found in a run. Flags stand in its cassette's first line, sanitized."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from tooltape import jsonlines, storage
from tooltape.cassette.format import INCOMPLETE
from tooltape.errors import TooltapeError

UNFLAGGED_SUFFIX = ".unflagged"
"""Of an empty file beside a cassette whose flags have yet to be written, in case of a crash."""


class Flag(msgspec.Struct, frozen=True, kw_only=True):
    """One prohibition that a run broke, or a gap in its recording."""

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


def gap_of(path: Path) -> str | None:
    """Why a cassette may lack calls."""
    return next((flag.message for flag in flags_of(path) if flag.check == INCOMPLETE), None)


def write_gap(path: Path, gap: str) -> None:
    """For a finished cassette that no check has read."""
    write_flags(path, [Flag(check=INCOMPLETE, message=gap)])


def write_flags(path: Path, flags: Sequence[Flag]) -> None:
    """Into a finished cassette, from which their messages must come."""
    with path.open("rb") as old, storage.replacing(path) as new:
        header = msgspec.json.decode(old.readline()) | {"flags": flags}
        new.write(msgspec.json.encode(header) + b"\n")
        shutil.copyfileobj(old, new)
        new.flush()
        os.fsync(new.fileno())
