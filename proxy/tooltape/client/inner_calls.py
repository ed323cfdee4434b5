"""Marks the HTTP that a function tool makes while it is recorded, so that it is not stored too.

The mark is a header, which the recorder removes. It is added only once a request has its
connection, and only if the recorder itself reads that connection, so no API ever sees it.
"""

from __future__ import annotations

import copy
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any

from tooltape.client.import_watcher import ImportWatcher
from tooltape.client.outliving import carrying, is_pooled
from tooltape.client.protocol import AUTHORITY_NAME, INSIDE_HEADER

_RECORDERS: ContextVar[list[Any] | None] = ContextVar("tooltape_inside", default=None)
"""The recorder's address, until the tool returns. A task that it leaves behind shares the list."""
_lock = threading.Lock()


def is_inside() -> bool:
    return bool(_RECORDERS.get())


@contextmanager
def marked(recorder: tuple[str, int] | None) -> Iterator[None]:
    if recorder:
        _adjust_clients()
    recorders = [recorder] if recorder else []
    token = _RECORDERS.set(recorders)
    try:
        yield
    finally:
        recorders.clear()
        with suppress(ValueError):  # a coroutine may be closed from another context
            _RECORDERS.reset(token)


def _is_read_by_recorder(peer: Any, tls: Any) -> bool:
    """Under `exclude_hosts` it passes TLS on unopened, and the certificate is then the API's."""
    if tuple(peer[:2]) not in (_RECORDERS.get() or ()):
        return False
    return tls is None or AUTHORITY_NAME.encode() in tls.getpeercert(True)


def _wrap(owner: Any, name: str, before: Callable[..., tuple[Any, ...]]) -> None:
    """Inside a tool, `before` may change the method's positional arguments."""
    if not (original := getattr(owner, name, None)):
        return

    @wraps(original)
    def method(*args: Any, **options: Any) -> Any:
        return original(*(before(*args) if is_inside() else args), **options)

    setattr(owner, name, method)


def _adjust_http_client(module: Any) -> None:
    """urllib, urllib3, requests and botocore."""

    def mark(connection: Any, *rest: Any) -> tuple[Any, ...]:
        if connection.sock is None and connection.auto_open:
            connection.connect()  # as sending is about to
        with suppress(Exception):
            tls = connection.sock if hasattr(connection.sock, "getpeercert") else None
            if _is_read_by_recorder(connection.sock.getpeername(), tls):
                connection.putheader(INSIDE_HEADER, "1")
        return connection, *rest

    _wrap(module.HTTPConnection, "endheaders", mark)


def _adjust_httpcore(module: Any) -> None:
    def mark(connection: Any, *rest: Any) -> tuple[Any, ...]:
        with suppress(Exception):
            request, about = copy.copy(rest[0]), connection._network_stream.get_extra_info
            is_read = _is_read_by_recorder(about("server_addr"), about("ssl_object"))
            if is_read and request.method != b"CONNECT":
                request.headers = [*request.headers, (INSIDE_HEADER.encode(), b"1")]
                return connection, request
        return connection, *rest

    _wrap(module.HTTP11Connection, "handle_request", mark)
    _wrap(module.AsyncHTTP11Connection, "handle_async_request", mark)


def _adjust_aiohttp(module: Any) -> None:
    def mark(request: Any, *rest: Any) -> tuple[Any, ...]:
        with suppress(Exception):
            about = rest[0].transport.get_extra_info
            is_read = _is_read_by_recorder(about("peername"), about("ssl_object"))
            if is_read and request.method != "CONNECT":
                request.headers[INSIDE_HEADER] = "1"
        return request, *rest

    _wrap(module.ClientRequest, "send", mark)


def _adjust_thread_pools(module: Any) -> None:
    def carry(pool: Any, work: Any, *rest: Any) -> tuple[Any, ...]:
        return pool, carrying(_RECORDERS, _RECORDERS.get(), work), *rest

    _wrap(module.ThreadPoolExecutor, "submit", carry)


def _adjust_threads(module: Any) -> None:
    def carry(thread: Any, *rest: Any) -> tuple[Any, ...]:
        if not (thread.daemon or is_pooled(thread)):  # those may serve others meanwhile
            thread.run = carrying(_RECORDERS, _RECORDERS.get(), thread.run)
        return thread, *rest

    _wrap(module.Thread, "start", carry)


_ADJUSTERS = {
    "http.client": _adjust_http_client,
    "httpcore": _adjust_httpcore,
    "httpcore2": _adjust_httpcore,
    "aiohttp.client_reqrep": _adjust_aiohttp,
    "concurrent.futures.thread": _adjust_thread_pools,
    "threading": _adjust_threads,
}


def _adjust(module: Any) -> None:
    with suppress(AttributeError, KeyError):  # another version's requests are merely stored too
        _ADJUSTERS[module.__name__](module)


_WATCHER = ImportWatcher(_ADJUSTERS, _adjust)


def _adjust_clients() -> None:
    """Those that are loaded, and each other one when a tool imports it."""
    with _lock:
        if _WATCHER.start():
            for name in _ADJUSTERS.keys() & sys.modules.keys():
                _adjust(sys.modules[name])
