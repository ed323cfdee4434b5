"""The replay server. Only through its gateway, and with a permit, can a call reach an API."""

import asyncio
import logging
import socket
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError, LineTooLong
from aiohttp.http_parser import RawRequestMessage
from msgspec.structs import replace
from yarl import URL

from tooltape.client.protocol import DECLARED, FUNCTIONS
from tooltape.faults.delivery import Delivery
from tooltape.replay import spans
from tooltape.session.clock import Stopwatch
from tooltape.session.pending_call import PendingCall
from tooltape.session.replay import RefusedError, ReplaySession
from tooltape.tools import prices
from tooltape.tools.call import refusal
from tooltape.trace.reader import Trace
from tooltape.transports import certificates
from tooltape.transports.gateway import Fetch, Gateway
from tooltape.transports.links import links_for
from tooltape.transports.listening import NOT_A_PROXY_REQUEST, Reverse, own_origins
from tooltape.transports.replayer.aiohttp_internals import keep_header_bytes
from tooltape.transports.replayer.connect_protocol import CLOSED_TRANSPORT, ConnectProtocol
from tooltape.transports.replayer.function_delivery import for_a_function
from tooltape.transports.replayer.handler_wait import HandlerWait
from tooltape.transports.replayer.response_sender import ResponseSender
from tooltape.wire import jsontext, limits, urls
from tooltape.wire.limits import MAX_BODY_BYTES, BodyTooLargeError
from tooltape.wire.message import Request, decode_headers, json_response

_TURNS_TO_REACH_HANDLER = 8
_NO_URL = URL()
_decode_headers = lru_cache(maxsize=16)(decode_headers)
"""A client's headers are mostly those of its last call."""

# aiohttp logs the raw URL and headers of a request that it cannot parse.
_SILENT = logging.Logger("tooltape.silent")
_SILENT.disabled = True


class _Connection(web.RequestHandler):
    """aiohttp drops a request whose connection is lost before its handler has had a turn."""

    session: ReplaySession

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp's own answer to a request that it cannot parse is not counted, and quotes it."""
        if not isinstance(exc, HttpProcessingError):
            if exc and not isinstance(exc, OSError):  # else the client has left
                self.session.internal_errors.note(exc)
            return super().handle_error(request, status, exc, message)
        reason = "a request is not valid HTTP/1.1"
        if isinstance(exc, LineTooLong) or exc.message.startswith("Too many headers"):
            status, reason = 431, limits.HEAD_TOO_LARGE
        elif "PRI" in exc.message:
            reason = limits.ONLY_HTTP2
        self.session.refused[reason] += 1
        told = refusal(status, "tooltape_refused", reason)
        answer = web.Response(status=status, headers=told.headers, body=told.body)
        answer.force_close()
        return answer

    def connection_lost(self, exc: BaseException | None, waited: int = 0) -> None:
        if waited < _TURNS_TO_REACH_HANDLER:
            asyncio.get_running_loop().call_soon(self.connection_lost, exc, waited + 1)
        else:
            super().connection_lost(exc)


def _without_url(
    loop: asyncio.AbstractEventLoop, message: RawRequestMessage, *rest: Any
) -> web.BaseRequest:
    """aiohttp would take a proxy request's URL apart, though only its text is used."""
    payload, protocol, writer, task = rest
    return web.BaseRequest(message._replace(url=_NO_URL), payload, protocol, writer, task, loop)


