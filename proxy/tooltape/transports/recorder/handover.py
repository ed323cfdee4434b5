"""What the proxy and its store worker say to each other, over a socket pair of their own.

The proxy sends jobs. The worker does them in order, and answers each with a `StoreReport`:

    proxy     Open     Store  Store  Tidy     Finish
    worker        done=1          done=2  done=3  done=4    done=5, and it exits

A frame is a pickle and two bodies, after their three lengths. The bodies stand apart so that the
proxy sends the pieces in which an answer came, and never copies it.
"""

import pickle
import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tooltape.session.record_counts import Figures
from tooltape.transports.links import Links
from tooltape.wire import events
from tooltape.wire.message import Exchange, Request, Response

LENGTHS = struct.Struct("!QQQ")
BACKLOG_PATH = "/_tooltape/backlog"
"""On the recorder's port: how many exchanges the worker has yet to store."""


class Open(NamedTuple):
    """Open the store. `secrets` are to be looked for in all traffic."""

    secrets: list[str]


class Store(NamedTuple):
    """An exchange less its bodies, which follow it in the frame."""

    head: Exchange
    run_id: str
    links: Links | None
    arrived_bytes: Sequence[int]
    arrived_ms: Sequence[float]
    """For a stream of events: how much of it had come, by when."""

    def exchange(self, sent: bytes, answered: bytes) -> Exchange:
        request = self.head.request.with_body(sent)
        response = self.head.response and self.head.response.with_body(answered)
        ends = events.event_ends(answered) if self.arrived_ms else ()
        event_ms = tuple(self.arrived_ms[bisect_left(self.arrived_bytes, end)] for end in ends)
        if self.links:  # the port's URL also travels to other hosts, as in a model's prompt
            request = self.links.request_for_api(request)
            response = response and self.links.for_api(response)
        return replace(self.head, request=request, response=response, event_ms=event_ms)


class MarkGap(NamedTuple):
    """An exchange of this run was dropped, and counted, before it was handed over."""

    reason: str
    run_id: str


class Learn(NamedTuple):
    """An answer that told a run about its tools."""

    request: Request
    response: Response
    run_id: str


class CountBlocked(NamedTuple):
    """A write that was held back. Only its sanitized name may be told."""

    request: Request


class Tidy(NamedTuple):
    """Finish a folder's idle runs, but for those with a call in flight."""

    busy: set[str]


class Finish(NamedTuple):
    """The last job of a recording that ran to its end."""

    failed: bool


class Abandon(NamedTuple):
    """The last job of a recorder that met an error."""


Job = Open | Store | MarkGap | Learn | CountBlocked | Tidy | Finish | Abandon


class FolderReport(Struct, kw_only=True):
    """The figures of a `RunFolder` and its uploads."""

    runs: dict[str, int]
    flagged: dict[str, int]
    flagged_at: dict[str, float]
    open_runs: int
    finishing: int
    uploads: int
    upload_failures: int
    uploads_waiting: int


class StoreReport(Struct, kw_only=True):
    """How the store stands, after `done` jobs."""

    done: int = 0
    path: str = ""
    figures: Figures = {}
    folder: FolderReport | None = None
    error: Exception | None = None
    """Why it could not be opened or finished, in words that are fit to be shown."""
    saved: Path | None = None
    """After `Finish`, this and `originals` are those of the `RecordSession`."""
    originals: list[Exchange] | None = None
    is_unfinished: bool = False
    closing_lines: list[str] = []


def framed(message: Job | StoreReport, sent: bytes = b"", *answered: bytes) -> list[bytes]:
    packed = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    start = LENGTHS.pack(len(packed), len(sent), sum(map(len, answered))) + packed
    return list(filter(None, (start, sent, *answered)))


def frames_in(stream: BinaryIO) -> Iterator[tuple[Any, bytes, bytes]]:
    """Until the stream ends. A frame that was cut off is left out."""
    while len(start := stream.read(LENGTHS.size)) == LENGTHS.size:
        lengths = LENGTHS.unpack(start)
        packed, sent, answered = parts = [stream.read(length) for length in lengths]
        if tuple(map(len, parts)) != lengths:
            return
        yield pickle.loads(packed), sent, answered
