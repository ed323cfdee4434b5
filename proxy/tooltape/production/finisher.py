"""The thread that finishes cassettes. Nobody waits for it, and its queue can be jumped."""

import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from threading import Condition, Thread

from tooltape.diagnostics import InternalErrors

_BRIEF_S = 0.1


class Finisher:
    """Runs jobs, each of which is about one path. Those of one path keep their order."""

    def __init__(self, errors: InternalErrors) -> None:
        self._errors, self._changed = errors, Condition()
        self._queue: OrderedDict[Path, list[Callable[[], None]]] = OrderedDict()
        self._current: Path | None = None
        self._quick_until = 0.0
        self._was_quick, self._is_closed = True, False
        self._thread = Thread(target=self._work, name="tooltape-finisher", daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        return len(self._queue) + (self._current is not None)

    def submit(self, path: Path, job: Callable[[], None]) -> None:
        with self._changed:
            self._queue.setdefault(path, []).append(job)
            self._changed.notify_all()

    def has(self, path: Path) -> bool:
        with self._changed:
            return path == self._current or path in self._queue

    def hurry(self, path: Path) -> bool:
        """Put its jobs first. Whether they are done, after a brief wait if jobs are quick."""
        with self._changed:
            if path in self._queue:
                self._queue.move_to_end(path, last=False)
            is_quick = self._was_quick and not (self._current and self._is_overdue())
            return self._changed.wait_for(lambda: not self.has(path), _BRIEF_S * is_quick)

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.backlog)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _is_overdue(self) -> bool:
        return time.monotonic() > self._quick_until

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._is_closed)
                if not self._queue:
                    return
                self._current, jobs = self._queue.popitem(last=False)
                self._quick_until = time.monotonic() + _BRIEF_S
            while jobs:  # popped, so that a finished run's memory goes at once
                self._errors.caught()(jobs.pop(0))()
            with self._changed:
                self._current, self._was_quick = None, not self._is_overdue()
                self._changed.notify_all()
