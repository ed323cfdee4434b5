"""The runs of a recorder's folder. Listing reads no file, so a viewer pays only for its page.

files = run_files(folder)
page = [describe(path, catalog) for path in files[:50]]
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from tooltape.cassette.reader import Cassette
from tooltape.cassette.run_names import SUFFIX
from tooltape.errors import TooltapeError, reading
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.production.flags import Flag, flags_of
from tooltape.production.sampling import is_error
from tooltape.tools.catalog import Catalog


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


def run_files(folder: Path) -> list[Path]:
    """The one that was written last comes first."""
    dated = []
    with reading(folder), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # the recorder is at work
                if entry.name.endswith((SUFFIX, SUFFIX + PARTIAL_SUFFIX)) and entry.is_file():
                    dated.append((entry.stat().st_mtime_ns, entry.name))
    return [folder / name for _, name in sorted(dated, reverse=True)]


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
