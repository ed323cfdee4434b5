"""Reads other tools' recordings as exchanges, not yet sanitized. One module a format."""

from collections.abc import Callable
from pathlib import Path

from tooltape.convert.importers import flows, har, own_format, traces, vcr
from tooltape.convert.importers.entries import Imported
from tooltape.convert.importers.source import Source
from tooltape.convert.importers.traces.stored import ImportedTrace
from tooltape.errors import bad_file

# Each gives None for a file in another format. Those that need no parsed document come first.
_FORMATS: dict[str, Callable[[Source], Imported | None]] = {
    "tooltape cassette": own_format.read,
    "mitmproxy flow file": flows.read,
    "HAR file": har.read,
    "vcrpy cassette": vcr.read,
}


def read_recording(path: Path) -> tuple[str, Imported | list[ImportedTrace]]:
    """The name of the file's format, which only its content decides, and what it holds."""
    source = Source(path)
    for name, read in _FORMATS.items():
        if read is har.read and (found := traces.read_traces(source)):  # JSON lines are no document
            return found
        if imported := read(source):
            return name, imported
    known = ", ".join([*_FORMATS, *traces.FORMATS])
    raise bad_file(path, f"not a recording; give one of: {known}")
