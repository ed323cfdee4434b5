"""The one error that users see without a traceback."""

from pathlib import Path

INTERRUPTED = 130
"""The exit code of an eval or a sweep that a signal stopped."""


class TooltapeError(Exception):
    """Bad usage or a bad file. The message is one line that names the cause and the remedy."""


def bad_file(path: Path, line: int | None, problem: str) -> TooltapeError:
    return TooltapeError(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")


def unwritable(path: Path, error: OSError) -> TooltapeError:
    in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
    cause = "a file stands where its folder should be" if in_the_way else error.strerror
    return bad_file(path, None, f"cannot write it: {cause}; choose another path")
