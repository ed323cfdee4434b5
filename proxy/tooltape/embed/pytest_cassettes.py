"""Which cassette is a test's own, and how the tests that name one cassette record it together."""

import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from tooltape import storage
from tooltape.embed.recording import Record

_LONGEST_NAME = 200  # bytes; of a file name's 255, a recording in progress needs some more
_KEPT_OF_NAME = 100


def own_cassette(
    test: pytest.Function, root: Path, neighbours: Iterable[pytest.Function], *, records: bool
) -> Path:
    """`cassettes/MODULE/TEST.jsonl`, with a hash if that is too long or could be another test's.

    `neighbours` are all the tests of its file, selected or not, so no selection changes a name.
    """
    name, folder = _file_name(test), root / "cassettes" / test.path.stem
    identity = f"{os.path.relpath(test.path, root)}::{test.nodeid.partition('::')[2]}"
    start = name.encode()[:_KEPT_OF_NAME].decode(errors="ignore")
    plain, hashed = folder / f"{name}.jsonl", folder / f"{start}-{_hash(identity)}.jsonl"
    if hashed.exists():
        return hashed
    is_too_long, has_plain = len(name.encode()) > _LONGEST_NAME, os.path.exists(plain)
    if has_plain and not records:
        return plain
    is_shared = _has_twin_file(test, root) or any(
        other.nodeid != test.nodeid and _file_name(other).lower() == name.lower()
        for other in neighbours
    )
    return hashed if is_shared or (is_too_long and not has_plain) else plain


def _file_name(test: pytest.Function) -> str:
    return re.sub(r"[^\w.-]+", "-", test.nodeid.partition("::")[2]).strip("-")


def _hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:10]


def _has_twin_file(test: pytest.Function, root: Path) -> bool:
    """Whether a file of the same name, in another folder, may hold a test of the same name."""
    name = re.escape(test.cls.__name__ if test.cls else test.originalname)
    twins = (path for path in _python_files(root).get(test.path.name, ()) if path != test.path)
    return any(re.search(rf"\b{name}\b|import \*", p.read_text(errors="replace")) for p in twins)


@cache
def _python_files(root: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for folder, below, names in os.walk(root):
        below[:] = [n for n in below if n[0] != "." and n not in ("node_modules", "site-packages")]
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            if path.is_file():
                found.setdefault(path.name, []).append(path)
    return found


@contextmanager
def recording_turn(
    cassette: Path, notes: Path, *, again: bool, **options: Any
) -> Iterator[Record | None]:
    """A recorder that adds to what this session has recorded there; None if none is called for.

    Tests take turns by a lock in `notes`, a folder that pytest-xdist's workers share. The locked
    file names where the session's recording is. Once a test fails, that is beside the old cassette.
    """
    note = notes / f"tooltape-{_hash(str(cassette.resolve()))}"
    old = note.with_suffix(".old")
    with note.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        begun = os.fsdecode(note.read_bytes())
        if begun or again or not cassette.exists():
            if not begun and cassette.exists():
                shutil.copyfile(cassette, old)
            target = Path(begun or cassette)
            protects = old.exists() and target == cassette
            record = Record(target, append=bool(begun), protect=protects, **options)
            try:
                yield record
            finally:
                if record.saved:
                    note.write_bytes(os.fsencode(record.saved))
                    if begun and record.saved != target:
                        with storage.replacing(cassette) as file:
                            file.write(old.read_bytes())
            return
    yield None
