"""Reads tooltape's own JSON Lines files: a header that names type and version, then records."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tooltape.errors import bad_file, reading
from tooltape.wire import jsontext


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their line ends."""
    with reading(path), open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            if (content := line.removeprefix(codecs.BOM_UTF8)).strip():
                yield number, content


def first_record(path: Path) -> dict[str, Any]:
    """The first line's object; empty if it is none."""
    try:
        record = next((jsontext.parse(line) for _, line in numbered_lines(path)), None)
    except RecursionError:
        return {}
    return record if isinstance(record, dict) else {}


def check_version(path: Path, header: dict[str, Any], newest: int) -> None:
    version = header.get("version")
    if not isinstance(version, int) or version < 1:
        raise bad_file(path, "its first line has no format version; restore it from git", 1)
    if version > newest:
        problem = f"format version {version} is newer than this tooltape reads ({newest})"
        raise bad_file(path, f"{problem}; upgrade tooltape", 1)
