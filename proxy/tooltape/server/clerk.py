"""Sanitizes and stores on a thread of its own, so that a slow disk never holds up the agent."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Lock

_PATIENCE_S = 0.05
_MAX_BACKLOG_BYTES = 256 * 2**20
_OVERHEAD_BYTES = 4096


class Clerk:
    def __init__(self, dropped: Counter[str]) -> None:
        self._dropped = dropped
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="tooltape-clerk")
        self._backlog_bytes = 0
        self._lock = Lock()

    def file(self, job: Callable[[], None], size: int = 0) -> None:
        """Run a job in turn. When there is no backlog, wait a moment for it.

        So an exchange is normally on disk before the agent has its last byte, and survives kill -9.
        """
        size += _OVERHEAD_BYTES
        with self._lock:
            backlog = self._backlog_bytes
            if backlog > _MAX_BACKLOG_BYTES:
                self._dropped["storing fell too far behind the traffic"] += 1
                return
            self._backlog_bytes += size

        def run() -> None:
            try:
                job()
            finally:
                with self._lock:
                    self._backlog_bytes -= size

        future: Future[None] = self._thread.submit(run)
        if not backlog:
            wait([future], _PATIENCE_S)

    def chore(self, job: Callable[[], None]) -> Future[None]:
        """Run a job in turn that no exchange depends on."""
        return self._thread.submit(job)

    def close(self) -> None:
        self._thread.shutdown()
