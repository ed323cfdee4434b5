"""The replay server. Only through its gateway, and with a permit, can a call reach an API."""

import asyncio
import logging
import socket
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import msgspec
from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError, LineTooLong

from tooltape.faults.delivery import Delivery
from tooltape.replay import spans
from tooltape.replay.guard import Permit
from tooltape.session.clock import Stopwatch
from tooltape.session.pending_call import PendingCall
from tooltape.session.replay import Run
from tooltape.tools import prices
from tooltape.tools.call import refusal
from tooltape.trace.writer import TraceWriter
from tooltape.transports import certificates
from tooltape.transports.gateway import Fetch, Gateway
from tooltape.transports.listening import NOT_A_PROXY_REQUEST, Reverse, own_origins
from tooltape.transports.replayer.connect_protocol import ConnectProtocol
from tooltape.transports.replayer.response_sender import ResponseSender
from tooltape.wire import limits, urls
from tooltape.wire.limits import MAX_BODY_BYTES, BodyTooLargeError
from tooltape.wire.message import Exchange, Request, Response, decode_headers, json_response

_TURNS_TO_REACH_HANDLER = 8

# aiohttp logs the raw URL and headers of a request that it cannot parse.
_SILENT = logging.Logger("tooltape.silent")
_SILENT.disabled = True


class _RefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class _Connection(web.RequestHandler):
    """aiohttp drops a request whose connection is lost before its handler has had a turn."""

    refused: Counter[str]

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp's own answer to a request that it cannot parse is not counted, and quotes it."""
        if not isinstance(exc, HttpProcessingError):
            return super().handle_error(request, status, exc, message)
        reason = "a request is not valid HTTP/1.1"
        if isinstance(exc, LineTooLong) or exc.message.startswith("Too many headers"):
            status, reason = 431, limits.HEAD_TOO_LARGE
        self.refused[reason] += 1
        told = refusal(status, "tooltape_refused", reason)
        answer = web.Response(status=status, headers=told.headers, body=told.body)
        answer.force_close()
        return answer

    def connection_lost(self, exc: BaseException | None) -> None:
        self._lose_after(_TURNS_TO_REACH_HANDLER, exc)

    def _lose_after(self, turns: int, exc: BaseException | None) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._lose_after, turns - 1, exc)
        else:
            super().connection_lost(exc)


