"""One proxy for an agent that outlives its runs. Each request goes to the session it belongs to.

A request that carries a run's `traceparent` is that run's, as long as the run is open. Any other is
the current run's. With no current run it is held back: it gets a 503, and changes nothing.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from aiohttp import web

from tooltape.replay.options import RunOptions
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.clock import Stopwatch
from tooltape.session.pending_call import PendingCall
from tooltape.session.replay import RefusedError, ReplaySession
from tooltape.transports.replayer.server import Replayer
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Request

_HELD_BACK = "this call came while no trial was running, so it was held back"


class StrayCall(NamedTuple):
    """A call that belongs to no open run."""

    tool: str
    """Sanitized."""
    is_write: bool
    trace_id: str
    is_answered: bool


def _trace_id(traceparent: str | None) -> str:
    return (traceparent or "").partition("-")[2].partition("-")[0].lower()


class HoldingSession(ReplaySession):
    """Stands where no run does. It answers a protocol's housekeeping, such as MCP's handshake."""

    def __init__(
        self, cassette_set: CassetteSet, tell: Callable[[StrayCall], None], *, isolated: bool
    ) -> None:
        super().__init__(cassette_set, RunOptions(isolated=isolated))
        self.answers_reads = False
        self._tell = tell

    @contextmanager
    def answer(self, sent: Request, stopwatch: Stopwatch) -> Iterator[PendingCall]:
        request = self.origins.as_recorded(unwrap(sent), self.run.catalog)
        call = self.sanitizer.request(request).map(self.run.catalog.read).value
        if call.type != "housekeeping":
            is_answered = self.answers_reads and not call.is_ledger_write
            trace_id = _trace_id(sent.header("traceparent"))
            self._tell(StrayCall(call.name, call.is_ledger_write, trace_id, is_answered))
            if not is_answered:
                raise RefusedError(503, _HELD_BACK)
        with super().answer(sent, stopwatch) as pending:
            yield pending


class Route:
    """The way to one session, and the requests that are on it."""

    def __init__(self, session: ReplaySession) -> None:
        self.replayer = Replayer(session)
        self.requests: dict[asyncio.Task[object], web.BaseRequest] = {}
        self.last_active = time.monotonic()

    @property
    def quiet_s(self) -> float:
        return 0 if self.requests else time.monotonic() - self.last_active

    async def close(self) -> None:
        """Cuts the requests that still wait, so that each leaves its step."""
        for task, request in self.requests.items():
            if request.transport:
                request.transport.abort()
            task.cancel()
        if self.requests:
            await asyncio.wait(list(self.requests), timeout=5)
        await self.replayer.gateway.close()


class SharedReplayer(Replayer):
    """The HTTP proxy in front of many sessions. It chooses anew for each request."""

    def __init__(self, holding: HoldingSession) -> None:
        super().__init__(holding)
        self.outside = self._current = Route(holding)
        self.routes: dict[str, Route] = {}
        """By trace id. That of a run which has closed leads outside."""

    def switch_to(self, route: Route | None) -> None:
        self._current = route or self.outside
        self.session = self._current.replayer.session

    def take_refusals(self) -> Counter[str]:
        """Those of connections, which broke before a request could say whose they were."""
        refused = self.outside.replayer.session.refused
        taken = Counter({reason: n for reason, n in refused.items() if reason != _HELD_BACK})
        refused.clear()
        return taken

    def _connection_session(self) -> ReplaySession:
        return self.outside.replayer.session

    async def _handle(self, tunnel: str | None, incoming: web.BaseRequest) -> web.StreamResponse:
        route = self.routes.get(_trace_id(incoming.headers.get("traceparent")), self._current)
        route.replayer._own_origins = self._own_origins
        task = asyncio.current_task()
        assert task
        route.requests[task] = incoming
        try:
            return await route.replayer._handle(tunnel, incoming)
        finally:
            del route.requests[task]
            route.last_active = time.monotonic()
