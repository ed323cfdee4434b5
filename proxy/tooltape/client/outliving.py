"""Work that began in a replay of this process still belongs to it when the replay has closed."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any
from weakref import WeakKeyDictionary

from tooltape.client.ancestors import children
from tooltape.client.notices import mark_children

_POOL_THREADS = ("ThreadPoolExecutor", "asyncio_", "AnyIO worker")
"""They go on to other work, so only their jobs belong to a run."""
_open: list[str] = []
_of_threads: WeakKeyDictionary[threading.Thread, str] = WeakKeyDictionary()
_OF_JOB: ContextVar[str | None] = ContextVar("tooltape_job", default=None)


def replay_of_this_work() -> str | None:
    """The URL of the replay in which this thread, or its job in a pool, began."""
    return _OF_JOB.get() or (_of_threads.get(threading.current_thread()) if _of_threads else None)


@contextmanager
def claiming_new_work(url: str) -> Iterator[None]:
    _follow_threads_and_jobs()
    earlier = children(os.getpid())
    _open.append(url)
    try:
        yield
    finally:
        _open.remove(url)
        mark_children(children(os.getpid()) - earlier, url)


def is_pooled(thread: threading.Thread) -> bool:
    module = getattr(getattr(thread, "_target", None), "__module__", None)
    return module == "concurrent.futures.thread" or thread.name.startswith(_POOL_THREADS)


def _claimant() -> str | None:
    return next(iter(_open[-1:]), None) or replay_of_this_work()


@cache
def _follow_threads_and_jobs() -> None:
    from concurrent.futures import ThreadPoolExecutor

    start = threading.Thread.start
    submit: Callable[..., Any] = ThreadPoolExecutor.submit

    @wraps(start)
    def start_claimed(thread: threading.Thread, *args: Any, **options: Any) -> None:
        if (url := _claimant()) and not is_pooled(thread):
            _of_threads[thread] = url
        start(thread, *args, **options)

    @wraps(submit)
    def submit_claimed(pool: Any, work: Any, /, *args: Any, **options: Any) -> Any:
        url = _claimant()
        return submit(pool, carrying(_OF_JOB, url, work) if url else work, *args, **options)

    threading.Thread.start = start_claimed  # type: ignore[method-assign,assignment]
    ThreadPoolExecutor.submit = submit_claimed  # type: ignore[method-assign]


def carrying(variable: ContextVar[Any], value: Any, work: Callable[..., Any]) -> Callable[..., Any]:
    """The work with that variable set, since another thread does not inherit the context."""

    def job(*args: Any, **options: Any) -> Any:
        token = variable.set(value)
        try:
            return work(*args, **options)
        finally:
            variable.reset(token)

    return job
