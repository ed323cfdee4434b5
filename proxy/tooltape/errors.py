"""The one error that users see without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

INTERRUPTED = 130
"""The exit code of an eval or a sweep that a signal stopped."""


class TooltapeError(Exception):
    """Bad usage or a bad file. The message is one line that names the cause and the remedy."""


def bad_file(path: Path, problem: str, line: int | None = None) -> TooltapeError:
    return TooltapeError(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")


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
