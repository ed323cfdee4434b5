"""The runs of a recorder's folder. Listing reads no file, so a viewer pays only for its page.

files = run_files(folder)
page = [describe(path, catalog) for path in files[:50]]
"""

import os
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from tooltape.cassette.reader import Cassette
from tooltape.cassette.run_names import SUFFIX
from tooltape.errors import TooltapeError, reading
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.production.flags import Flag, flags_of
from tooltape.production.sampling import is_error
from tooltape.tools.catalog import Catalog

_SUFFIXES = (SUFFIX, SUFFIX + PARTIAL_SUFFIX)


class RunRow(msgspec.Struct, kw_only=True):
    """One run in a list."""

    run: str
    path: str
    state: Literal["finished", "partial", "damaged"]
    started_at: str | None = None
    calls: int = 0
    writes: int = 0
    errors: int = 0
    flags: list[Flag] = []
    problem: str | None = None
    """Of a damaged file, whose counts are of what comes before the damage."""


class RunFile(NamedTuple):
    """Equal for as long as the file is unchanged, so it serves as a cache's key."""

    written_ns: int
    name: str
    size: int


def list_runs(folder: Path) -> list[RunFile]:
    """The one that was written last comes first."""
    found = []
    with reading(folder), os.scandir(folder) as entries:
        for entry in entries:
            try:
                if entry.name.endswith(_SUFFIXES) and entry.is_file():
                    status = entry.stat()
                    found.append(RunFile(status.st_mtime_ns, entry.name, status.st_size))
            except OSError:  # the recorder has just moved it, or it is a link that leads nowhere
                continue
    return sorted(found, reverse=True)


def run_files(folder: Path) -> list[Path]:
    return [folder / file.name for file in list_runs(folder)]


def describe(path: Path, catalog: Catalog) -> RunRow:
    """Never raises for a bad file."""
    name = path.name.removesuffix(PARTIAL_SUFFIX)
    row = RunRow(
        run=name.removesuffix(SUFFIX),
        path=str(path),
        state="finished" if name == path.name else "partial",
        flags=flags_of(path),
    )
    try:
        for _, exchange, _ in Cassette(path).entries():
            if exchange.widened:
                continue
            if started := exchange.started_at:
                row.started_at = min(started, row.started_at or started)
            call = catalog.read(exchange.request)
            row.calls += call.type in ("tool_call", "model_call")
            row.writes += call.is_ledger_write
            row.errors += is_error(exchange, catalog)
    except (TooltapeError, ValueError, RecursionError) as error:
        row.state = "damaged"
        row.problem = str(error) if isinstance(error, TooltapeError) else f"{path}: unreadable"
    return row