class Replayer:
    def __init__(
        self,
        run: Run,
        trace: TraceWriter,
        reverse: Reverse | None = None,
        gateway: Gateway | None = None,
        keep: Callable[[Exchange], None] | None = None,
    ) -> None:
        """`keep` is handed each exchange that was fetched to fill a miss."""
        self.gateway = gateway or Gateway()
        self._keep = keep
        self.refused: Counter[str] = Counter()
        """The requests that never became a step, by reason."""
        self.failed_handshakes: Counter[str] = Counter()
        """By origin. Most often the client does not trust tooltape's authority."""
        self._run = run
        self._trace = trace
        self._reverse = reverse
        self._own_origins: frozenset[str] = frozenset()
        self._servers: dict[str | None, web.Server] = {}

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        self._own_origins = own_origins(listener.getsockname()[1])
        authority = certificates.authority_folder()
        server = await asyncio.get_running_loop().create_server(
            lambda: ConnectProtocol(
                self._protocol, authority, self.failed_handshakes, self.refused
            ),
            sock=listener,
            backlog=4096,
        )
        try:
            yield
        finally:
            # A request sent just before the agent's exit still counts. It needs turns, not time.
            for _ in range(2 * _TURNS_TO_REACH_HANDLER):
                await asyncio.sleep(0.001)
            server.close()
            for http in self._servers.values():
                for connection in http.connections:
                    if connection.transport:
                        connection.transport.abort()
            await asyncio.gather(*(http.shutdown(1) for http in self._servers.values()))
            await self.gateway.close()

    def _protocol(self, tunnel: str | None) -> asyncio.Protocol:
        if tunnel not in self._servers:
            self._servers[tunnel] = web.Server(
                partial(self._handle, tunnel), handler_cancellation=True
            )
        connection = _Connection(
            self._servers[tunnel],
            loop=asyncio.get_running_loop(),
            tcp_keepalive=False,
            logger=_SILENT,
            access_log=_SILENT,
            auto_decompress=False,
            max_line_size=limits.MAX_HEADER_BYTES,
            max_field_size=limits.MAX_HEADER_BYTES,
            max_headers=limits.MAX_HEADERS,
        )
        connection.refused = self.refused
        return connection

    async def _handle(self, tunnel: str | None, incoming: web.BaseRequest) -> web.StreamResponse:
        stopwatch, sender = Stopwatch(), ResponseSender(incoming)
        try:
            request = await self._read(tunnel, incoming)
            if request.target == spans.PATH and request.origin in self._own_origins:
                return await sender.deliver(Delivery(response=self._add_span(request, stopwatch)))
            pending = self._run.receive(request, time.monotonic())
            delivery = self._run.for_agent(pending)
        except ConnectionError:
            raise
        except Exception as error:
            status, reason = _describe(error)
            self.refused[reason] += 1
            return await sender.deliver(
                Delivery(response=refusal(status, "tooltape_refused", reason))
            )
        try:
            if (
                pending.call.value.protocol == "model"
                and not prices.load_list.cache_info().currsize
            ):
                await asyncio.to_thread(prices.load_list)
            if pending.permit:
                return await self._go_out(pending, pending.permit, sender, stopwatch)
            answer = await sender.deliver(delivery)
        finally:
            self._trace_step(pending, stopwatch, sender)
        # Waking a client costs more than answering it. So answers go out together.
        await asyncio.sleep(0)
        return answer

    async def _go_out(
        self, pending: PendingCall, permit: Permit, sender: ResponseSender, stopwatch: Stopwatch
    ) -> web.StreamResponse:
        fetch = Fetch()
        try:
            async with self.gateway.fetching(permit, fetch):
                if not pending.picked:
                    return await sender.relay(fetch)
                async for _ in fetch.chunks():  # a fault works on the whole answer
                    pass
        finally:
            response = fetch.response
            ending = pending.call.value.ending_of(response, fetch.ending)
            self._run.settle(pending, response, ending)
            if self._keep and permit.fills_a_miss and ending == "complete":
                self._keep(
                    Exchange(
                        request=permit.request,
                        response=response,
                        started_at=stopwatch.started_at,
                        duration_ms=stopwatch.elapsed_ms(),
                    )
                )
        return await sender.deliver(self._run.for_agent(pending))

    def _add_span(self, request: Request, stopwatch: Stopwatch) -> Response:
        report = request.json()
        try:
            step = self._run.span(
                report if isinstance(report, dict) else None, stopwatch.started_at
            )
        except msgspec.ValidationError as error:
            raise _RefusedError(400, f"a span must be a JSON object with a name: {error}") from None
        self._trace.add(step)
        return json_response(200, {"index": step.value.index})

    def _trace_step(
        self, pending: PendingCall, stopwatch: Stopwatch, sender: ResponseSender
    ) -> None:
        times = stopwatch.started_at, stopwatch.elapsed_ms()
        try:
            self._trace.add(self._run.finish(pending, *times, agent_waited=sender.began))
        except Exception as error:  # the step stays, without what could not be sanitized
            self.refused[f"a result is missing from the trace: {_describe(error)[1]}"] += 1
            self._trace.add(pending.step(None, *times, agent_waited=sender.began))

    async def _read(self, tunnel: str | None, incoming: web.BaseRequest) -> Request:
        origin, target = self._locate(tunnel, incoming.raw_path)
        upgrade = incoming.headers.get("Upgrade", "h2c").lower()
        if upgrade != "h2c" or incoming.method == "CONNECT":  # h2c is an offer that may be ignored
            raise _RefusedError(501, f"replay serves no WebSocket or other upgrade, as to {origin}")
        if incoming.headers.get("Expect", "").lower() == "100-continue" and incoming.transport:
            incoming.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = bytearray()
        while incoming.can_read_body:
            body += await incoming.content.readany()
            if len(body) > MAX_BODY_BYTES:
                raise BodyTooLargeError
        return Request(
            method=incoming.method,
            origin=origin,
            target=urls.escape_target(target.encode(errors="surrogateescape")),
            headers=decode_headers(incoming.raw_headers),
            body=bytes(body),
        )

    def _locate(self, tunnel: str | None, target: str) -> tuple[str, str]:
        """Inside a tunnel only its own address counts, whatever a Host header says."""
        origin = tunnel
        if not target.startswith("/"):
            try:
                named, target = urls.split_url(target)
            except ValueError:
                raise _RefusedError(400, "a request's target is no HTTP URL") from None
            origin = tunnel or named
        if origin is not None and origin not in self._own_origins:
            return origin, target
        if target == spans.PATH:
            return min(self._own_origins), target
        if self._reverse is None:
            raise _RefusedError(400, NOT_A_PROXY_REQUEST)
        return self._reverse.origin, self._reverse.prefix + target


def _describe(error: Exception) -> tuple[int, str]:
    if isinstance(error, _RefusedError):
        return error.status, str(error)
    if isinstance(error, RecursionError):
        return 400, str(limits.TooDeepError())
    if isinstance(error, BodyTooLargeError):
        return 413, str(error)
    return 500, f"internal error ({type(error).__name__})"  # its message could quote the data
