"""Gives each start of an agent all of tooltape's own stdin, from its first byte."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from threading import Condition, Thread

_CHUNK_BYTES = 2**16


class RepeatedInput:
    """A pipe that can be read many times. It passes bytes on as they come, since it may not end."""

    def __init__(self, descriptor: int = 0) -> None:
        self._chunks: list[bytes] = []
        """An empty one is the end."""
        self._grown = Condition()
        Thread(target=self._gather, args=[descriptor], daemon=True).start()

    @contextmanager
    def from_the_start(self) -> Iterator[int]:
        reading, writing = os.pipe()
        Thread(target=self._feed, args=[writing], daemon=True).start()
        try:
            yield reading
        finally:
            os.close(reading)

    def _gather(self, descriptor: int) -> None:
        while not self._chunks or self._chunks[-1]:
            chunk = b""
            with suppress(OSError):  # stdin is closed
                chunk = os.read(descriptor, _CHUNK_BYTES)
            with self._grown:
                self._chunks.append(chunk)
                self._grown.notify_all()

    def _feed(self, descriptor: int) -> None:
        with suppress(OSError), open(descriptor, "wb") as pipe:  # the agent may be gone
            for position in count():
                with self._grown:
                    while position == len(self._chunks):
                        self._grown.wait()
                if not self._chunks[position]:
                    return
                pipe.write(self._chunks[position])
                pipe.flush()
