"""The connections to a replay that await a next call. A new one costs more than its call does."""

from __future__ import annotations

import atexit
import os
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import socket
    from http.client import HTTPConnection

    from tooltape.client.finding import Run

_MOST = 8
_idle: list[tuple[Run, HTTPConnection]] = []
_lock = threading.Lock()


def take(run: Run) -> HTTPConnection | None:
    """Only one that is still open: a call is never sent twice, since it may be a write."""
    while True:
        with _lock:
            if not (found := next((each for each in reversed(_idle) if each[0] == run), None)):
                return None
            _idle.remove(found)
        if _is_quiet(found[1].sock):
            return found[1]
        found[1].close()


def keep(run: Run, connection: HTTPConnection) -> None:
    with _lock:
        _idle.append((run, connection))
        if len(_idle) > _MOST:
            _idle.pop(0)[1].close()


def close_all() -> None:
    with _lock:
        while _idle:
            _idle.pop()[1].close()


def _is_quiet(connection: socket.socket) -> bool:
    try:
        connection.setblocking(False)
        connection.recv(1)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _leave_to_parent() -> None:
    """Two processes on one connection would read each other's answers."""
    global _lock  # noqa: PLW0603
    _lock = threading.Lock()  # another thread may have held it
    close_all()


atexit.register(close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
