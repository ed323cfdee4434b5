"""The one error that users see without a traceback."""

from __future__ import annotations  # function tools import this, also on Python 3.9

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

INTERRUPTED = 130
"""The exit code of an eval or a sweep that a signal stopped."""

_LFS_POINTER = "a Git LFS pointer stands in for the file; run 'git lfs pull'"
_MERGE_MARKER = "a marker of an unresolved merge; resolve it, or keep one side's file whole"


class TooltapeError(Exception):
    """Bad usage or a bad file. The message is one line that names the cause and the remedy."""


def bad_file(path: Path, problem: str, line: int | None = None) -> TooltapeError:
    """A bad `line` may be only a symptom of what git left in the file, which is then named."""
    if line:
        line, problem = _left_by_git(path) or (line, problem)
    return TooltapeError(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")


def _left_by_git(path: Path) -> tuple[int, str] | None:
    if not os.path.isfile(path):  # a pipe would block
        return None
    with suppress(OSError), open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            if number == 1 and line.startswith(b"version https://git-lfs"):
                return number, _LFS_POINTER
            if line.startswith((b"<<<<<<< ", b">>>>>>> ")):
                return number, _MERGE_MARKER
    return None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise bad_file(path, f"cannot read it: {error.strerror}; check the path") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes its folder first."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file stands where its folder should be" if in_the_way else error.strerror
        raise bad_file(path, f"cannot write it: {cause}; choose another path") from error
