"""The proxy's end of the line to the store worker. Nothing here makes the event loop wait.

An answer's end is held until its exchange is on disk, but only while storing keeps up:

    a small call, the worker idle        held for the millisecond that storing takes
    an answer with 5,000 customers       held for PATIENCE_S, and stored seconds later
    small calls in those seconds         not held; their exchanges queue in the worker's memory
"""

import asyncio
import pickle
import selectors
import socket
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from tooltape.session.record_counts import RecordCounts
from tooltape.text import say
from tooltape.transports.recorder.handover import LENGTHS, Job, MarkGap, Store, StoreReport, framed

PATIENCE_S = 0.01
WARM_UP_PATIENCE_S = 0.5
"""For the first small exchanges, over which the worker imports what makes stand-ins."""
_WARM_UP_EXCHANGES, _WARM_UP_BACKLOG_BYTES = 32, 2**15
WORKER_DIED = "the process that stores them died"
TOO_FAR_BEHIND = "storing fell too far behind the traffic"
_QUICK_BACKLOG_BYTES = 2**18
_MAX_BACKLOG_BYTES = 256 * 2**20
_ROOM_FOR_GAPS_BYTES = 2**30
"""Beyond the backlog's limit. As jobs are counted, that is a mark for each of 260,000 runs."""
_OVERHEAD_BYTES = 4096
_SOCKET_BYTES = 4 * 2**20
_PIECES_A_SEND = 64

Release = Callable[[], None]


@dataclass(slots=True)
class _Pending:
    """A job that the worker has not yet done."""

    size: int
    is_exchange: bool
    queued_at: float
    release: Release | None = None
    timer: asyncio.TimerHandle | None = None

    def let_go(self) -> None:
        if self.timer and self.release:
            self.timer.cancel()
            self.release()


