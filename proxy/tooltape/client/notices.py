"""Notices of the runs that are open on this machine, and whose agent tooltape did not start.

A notice is a file that its process holds locked, so it ends with that process however it dies.
The folder is fixed, since an MCP server is started with almost none of the agent's variables.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from tooltape.client.ancestors import identity
from tooltape.errors import TooltapeError

if sys.platform != "win32":  # where no run can be open, but a decorated function must still work
    import fcntl

_SUFFIX, _CHILD_SUFFIX = ".open", ".child"
_SETTLED_NS = 2 * 10**9  # file times are coarse, so a fresh one may hide a second change
_last_seen_empty: list[tuple[int, int]] = []


class Notice(NamedTuple):
    """A run that is open."""

    url: str
    mode: str
    root: str
    """Its project's folder."""
    pid: int

    def covers(self, path: str) -> bool:
        return os.path.commonpath([self.root, os.path.realpath(path)]) == self.root


def _folder() -> str:
    return f"/tmp/tooltape-runs-{os.geteuid()}"


def _is_own(folder: str) -> bool:
    """Another user's notice could lead a tool's calls to them."""
    found = os.lstat(folder)
    return found.st_uid == os.geteuid() and not found.st_mode & 0o022


def _recorder_mark(url: str) -> str:
    return os.path.join(_folder(), f"{url.rstrip('/').rpartition(':')[2]}.recorder")


@contextmanager
def posted(url: str, mode: str, root: os.PathLike[str]) -> Iterator[None]:
    notice, folder = Notice(url, mode, os.path.realpath(root), os.getpid()), _folder()
    path = os.path.join(folder, f"{notice.pid}-{url.rpartition(':')[2]}{_SUFFIX}")
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        if not _is_own(folder):
            raise PermissionError(0, "others can write to it")
        descriptor = os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    except OSError as error:
        if mode == "replay":
            problem = f"{folder}: cannot leave the notice that keeps function tools from running"
            raise TooltapeError(f"{problem}: {error.strerror}; remove that folder") from error
        descriptor = None
    if descriptor is None:
        yield
        return
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        os.write(descriptor, json.dumps(notice).encode())
        os.replace(f"{path}.new", path)  # so that nobody reads it unlocked, or half written
        with suppress(FileNotFoundError):
            os.unlink(_recorder_mark(url))
        if mode == "record":
            os.close(os.open(_recorder_mark(url), os.O_CREAT, 0o600))
        yield
    finally:
        with suppress(FileNotFoundError):
            os.unlink(path)
        os.close(descriptor)


def open_notices() -> list[Notice]:
    """Each call of a tool outside a run asks, so an unchanged empty folder is not read again."""
    if sys.platform == "win32":
        return []
    folder = _folder()
    try:
        status = os.lstat(folder)
        if (version := (status.st_ino, status.st_ctime_ns)) in _last_seen_empty:
            return []
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
        names = os.listdir(folder) if _is_own(folder) else []
    except (FileNotFoundError, NotADirectoryError):
        return []
    paths = [os.path.join(folder, name) for name in names if name.endswith(_SUFFIX)]
    _last_seen_empty[:] = [version] if is_settled and not paths else []
    return sorted(filter(None, map(_read, paths)))


def _read(path: str) -> Notice | None:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return _parsed(file.read(), path)
        with suppress(OSError):
            os.unlink(path)  # its process was killed
    return None


def _parsed(data: bytes, path: str) -> Notice:
    """A later release may add fields. A damaged one may be a replay's, so no tool runs."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        notice = Notice(*json.loads(data)[: len(Notice._fields)])
        if list(map(type, notice)) == [str, str, str, int] and os.path.isabs(notice.root):
            return notice
    raise TooltapeError(f"the tool did not run, since {path} is damaged; end the run that holds it")


def mark_children(pids: Iterable[int], url: str) -> None:
    """These outlive their replay, and may not have looked for it yet. A mark outlives us too."""
    if not (living := list(filter(None, map(identity, pids)))):
        return
    folder = _folder()
    with suppress(OSError):
        for each in living:
            with suppress(FileExistsError):
                os.symlink(url, os.path.join(folder, each + _CHILD_SUFFIX))
        for name in os.listdir(folder):
            marked, suffix = os.path.splitext(name)
            if suffix == _CHILD_SUFFIX and identity(int(marked.partition("-")[0])) != marked:
                os.unlink(os.path.join(folder, name))


def replay_that_left(pids: Iterable[int]) -> str | None:
    """The URL of a closed replay during which one of these processes was started."""
    for each in filter(None, map(identity, pids)):
        with suppress(OSError):
            url = os.readlink(os.path.join(_folder(), each + _CHILD_SUFFIX))
            return url if _is_own(_folder()) else None
    return None


def was_recorder(url: str) -> bool:
    """Whether the last run on this loopback port was a recorder, though it may be gone."""
    is_here = url.rpartition("@")[2].removeprefix("http://").startswith(("127.", "localhost:"))
    return (
        is_here
        and sys.platform != "win32"
        and os.path.exists(_recorder_mark(url))
        and _is_own(_folder())
    )
