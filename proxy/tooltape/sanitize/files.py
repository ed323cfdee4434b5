"""Writes whole files. Cassettes and traces, which grow by lines, have writers of their own."""

import os
from pathlib import Path

from tooltape import storage
from tooltape.errors import writing
from tooltape.sanitize.clean import Clean


def _encoded(content: Clean[bytes] | Clean[str]) -> bytes:
    return text.encode(errors="replace") if isinstance(text := content.value, str) else text


def write_file(path: Path, content: Clean[bytes] | Clean[str]) -> None:
    """A new file is private, and an old one gives way only to a whole one."""
    with writing(path), storage.replacing(path) as file:
        file.write(_encoded(content))


def create_file(path: Path, content: Clean[bytes] | Clean[str], *, reuse: bool = False) -> bool:
    """For people to edit and commit. False if the name is taken; with `reuse`, by other content."""
    with writing(path):
        if os.path.lexists(path):
            return reuse and path.is_file() and path.read_bytes() == _encoded(content)
        with path.open("xb") as file:
            file.write(_encoded(content))
    return True


def append_file(path: Path, content: Clean[str]) -> None:
    """To a file that people edit, which is made if there is none."""
    with writing(path), path.open("ab") as file:
        file.write(_encoded(content))
