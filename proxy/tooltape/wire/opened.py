"""What each opener of a wrapping gives."""

from collections.abc import Callable
from typing import NamedTuple

from tooltape.wire.limits import MAX_BODY_BYTES, MAX_EXPANSION
from tooltape.wire.message import Message


class Opened(NamedTuple):
    """The messages that a body holds, and the way back."""

    parts: list[Message]
    close: Callable[[list[Message]], bytes]
    """Makes a body of the same form around other parts."""


class ExpansionError(ValueError):
    """An archive holds more than its `Allowance`."""


class Allowance:
    """How many bytes may still be unpacked from one body, with all the archives inside it."""

    def __init__(self, body: bytes) -> None:
        self.left = min(MAX_BODY_BYTES, len(body) * MAX_EXPANSION)

    def spend(self, size: int) -> None:
        self.left = max(self.left - size, -1)
        if self.left < 0:
            raise ExpansionError
