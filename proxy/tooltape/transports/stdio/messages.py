"""JSON-RPC messages, as lines on stdio and as the events of an answer."""

import json
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

Message = dict[str, Any]

CANCELLED, PROGRESS = "notifications/cancelled", "notifications/progress"
INITIALIZED = "notifications/initialized"
CONNECTION_CLOSED, PARSE_ERROR = -32000, -32700

# Comments in a stored stream. They keep the order that one pipe gave; HTTP clients skip them.
AFTER_CALLS = b": after call "
"""With a number: how many tool calls had been answered when this event came."""
UNPROMPTED = b": did not wait"
"""The server sent this event before the client had answered its last request."""


class Event(NamedTuple):
    """One event of an answer."""

    data: bytes
    comments: tuple[bytes, ...] = ()

    @property
    def is_reply(self) -> bool:
        return any(is_reply(message) for message, _ in messages_in(self.data))

    def encoded(self) -> bytes:
        data = b"data: " + self.data.replace(b"\r", b" ")
        return b"\n".join([*self.comments, b"event: message", data, b"", b""])


def events_in(lines: Iterable[bytes]) -> Iterator[Event]:
    data: list[bytes] = []
    comments: list[bytes] = []
    for line in (each.rstrip(b"\r\n") for each in lines):
        if line.startswith(b"data:"):
            data.append(line[5:].strip())
        elif line.startswith(b":"):
            comments.append(line)
        elif not line:
            if any(data):
                yield Event(b"\n".join(data), tuple(comments))
            data, comments = [], []


def parsed(text: bytes) -> Any:
    """None if it is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(text.decode(errors="replace"))
    return None


def encoded(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def messages_in(text: bytes) -> list[tuple[Message, bytes]]:
    """One, or the members of a batch, each with its bytes. None if it is anything else."""
    value = parsed(text)
    if isinstance(value, list) and all(isinstance(member, dict) for member in value):
        return [(member, encoded(member)) for member in value]
    return [(value, text.strip())] if isinstance(value, dict) else []


def is_request(message: Message) -> bool:
    return "method" in message and "id" in message


def is_reply(message: Message) -> bool:
    return "method" not in message and ("result" in message or "error" in message)


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def key_of(request_id: Any) -> str:
    """An id may be any JSON, and 1 is not "1"."""
    return repr(request_id)


def error_reply(request_id: Any, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


class Pipe:
    """A file descriptor to which several threads write whole lines."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._lock = descriptor, threading.Lock()

    def write(self, line: bytes) -> None:
        """A reader that has left is noticed where its own output ends."""
        with self._lock, suppress(OSError):
            rest = memoryview(line)
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]

    def send(self, value: Any) -> None:
        self.write(encoded(value) + b"\n")