class BackgroundWriter:
    """Hands jobs to the worker, bounds their backlog, and keeps its newest report."""

    def __init__(self, line: socket.socket) -> None:
        line.setblocking(False)
        with suppress(OSError):  # what is in the socket outlasts this process
            line.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        self.own_tally = RecordCounts()
        """What the proxy counts. `tally` adds the worker's."""
        self.report, self.backlog_bytes = StoreReport(), 0
        self.worker_id: int | None = None
        self.has_died = False
        """Whether the worker went with its work undone."""
        self._line = line
        self._loop: asyncio.AbstractEventLoop | None = None
        self._unsent: deque[bytes | memoryview] = deque()
        self._awaits_room, self._warm_ups_left = False, _WARM_UP_EXCHANGES
        self._received = bytearray()
        self._pending: deque[_Pending] = deque()
        self._marked: set[str] = set()
        """The runs that were told of a gap since the last job that was let in."""

    @property
    def tally(self) -> RecordCounts:
        return RecordCounts.sum_of(self.report.figures, self.own_tally.figures())

    @property
    def delay_s(self) -> float:
        """How long the oldest unfinished job has waited."""
        return time.monotonic() - self._pending[0].queued_at if self._pending else 0.0

    @property
    def waiting_exchanges(self) -> int:
        return sum(each.is_exchange for each in self._pending)

    @contextmanager
    def on_loop(self) -> Iterator[None]:
        """Inside this block use `submit`, and outside it `ask`."""
        self._loop = loop = asyncio.get_running_loop()
        if not self.has_died:
            loop.add_reader(self._line, self._receive)
        try:
            yield
        finally:
            self._leave_loop()

    def submit(self, job: Job, *bodies: bytes, hold: Callable[[], Release] | None = None) -> None:
        """Queue a job. If it is likely to be done at once, an answer waits for that by `hold`."""
        if self.has_died or not self._loop or self.backlog_bytes > _MAX_BACKLOG_BYTES:
            if isinstance(job, Store):
                why = TOO_FAR_BEHIND if self._loop else "storing had ended"
                self.drop(WORKER_DIED if self.has_died else why, job.run_id)
            return
        self._marked.clear()
        delay_s, is_behind_large = self.delay_s, self.backlog_bytes > _QUICK_BACKLOG_BYTES
        pending = self._queue(job, *bodies)
        if self.backlog_bytes > _WARM_UP_BACKLOG_BYTES:
            self._warm_ups_left = 0
        patience_s = (WARM_UP_PATIENCE_S if self._warm_ups_left > 0 else PATIENCE_S) - delay_s
        self._warm_ups_left -= pending.is_exchange
        if hold and patience_s > 0 and not is_behind_large:
            pending.release = hold()
            pending.timer = self._loop.call_later(patience_s, pending.release)
        if not self._awaits_room:
            self._send()

    def drop(self, reason: str, run_id: str) -> None:
        """Count an exchange that is not stored, and have its run's cassette say so."""
        self.own_tally.dropped[reason] += 1
        has_room = self.backlog_bytes < _MAX_BACKLOG_BYTES + _ROOM_FOR_GAPS_BYTES
        if self._loop and has_room and run_id not in self._marked:
            self._marked.add(run_id)
            self._queue(MarkGap(reason, run_id))
            self._send()

    def ask(self, job: Job) -> StoreReport:
        """Wait until this job and all before it are done, or the worker has died."""
        if self.has_died:
            return self.report
        self._queue(job)
        with selectors.DefaultSelector() as selector:
            selector.register(self._line, selectors.EVENT_READ)
            while self._pending:
                self._send()
                wants_room = selectors.EVENT_WRITE if self._unsent else 0
                selector.modify(self._line, selectors.EVENT_READ | wants_room)
                selector.select()
                self._receive()
        if self.report.error:
            raise self.report.error
        return self.report

    def _queue(self, job: Job, *bodies: bytes) -> _Pending:
        pieces = framed(job, *bodies)
        size = _OVERHEAD_BYTES + sum(map(len, pieces))
        self._unsent += pieces
        self._pending.append(_Pending(size, isinstance(job, Store), time.monotonic()))
        self.backlog_bytes += size
        return self._pending[-1]

    def _send(self) -> None:
        """One call's worth, so that other connections get their turn."""
        unsent, sent = self._unsent, 0
        try:
            sent = self._line.sendmsg(list(islice(unsent, _PIECES_A_SEND))) if unsent else 0
        except BlockingIOError:
            pass
        except OSError:  # `_receive` reads its last reports, and then finds it gone
            unsent.clear()
        while sent and sent >= len(unsent[0]):
            sent -= len(unsent.popleft())
        if sent:
            unsent[0] = memoryview(unsent[0])[sent:]
        if self._loop and bool(unsent) != self._awaits_room:
            self._awaits_room = bool(unsent)
            if unsent:
                self._loop.add_writer(self._line, self._send)
            else:
                self._loop.remove_writer(self._line)

    def _receive(self) -> None:
        try:
            data = self._line.recv(2**16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._count_death()
        self._received += data
        if packed := self._newest_report():
            before, self.report = self.report.done, pickle.loads(packed)
            for _ in range(self.report.done - before):
                done = self._pending.popleft()
                self.backlog_bytes -= done.size
                done.let_go()

    def _newest_report(self) -> bytearray | None:
        """Each says all that those before it did."""
        received, newest = self._received, None
        while len(received) >= LENGTHS.size:
            if len(received) < (end := LENGTHS.size + LENGTHS.unpack_from(received)[0]):
                break
            newest = received[LENGTHS.size : end]
            del received[:end]
        return newest

    def _count_death(self) -> None:
        self.has_died = True
        if lost := self.waiting_exchanges:
            self.own_tally.dropped[WORKER_DIED] += lost
        if self._loop:
            say(["the process that stores exchanges died; calls pass unrecorded until a restart"])
        self._leave_loop()
        self._pending.clear()
        self._unsent.clear()
        self.backlog_bytes = 0

    def _leave_loop(self) -> None:
        if self._loop:
            self._loop.remove_reader(self._line)
            self._loop.remove_writer(self._line)
        self._loop, self._awaits_room = None, False
        for pending in self._pending:
            pending.let_go()
            pending.release = pending.timer = None
