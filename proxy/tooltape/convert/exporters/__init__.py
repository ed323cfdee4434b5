"""Writes cassettes in other tools' formats. One module a format."""

from collections.abc import Callable
from pathlib import Path

from tooltape.cassette.reader import Cassette
from tooltape.convert.exporters import har, vcr
from tooltape.errors import bad_file

Export = tuple[bytes, list[str]]
"""A file's content, and what the user should know about it."""

FORMATS: dict[str, Callable[[Cassette], Export]] = {
    "har": har.export,
    "vcr": vcr.export,
}


def export_cassette(format_name: str, path: Path) -> Export:
    return FORMATS[format_name](finished_cassette(path))


def finished_cassette(path: Path) -> Cassette:
    cassette = Cassette(path)
    if cassette.is_partial:
        problem = "it is unfinished, so not yet fully sanitized; 'tooltape import' it first"
        raise bad_file(cassette.path, problem)
    return cassette
