import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock

from tooltape.session.record import RecordCounts

PATIENCE_S = 2.0
_MAX_BACKLOG_BYTES = 256 * 2**20
_OVERHEAD_BYTES = 4096


class BackgroundWriter:
    """Sanitizes and stores on a thread of its own, so that a stuck disk never stops the agent."""

    def __init__(self, tally: RecordCounts) -> None:
        self._dropped, self._errors = tally.dropped, tally.internal_errors
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="tooltape-writer")
        self.backlog_bytes, self._is_closed = 0, False
        self._queued_at: deque[float] = deque()
        self._lock = Lock()

    @property
    def delay_s(self) -> float:
        """How long the oldest unfinished job has waited."""
        with self._lock:
            return time.monotonic() - self._queued_at[0] if self._queued_at else 0.0

    def submit(
        self, job: Callable[[], None], size: int = 0, then: Callable[[], None] = lambda: None
    ) -> None:
        """Run a job in turn, and `then` on the event loop, once or twice.

        `then` comes when the job is done, or when the oldest unfinished job has waited PATIENCE_S.
        So a stuck disk delays the first answers, and none after them.
        """
        size += _OVERHEAD_BYTES
        with self._lock:
            if self._is_closed or self.backlog_bytes > _MAX_BACKLOG_BYTES:
                why = "had ended" if self._is_closed else "fell too far behind the traffic"
                self._dropped[f"storing {why}"] += 1
                then()
                return
            self.backlog_bytes += size
            self._queued_at.append(time.monotonic())
            patience_s = self._queued_at[0] + PATIENCE_S - self._queued_at[-1]
        loop = asyncio.get_running_loop()
        timer = loop.call_later(patience_s, then)

        def done() -> None:
            timer.cancel()
            then()

        def run() -> None:
            with self._errors.caught():
                job()
            with self._lock:
                self.backlog_bytes -= size
                self._queued_at.popleft()
            loop.call_soon_threadsafe(done)

        self._thread.submit(run)

    def chore(self, job: Callable[[], None]) -> Future[None]:
        """Run a job in turn that no exchange depends on."""
        return self._thread.submit(self._errors.caught()(job))

    def close(self) -> None:
        self._is_closed = True
        self._thread.shutdown()
