"""What lies in and below a folder, by names and first lines alone."""

import os
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from tooltape import jsonlines
from tooltape.cassette.run_names import SUFFIX
from tooltape.errors import TooltapeError
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.web.viewer.file_versions import Version, version_of
from tooltape.web.viewer.kinds import Kind, kind_of

_DEPTH = 3
_MOST_FOLDERS = 5000
_MOST_OPENED = 200
"""Only a recorder leaves more files than this in a folder, so they are counted as cassettes."""
_FOREIGN = frozenset({"node_modules", "__pycache__", "site-packages"})
_OF_AN_ENVIRONMENT = frozenset({"pyvenv.cfg", "conda-meta"})


@dataclass
class Contents:
    """The finds of one search."""

    evals: list[Path] = field(default_factory=list)
    sweeps: list[Path] = field(default_factory=list)
    traces: list[Path] = field(default_factory=list)
    """With the folders of trials that belong to no eval or sweep."""
    cassettes: dict[Path, int] = field(default_factory=dict)
    """How many, in each folder below that has any."""
    unsearched: list[Path] = field(default_factory=list)
    """Folders that lie too deep, came too late, or cannot be read."""


@lru_cache(maxsize=8192)
def _kind_of_file(path: Path, _version: Version) -> Kind | None:
    with suppress(TooltapeError, OSError):
        # One whose first line is damaged counts, or its folder might have no link.
        return kind_of(path) or (None if jsonlines.first_record(path) else "cassette")
    return None


def _listed(folder: Path) -> tuple[list[str], list[str]]:
    """The names of its folders, and of its files of lines. No link to a folder is followed."""
    folders, files = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in _OF_AN_ENVIRONMENT:
                return [], []
            if entry.name.startswith(".") or entry.name in _FOREIGN:
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif entry.name.endswith((SUFFIX, SUFFIX + PARTIAL_SUFFIX)) and entry.is_file():
                files.append(entry.name)
    return sorted(folders, reverse=True), files


def search(top: Path) -> Contents:
    """The nearest first, so that a vast tree hides nothing that lies beside it."""
    found, waiting, seen = Contents(), deque([(top, 0)]), 0
    by_kind = {"eval": found.evals, "sweep": found.sweeps, "trial": found.traces}
    while waiting:
        folder, depth = waiting.popleft()
        seen += 1
        if depth > _DEPTH or seen > _MOST_FOLDERS:
            found.unsearched.append(folder)
            continue
        try:
            if (kind := kind_of(folder)) in by_kind:
                by_kind[str(kind)].append(folder)
                continue
            folders, files = _listed(folder)
        except OSError:
            if folder == top:
                raise
            found.unsearched.append(folder)
            continue
        waiting.extend((folder / name, depth + 1) for name in folders)
        count = len(files)
        if count <= _MOST_OPENED:
            paths = [folder / name for name in files]
            kinds = {path: _kind_of_file(path, version_of(path)) for path in paths}
            found.traces += [path for path in paths if kinds[path] == "trace"]
            count = sum(kind == "cassette" for kind in kinds.values())
        if count and folder != top:
            found.cassettes[folder] = count
    return found
