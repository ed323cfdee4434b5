"""Private files: the per-user folder, and writes that never leave half a file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

import platformdirs

from tooltape.errors import TooltapeError

_REMEDY = "set TOOLTAPE_HOME to a private folder for tooltape's key and certificates"


def home_path() -> Path:
    """The folder, outside any project, that holds the user's key and certificate authority."""
    if not (name := os.environ.get("TOOLTAPE_HOME") or _user_folder()):
        raise TooltapeError(f"HOME is not set, and this user has no home folder; {_REMEDY}")
    return Path(name)


def home() -> Path:
    """That folder, made on first use."""
    folder = home_path()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise TooltapeError(f"{folder}: cannot make it: {error.strerror}; {_REMEDY}") from error
    return folder


def _user_folder() -> str | None:
    """With no home, platformdirs raises or leaves the `~` in, by its version."""
    try:
        folder = platformdirs.user_data_dir("tooltape")
    except RuntimeError:
        return None
    return folder if os.path.isabs(folder) else None


@contextmanager
def _draft_beside(path: Path) -> Iterator[tuple[IO[bytes], Path]]:
    """An error about the draft names `path`, which is the name that the user knows."""
    draft = path.parent / f".tooltape-{secrets.token_hex(8)}.tmp"
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600)) as file:
            yield file, draft
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` only once it is whole.

    A new file is private. An old one keeps its permissions, and a link to it stays a link.
    """
    path = Path(os.path.realpath(path))
    with _draft_beside(path) as (file, draft):
        yield file
        file.flush()
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)


def create_once(path: Path, content: bytes) -> None:
    """Create a private file. When several processes race, all end up with the winner's."""
    with _draft_beside(path) as (file, draft):
        file.write(content)
        file.flush()
        try:
            os.link(draft, path)
        except FileExistsError:
            return
