import asyncio
import re
import socket
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

from tooltape.transports import certificates
from tooltape.transports.captured.sockets import FIRST_BYTE_WAIT_S, TLS_FIRST_BYTE
from tooltape.wire import limits, urls

Handlers = Callable[[str | None], asyncio.Protocol]
"""Makes the HTTP protocol of a connection, given the origin that its tunnel leads to."""
CLOSED_TRANSPORT = OSError, AttributeError, ValueError, RuntimeError  # each loop has its own way

_CONNECT = b"CONNECT "
_HTTP = re.compile(rb"(?!SSH-|EHLO |HELO )[A-Z-]+( |\Z)")
_HEAD_END = re.compile(rb"\r?\n\r?\n")
_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
_BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
_TOO_LARGE = _BAD_REQUEST.replace(b"400 Bad Request", b"431 Request Header Fields Too Large")


class ConnectProtocol(asyncio.Protocol):
    """Answers CONNECT, ends TLS, and hands the connection to aiohttp. It never dials out."""

    def __init__(
        self, handlers: Handlers, authority: Path, failed: Counter[str], refused: Counter[str]
    ) -> None:
        self._handlers, self._authority = handlers, authority
        self._failed_handshakes, self._refused = failed, refused
        self._buffer = b""
        self._is_tunnel = False
        self._task: asyncio.Task[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if self._is_tunnel:
            return  # the first request, decrypted before `start_tls` has returned
        if not self._buffer.startswith(_CONNECT[: len(self._buffer)]):
            self._hand_over(self._transport, None)
        elif head := _HEAD_END.search(self._buffer):
            self._open_tunnel(self._buffer[len(_CONNECT) : head.start()].partition(b" ")[0])
        elif len(self._buffer) > limits.MAX_HEADER_BYTES:
            self._refused[limits.HEAD_TOO_LARGE] += 1
            self._refuse(_TOO_LARGE)

    async def end(self) -> None:
        """A client that is still short of aiohttp would otherwise outlive the server."""
        with suppress(*CLOSED_TRANSPORT):
            self._transport.abort()
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])

    def _refuse(self, answer: bytes = _BAD_REQUEST) -> None:
        self._transport.write(answer)
        self._transport.close()

    def _open_tunnel(self, target: bytes) -> None:
        try:
            address = urlsplit(f"//{target.decode('ascii')}")
            host, port = address.hostname, address.port
        except ValueError:
            host = port = None
        if not host:
            self._refuse()
            return
        self._buffer, self._is_tunnel = b"", True
        self._transport.pause_reading()
        self._transport.write(_ESTABLISHED)
        self._task = asyncio.create_task(self._enter_tunnel(host, port or 443))

    async def _enter_tunnel(self, host: str, port: int) -> None:
        # Node's fetch tunnels plain HTTP too, so the first byte decides.
        first = await _peek(self._transport)
        if first and first.startswith(b"PRI "):
            self._refuse_http2(urls.origin_of("http", host, port), self._transport)
            return
        if first is None or (first and first[0] != TLS_FIRST_BYTE and not _HTTP.match(first)):
            self._refused[
                f"the tunnel to {host}:{port} carried no HTTP/1.1, and replay passes nothing else"
            ] += 1
            self._refuse()
            return
        if not first or first[0] != TLS_FIRST_BYTE:
            self._transport.resume_reading()
            self._hand_over(self._transport, urls.origin_of("http", host, port))
            return
        origin = urls.origin_of("https", host, port)
        try:
            context = certificates.context_for(self._authority, host)
            loop = asyncio.get_running_loop()
            secure = await loop.start_tls(self._transport, self, context, server_side=True)
        except (OSError, ValueError):
            self._failed_handshakes[origin] += 1
            self._transport.close()
            return
        if secure and secure.get_extra_info("ssl_object").selected_alpn_protocol() == "h2":
            self._refuse_http2(origin, secure)
            return
        # None if the client has already left, perhaps with a request in the buffer.
        self._hand_over(secure or self._transport, origin)

    def _refuse_http2(self, origin: str, transport: asyncio.Transport) -> None:
        self._refused[f"for {origin}, {limits.ONLY_HTTP2}"] += 1
        transport.close()

    def _hand_over(self, transport: asyncio.Transport, origin: str | None) -> None:
        protocol = self._handlers(origin)
        transport.set_protocol(protocol)
        protocol.connection_made(transport)
        if self._buffer:
            protocol.data_received(self._buffer)
        if transport.is_closing():
            protocol.connection_lost(None)


async def _peek(transport: asyncio.Transport) -> bytes | None:
    """A paused transport's next bytes, left unread: empty if the peer left, None if it is mute."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    try:
        with transport.get_extra_info("socket").dup() as twin:
            loop.add_reader(twin, readable.set)
            try:
                async with asyncio.timeout(FIRST_BYTE_WAIT_S):  # wait_for can lose a cancellation
                    await readable.wait()
            finally:
                loop.remove_reader(twin)
            return bytes(twin.recv(16, socket.MSG_PEEK))
    except TimeoutError:
        return None
    except CLOSED_TRANSPORT:
        return b""