class Replayer:
    """The HTTP proxy in front of one session. It may serve any number of ports, and again."""

    def __init__(
        self,
        session: ReplaySession,
        reverse: Reverse | None = None,
        upstream_ca: Path | None = None,
    ) -> None:
        self.session = session
        self.gateway = Gateway(upstream_ca, session.settings.gateway_proxy)
        self._handler_wait = HandlerWait()
        self.failed_handshakes: Counter[str] = Counter()
        """By origin. Most often the client does not trust tooltape's authority."""
        self._reverse = reverse
        self._own_origins: frozenset[str] = frozenset()
        self._servers: dict[str | None, web.Server] = {}

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        keep_header_bytes()
        self._own_origins = own_origins(listener.getsockname()[1])
        shared = certificates.authority_folder(), self.failed_handshakes, self.session.refused
        entering: WeakSet[ConnectProtocol] = WeakSet()

        def accept() -> ConnectProtocol:
            entering.add(protocol := ConnectProtocol(self.protocol, *shared))
            return protocol

        server = await asyncio.get_running_loop().create_server(accept, sock=listener, backlog=4096)
        with self.session.internal_errors.watching_loop():
            try:
                yield
            finally:
                # A request sent just before the agent's exit counts. It needs turns, not time.
                for _ in range(2 * _TURNS_TO_REACH_HANDLER):
                    await asyncio.sleep(0.001)
                server.close()
                await asyncio.gather(*(protocol.end() for protocol in entering))
                for connection in (c for http in self._servers.values() for c in http.connections):
                    with suppress(*CLOSED_TRANSPORT):
                        connection.transport.abort()  # type: ignore[union-attr]
                await asyncio.gather(*(http.shutdown(1) for http in self._servers.values()))
                await self.gateway.close()

    async def trace_so_far(self) -> Trace:
        """It waits for slow handlers, so that no write that has come is left out."""
        await self._handler_wait.caught_up()
        return self.session.trace_so_far()

    def is_http(self, hosts: Sequence[str], port: int) -> bool:
        """Whether custom, a recording or this run shows that this address serves HTTP."""
        recorded = self.session.cassette_set.index.tools_by_origin
        origins = (urls.origin_of(s, host, port) for s in urls.DEFAULT_PORTS for host in hosts)
        is_usual = port in urls.DEFAULT_PORTS.values()
        return is_usual or any(origin in recorded or origin in self._servers for origin in origins)

    def protocol(self, tunnel: str | None) -> asyncio.Protocol:
        """The HTTP side of a connection to this origin, or to the port. Only while serving."""
        loop = asyncio.get_running_loop()
        if tunnel not in self._servers:
            handle = partial(self._handle, tunnel)
            self._servers[tunnel] = web.Server(
                handle, request_factory=partial(_without_url, loop), handler_cancellation=True
            )
        connection = _Connection(
            self._servers[tunnel],
            loop=loop,
            tcp_keepalive=False,
            logger=_SILENT,
            access_log=_SILENT,
            auto_decompress=False,
            max_line_size=limits.MAX_HEADER_BYTES,
            max_field_size=limits.MAX_HEADER_BYTES,
            max_headers=limits.MAX_HEADERS,
        )
        connection.session = self._connection_session()
        return connection

    def _connection_session(self) -> ReplaySession:
        """The one that counts a connection's own errors."""
        return self.session

    async def _handle(self, tunnel: str | None, incoming: web.BaseRequest) -> web.StreamResponse:
        stopwatch, sender = Stopwatch(), ResponseSender(incoming)
        try:
            request = self._through_port(await self._read(tunnel, incoming), sender)
            if request.target == spans.PATH and request.origin in self._own_origins:
                report = None if (body := request.json()) is jsontext.NOT_JSON else body
                index = self.session.add_span(report, stopwatch.started_at)
                return await sender.deliver(Delivery(response=json_response(200, {"index": index})))
            if request.origin == DECLARED:
                names = json_response(200, self.session.settings.local_tools)
                return await sender.deliver(Delivery(response=names))
            answering: AbstractContextManager[PendingCall] = self.session.answer(request, stopwatch)
            if self.session.run.handlers:
                answering = await self._handler_wait.enter(answering)
            with answering as pending:
                try:
                    answer = await self._carry_out(pending, sender)
                finally:
                    pending.agent_waited = sender.began
        except Exception as error:
            if sender.began or isinstance(error, ConnectionError):
                raise
            return await sender.deliver(self.session.refuse(error))
        # Waking a client costs more than answering it. So answers go out together.
        await asyncio.sleep(0)
        return answer

    def _through_port(self, request: Request, sender: ResponseSender) -> Request:
        """Under `--reverse`, the request with the API's URLs in place of the port's."""
        is_for_port = request.origin in self._own_origins
        if is_for_port and request.target == spans.PATH:
            return request
        if self._reverse is None:
            if is_for_port:
                raise RefusedError(400, NOT_A_PROXY_REQUEST)
            return request
        host = request.header("host") if is_for_port else None
        links = links_for(self._reverse, self._own_origins, host)
        if is_for_port:
            sender.links, target = links, self._reverse.target_of(request.target)
            request = replace(request, origin=self._reverse.origin, target=target)
        elif request.origin in (*self.session.settings.live, *self.session.settings.sandbox):
            return request  # it may be signed
        return links.request_for_api(request)

    async def _carry_out(self, pending: PendingCall, sender: ResponseSender) -> web.StreamResponse:
        if pending.call.value.protocol == "model" and not prices.load_list.cache_info().currsize:
            await asyncio.to_thread(prices.load_list)
        if pending.permit:
            fetch = Fetch()
            try:
                async with self.gateway.fetching(pending.permit, fetch):
                    if not pending.picked:
                        return await sender.relay(fetch)
                    async for _ in fetch.chunks():  # a fault works on the whole answer
                        pass
            finally:
                self.session.settle(pending, fetch.response, fetch.ending)
        if pending.question.sent.origin == FUNCTIONS:
            return await sender.deliver(for_a_function(pending.delivery))
        return await sender.deliver(pending.delivery)

    async def _read(self, tunnel: str | None, incoming: web.BaseRequest) -> Request:
        origin, target = self._locate(tunnel, incoming.raw_path)
        method, headers = incoming.method, incoming.headers
        # h2c is an offer that may be ignored.
        if headers.get("Upgrade", "h2c").lower() != "h2c" or method == "CONNECT":
            raise RefusedError(501, f"replay serves no WebSocket or other upgrade, as to {origin}")
        if headers.get("Expect", "").lower() == "100-continue" and incoming.transport:
            with suppress(*CLOSED_TRANSPORT):
                incoming.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = bytearray()
        while incoming.can_read_body:
            body += await incoming.content.readany()
            if len(body) > MAX_BODY_BYTES:
                raise BodyTooLargeError
        return Request(
            method=method,
            origin=origin,
            target=urls.escape_target(target.encode(errors="surrogateescape")),
            headers=_decode_headers(incoming.raw_headers),
            body=bytes(body),
        )

    def _locate(self, tunnel: str | None, target: str) -> tuple[str, str]:
        """Inside a tunnel only its own address counts, whatever a Host header says."""
        origin = tunnel
        if not target.startswith("/") and target != "*":
            try:
                named, target = urls.split_url(target)
            except ValueError:
                raise RefusedError(400, "a request's target is no HTTP URL") from None
            origin = tunnel or named
        return origin or min(self._own_origins), target
