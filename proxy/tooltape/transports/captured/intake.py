"""Takes what arrives at a namespace's sockets, and says where each connection was meant to go."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from tooltape.diagnostics import InternalErrors
from tooltape.transports.captured import sockets
from tooltape.transports.captured.names import LOOPBACK_HOSTS, NameServer

OWN_SERVER_WAIT_S = 3.0
POLLED_SERVER_WAIT_S = 30.0
"""After a connect-only check, which has told the agent too early that its server is up."""


@dataclass(frozen=True)
class Namespace:
    """What tooltape holds of an agent's network."""

    pid: int
    """Of a process inside."""
    sockets: Sequence[socket.socket]
    """Where names and connections arrive."""
    new_socket: Callable[[int], Awaitable[socket.socket]]
    """Makes a TCP socket of a family in there, with which to reach the agent's own servers."""


@dataclass(frozen=True)
class Dialled:
    """A connection that the agent made past the proxy."""

    connection: socket.socket
    hosts: list[str]
    """The names of the address that it dialled; the first is the plainest."""
    port: int

    @property
    def address(self) -> str:
        host = self.hosts[0]
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"


class Intake:
    """Answers an agent's names, and gives its connections to `take`, but for its own servers'."""

    def __init__(
        self,
        namespace: Namespace,
        take: Callable[[Dialled], Awaitable[None]],
        known_ports: Collection[int],
        errors: InternalErrors,
    ) -> None:
        self._namespace, self._take, self._errors = namespace, take, errors
        self._foreign_ports = {*known_ports}
        """On loopback, those for which no server of the agent's is awaited."""
        self._polled_ports: set[int] = set()
        self._names, self._is_closing = NameServer(), False
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        for each in self._namespace.sockets:
            each.setblocking(False)
            serve = self._answer if each.type == socket.SOCK_DGRAM else self._accept
            loop.add_reader(each.fileno(), serve, each)
        try:
            yield
        finally:
            self._is_closing = True
            await asyncio.sleep(0)  # for a connection made just before the agent's exit
            for each in self._namespace.sockets:
                loop.remove_reader(each.fileno())
            if self._tasks:  # the agent has gone, so they end at once unless a server holds one
                await asyncio.wait(self._tasks, timeout=0.5)
            if lingering := [task for task in self._tasks if task.cancel()]:
                await asyncio.wait(lingering)

    def _answer(self, server: socket.socket) -> None:
        with suppress(OSError):
            query, client = server.recvfrom(4096)
            if answer := self._names.answer(query):
                server.sendto(answer, client)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                task = asyncio.create_task(self._serve(listener.accept()[0]))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)

    async def _serve(self, connection: socket.socket) -> None:
        with connection, self._errors.caught(), suppress(OSError):
            connection.setblocking(False)
            address, port = connection.getsockname()[:2]
            address = address.removeprefix("::ffff:")
            if address in LOOPBACK_HOSTS and (own := await self._own_server(connection, port)):
                family = socket.AF_INET6 if ":" in own else socket.AF_INET
                fresh = await self._namespace.new_socket(family)
                with await sockets.connected(fresh, own, port) as server:
                    await sockets.splice(connection, server)
            else:
                await self._take(Dialled(connection, self._names.hosts_at(address), port))

    async def _own_server(self, connection: socket.socket, port: int) -> str | None:
        """It may listen on the other loopback address, or still be starting while it is polled."""
        if any(each.getsockname()[1] == port for each in self._namespace.sockets):
            return None
        loop = asyncio.get_running_loop()
        began = loop.time()
        while not (own := sockets.loopback_listener(self._namespace.pid, port)):
            if port in self._foreign_ports or self._is_closing:
                break
            if sockets.peek(connection) == b"":
                self._polled_ports.add(port)
                break
            patience = POLLED_SERVER_WAIT_S if port in self._polled_ports else OWN_SERVER_WAIT_S
            if loop.time() > began + patience or sockets.loopback_listener(os.getpid(), port):
                self._foreign_ports.add(port)
                break
            await asyncio.sleep(0.03)
        return own
