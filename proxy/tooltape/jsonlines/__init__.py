"""Reads tooltape's own JSON Lines files: a header that names type and version, then records."""

import codecs
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tooltape.errors import bad_file, reading
from tooltape.jsonlines.unfolding import Unfolder
from tooltape.wire import jsontext


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their line ends. Pass each to `whole` to decode it."""
    with reading(path), open(path, "rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        lines = _numbered(file)
        if (first := next(lines, None)) is None:
            return
        yield first
        unfolder, start, last = Unfolder(), file.tell(), None
        for last in lines:
            unfolder.expect(last[1])
        file.seek(start)
        # A file that is still being written is read as far as it went the first time.
        for number, line in _numbered(file, first[0] + 1) if last else ():
            if last and number >= last[0]:
                yield last[0], unfolder.link(last[1])
                return
            yield number, unfolder.link(line)


def _numbered(file: Iterable[bytes], start: int = 1) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(file, start):
        if (content := line.removeprefix(codecs.BOM_UTF8)) and not content.isspace():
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
