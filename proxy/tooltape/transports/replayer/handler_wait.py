"""Lets the event loop serve other runs while one run waits for a slow handler.

A session decides a call in one go, and is not made for threads. So the deciding gets a thread, and
that thread and the loop take turns: the loop goes on only while the thread waits for the handler.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import TypeVar

from tooltape.handlers.process import WAIT, is_readable_within

T = TypeVar("T")

_BRIEF_S = 0.01
"""Most handlers answer within this, which is not worth a turn."""


class HandlerWait:
    """Decides one run's calls, one at a time and in order."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def enter(self, answering: AbstractContextManager[T]) -> AbstractContextManager[T]:
        """Enter it, and give what exits it. A call that its agent has left is still decided."""
        stack = ExitStack()
        deciding = asyncio.ensure_future(self._in_turns(lambda: stack.enter_context(answering)))
        is_cancelled = False
        while not deciding.done():
            try:
                await asyncio.wait([deciding])
            except asyncio.CancelledError:
                is_cancelled = True
        value = deciding.result()
        if is_cancelled and (task := asyncio.current_task()):
            task.cancel()

        @contextmanager
        def entered() -> Iterator[T]:
            with stack:
                yield value

        return entered()

    async def caught_up(self) -> None:
        """Returns once each call that has come so far is decided."""
        await asyncio.sleep(0)  # the latest may have yet to join the queue
        async with self._lock:
            pass

    async def _in_turns(self, work: Callable[[], T]) -> T:
        waits: SimpleQueue[tuple[int, float] | None] = SimpleQueue()
        woken: SimpleQueue[bool] = SimpleQueue()
        outcome: Future[T] = Future()

        def wait(descriptor: int, seconds: float) -> bool:
            if is_readable_within(descriptor, _BRIEF_S):
                return True
            waits.put((descriptor, seconds))
            return woken.get()

        def run() -> None:
            WAIT.set(wait)
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)
            waits.put(None)

        async with self._lock:
            threading.Thread(target=run, daemon=True).start()
            while wanted := waits.get():
                woken.put(await _is_readable(*wanted))
        return outcome.result()


async def _is_readable(descriptor: int, seconds: float) -> bool:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, readable.set)
    try:
        # If the loop is ending, the handler is given up, so that its process is stopped.
        with suppress(TimeoutError, asyncio.CancelledError):
            await asyncio.wait_for(readable.wait(), seconds)
    finally:
        loop.remove_reader(descriptor)
    return readable.is_set()
