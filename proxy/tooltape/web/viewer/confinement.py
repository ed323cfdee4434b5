"""Keeps the making of a page from reading outside the viewer's root, and from writing at all.

Stored files name other files, and a folder from elsewhere may hold links. So the check is not at
each reader, but where Python opens a file.
"""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

_READS = frozenset({"open", "os.scandir", "os.listdir"})
_CHANGES = frozenset({"os.mkdir", "os.remove", "os.rename", "os.rmdir"})
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_root: ContextVar[str | None] = ContextVar("root", default=None)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _is_importing() -> bool:
    """Modules are loaded when they are first needed, from wherever they are installed."""
    frame: Any = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


@cache
def _installed() -> tuple[str, ...]:
    """Templates and the data of libraries."""
    libraries = (entry for entry in sys.path if entry.endswith("-packages"))
    folders = (str(Path(__file__).parents[2]), *libraries)
    return (*map(os.path.abspath, folders), *map(os.path.realpath, folders))


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if (event not in _READS and event not in _CHANGES) or (root := _root.get()) is None:
        return
    if isinstance(arguments[0], int):  # a descriptor, which is open already
        return
    named = os.path.abspath(given := os.fsdecode(arguments[0] or "."))
    path = os.path.realpath(given)
    changes = event in _CHANGES or (event == "open" and arguments[2] & _WRITING)
    if not changes and _is_within(path, root):
        if os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path):
            return
        raise PermissionError(errno.EACCES, "it is no ordinary file")  # a pipe would never end
    if not changes and all(any(_is_within(p, f) for f in _installed()) for p in (named, path)):
        return
    if not _is_importing():
        reason = "the viewer changes nothing" if changes else "it lies outside the viewed path"
        raise PermissionError(errno.EACCES, reason)


@cache
def _start_checking() -> None:
    sys.addaudithook(_check)


@contextmanager
def confined(root: Path) -> Iterator[None]:
    _start_checking()
    token = _root.set(os.path.realpath(root))
    try:
        yield
    finally:
        _root.reset(token)
