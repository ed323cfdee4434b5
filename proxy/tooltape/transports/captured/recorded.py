"""Under `record --isolate`, a captured connection enters the recorder as a tunnel would."""

import asyncio
import base64
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress

from tooltape.transports.captured import sockets
from tooltape.transports.captured.intake import Dialled
from tooltape.transports.captured.names import LOOPBACK_HOSTS, host_meant
from tooltape.transports.stdio.own_connections import is_a_servers
from tooltape.wire.urls import DEFAULT_PORTS

_CLIENT_FIRST_S = 0.25


class RecorderEntry:
    """Takes HTTP to the recorder's port, and passes other protocols on or holds them back."""

    def __init__(
        self,
        host: str,
        port: int,
        token: str | None,
        drop: Callable[[str], None],
        *,
        block_writes: bool,
    ) -> None:
        self._host, self._port, self._drop = host, port, drop
        self._block_writes = block_writes
        login = base64.b64encode(f":{token}".encode(errors="surrogateescape")).decode()
        self._login = f"Proxy-Authorization: Basic {login}\r\n" if token else ""
        self._http: set[str] = set()

    async def take(self, dialled: Dialled) -> None:
        connection = dialled.connection
        if dialled.port == self._port and dialled.hosts[0] in (self._host, *LOOPBACK_HOSTS):
            with await sockets.dial(self._host, self._port) as recorder:
                await sockets.splice(connection, recorder)
            return
        if await asyncio.to_thread(is_a_servers, connection.getpeername()[1], dialled.port):
            with await sockets.dial(dialled.hosts[0], dialled.port) as api:
                await sockets.splice(connection, api)  # its tool call is stored in its place
            return
        with ExitStack() as stack:
            server = None
            if dialled.port in DEFAULT_PORTS.values() or dialled.address in self._http:
                await sockets.readable(connection)
            elif self._block_writes:
                await sockets.readable(connection, timeout=sockets.FIRST_BYTE_WAIT_S)
            elif not await sockets.readable(connection, timeout=_CLIENT_FIRST_S):
                # Either the server is to speak first, or an HTTP client is slow.
                with suppress(OSError):
                    server = stack.enter_context(await sockets.dial(dialled.hosts[0], dialled.port))
                    await sockets.readable(connection, server)
            first = sockets.peek(connection)
            if first and sockets.may_be_http(first):
                stack.close()
                self._http.add(dialled.address)
                await self._tunnel(connection, host_meant(dialled.hosts, first), dialled.port)
            elif first != b"":
                fate = "was held back by --block-writes" if self._block_writes else "was passed on"
                self._drop(f"the connection to {dialled.address} is not HTTP, and {fate}")
                if not self._block_writes:
                    server = server or await sockets.dial(dialled.hosts[0], dialled.port)
                    await sockets.splice(connection, stack.enter_context(server))

    async def _tunnel(self, connection: socket.socket, host: str, port: int) -> None:
        loop, target = asyncio.get_running_loop(), f"[{host}]" if ":" in host else host
        with await sockets.dial(self._host, self._port) as recorder:
            head = f"CONNECT {target}:{port} HTTP/1.1\r\n{self._login}\r\n"
            await loop.sock_sendall(recorder, head.encode())
            answer = b""
            while b"\r\n\r\n" not in answer and (more := await loop.sock_recv(recorder, 4096)):
                answer += more
            if answer.startswith(b"HTTP/1.1 200"):
                await sockets.splice(connection, recorder)
