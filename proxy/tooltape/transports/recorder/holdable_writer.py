import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any


class HoldableWriter:
    """A client's StreamWriter that can hold an answer's end for the disk, and keep its order."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._holds: deque[list[Callable[[], None]]] = deque()
        """For each, what was to be done after it and before the next."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._writer, name)

    def hold(self) -> Callable[[], None]:
        """Returns the release, which ends all earlier holds too and may be called again."""
        own: list[Callable[[], None]] = []
        self._holds.append(own)

        def release() -> None:
            while any(hold is own for hold in self._holds):
                for action in self._holds.popleft():
                    if not self._writer.is_closing():
                        with suppress(OSError):  # the client has left
                            action()

        return release

    def write(self, data: bytes) -> None:
        self._in_turn(partial(self._writer.write, data))

    def write_eof(self) -> None:
        self._in_turn(self._writer.write_eof)

    def close(self) -> None:
        self._in_turn(self._writer.close)

    def _in_turn(self, action: Callable[[], None]) -> None:
        if self._holds:
            self._holds[-1].append(action)
        else:
            action()
