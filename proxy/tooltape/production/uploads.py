"""Copies finished cassettes to an object store, on a thread of its own.

The folder is the queue. A receipt in `.uploaded/` says which state of a cassette the store has, so
whatever has no fitting receipt is sent at the next start, however this process ended.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Condition, Thread

from tooltape import jsonlines, storage
from tooltape.cassette.run_names import is_run_cassette
from tooltape.errors import TooltapeError
from tooltape.production.flags import flags_of
from tooltape.production.object_store import ObjectStore
from tooltape.text import counted, say

FIRST_PAUSE_S = 1.0
EXIT_PATIENCE_S = 10.0
_LONGEST_PAUSE_S = 60.0
_SPOOLED_S = 3600.0
"""How long a spool keeps what it has sent, so that a run that comes back is checked whole."""
_CAUSES = {
    "PermissionError": "access was denied",
    "NoCredentialsError": "no credentials were found",
    "FileNotFoundError": "there is no such bucket or folder",
    "EndpointConnectionError": "it cannot be reached",
}


class Uploads:
    """The uploads of one folder to one store."""

    def __init__(self, folder: Path, store: ObjectStore, *, is_spool: bool = False) -> None:
        self.done = self.failures = 0
        self._folder, self._store, self._is_spool = folder, store, is_spool
        self._receipts = folder / ".uploaded" / store.id
        self._queue: dict[Path, None] = {}
        self._is_sending = self._is_closing = False
        self._changed, self._problem = Condition(), ""
        self._thread = Thread(target=self._work, name="tooltape-uploads", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        with self._changed:
            return len(self._queue) + self._is_sending

    def add(self, path: Path) -> None:
        if _is_recorded_run(path) and not self.has(path):
            with self._changed:
                self._queue[path] = None
                self._changed.notify_all()

    def has(self, path: Path) -> bool:
        """Whether the store has the cassette as it is now."""
        try:
            return (self._receipts / path.name).read_bytes() == _state(path.stat())
        except OSError:
            return False

    def spent(self) -> Iterator[Path]:
        """The cassettes that a spool need keep no longer. Also clears away useless receipts."""
        for receipt in self._receipts.glob("[!.]*"):
            path = self._folder / receipt.name
            if not path.exists():
                receipt.unlink(missing_ok=True)
            elif self._is_spool and self.has(path):
                is_old = time.time() - path.stat().st_mtime > _SPOOLED_S
                if is_old or (self._is_closing and not flags_of(path)):  # the next start tells it
                    yield path

    def forget(self, path: Path) -> None:
        (self._receipts / path.name).unlink(missing_ok=True)

    def close(self) -> None:
        """Send the rest, for as long as the store keeps taking it."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        done = -1
        while self._thread.is_alive() and done != self.done:
            done = self.done
            self._thread.join(EXIT_PATIENCE_S)

    def describe(self) -> Iterator[str]:
        yield f"{counted(self.done, 'cassette')} uploaded to {self._store.shown}"
        if waiting := self.waiting:
            left = f"{counted(waiting, 'cassette')} not uploaded yet, and kept in {self._folder}/"
            yield f"{left}; the next 'tooltape record' to that store will send them"

    def _work(self) -> None:
        pause, last_tries = FIRST_PAUSE_S, 2
        while last_tries:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._is_closing)
                if not self._queue:
                    return
                del self._queue[path := next(iter(self._queue))]
                self._is_sending = True
            is_sent = self._try(path)
            with self._changed:
                self._is_sending = False
                if is_sent:
                    pause = FIRST_PAUSE_S
                    continue
                self._queue[path] = None  # at the back, so that one bad file holds up no other
                last_tries -= self._is_closing
                self._changed.wait_for(lambda: self._is_closing, pause)
                pause = min(pause * 2, _LONGEST_PAUSE_S)

    def _try(self, path: Path) -> bool:
        try:
            self._send(path)
        except Exception as error:  # each driver has its own, and their texts can quote a login
            self.failures += 1
            name = type(error).__name__
            if self._problem != (problem := _CAUSES.get(name, name)):
                self._problem = problem
                kept = f"cassettes wait in {self._folder}/"
                say([f"cannot upload to {self._store.shown}: {problem}; {kept}"])
            return False
        if self._problem:
            self._problem = ""
            say([f"uploads to {self._store.shown} work again"])
        return True

    def _send(self, path: Path) -> None:
        if not path.exists() or self.has(path):
            return
        with path.open("rb") as file:
            state, content = _state(os.fstat(file.fileno())), file.read()
        self._store.add(path.name, content)
        self._receipts.mkdir(0o700, parents=True, exist_ok=True)
        with storage.replacing(self._receipts / path.name) as receipt:
            receipt.write(state)
        self.done += 1


def _state(status: os.stat_result) -> bytes:
    return b"%d %d" % (status.st_size, status.st_mtime_ns)


def _is_recorded_run(path: Path) -> bool:
    with suppress(TooltapeError, OSError):
        is_recovered = ".recovered" in path.name and "run_file" in jsonlines.first_record(path)
        return is_recovered or is_run_cassette(path)
    return False
