"""A running service: its process, the proxy in front of it, and the way to its port."""

import asyncio
import os
import re
import socket
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import urlsplit

import aiohttp

from tooltape.client.notices import posted
from tooltape.errors import TooltapeError
from tooltape.evals.context import PreparedCase
from tooltape.launch.process import Agent
from tooltape.launch.replayed import launched_against
from tooltape.transports.captured.replayed import named_ports
from tooltape.transports.captured.sockets import connected
from tooltape.transports.listening import LOOPBACK, listen, url_of
from tooltape.transports.replayer.shared import HoldingSession, Route, SharedReplayer, StrayCall

POLL_S = 0.02
_LONGEST_UNREST_S = 10
_KEPT_OUTPUT_BYTES = 2**20
_SHOWN_LINES = 12
_PORT = re.compile(r"\$PORT\b|\$\{PORT\}")
_SESSION = re.compile(r"\{\{ *session *\}\}|\{session\}")


class ServiceStartError(TooltapeError):
    """The service never became ready. It stops the eval, since no trial could run."""


class Service:
    """One start of the agent's command; or, with no command, the agent that runs elsewhere."""

    def __init__(
        self, prepared: PreparedCase, tell: Callable[["Service", StrayCall], None], isolated: bool
    ) -> None:
        self.context, self.settings = prepared.context, prepared.context.settings.agent
        self.isolated = isolated and bool(self.context.command)
        self.holding = HoldingSession(
            prepared.cassette_set, lambda call: tell(self, call), isolated=self.isolated
        )
        self.proxy = SharedReplayer(self.holding)
        self.agent: Agent | None = None
        self.is_usable = self.is_starting = False
        self.last_trace_id = ""
        """Of the trial that it served last."""
        self.start_up_calls: list[str] = []
        self._stack, self._port, self._host = AsyncExitStack(), 0, LOOPBACK
        self._output: IO[bytes] | None = None
        self._read_to = 0

    async def start(self, variables: Mapping[str, str]) -> None:
        self.agent, self._read_to, self.is_starting = None, 0, True
        self.holding.answers_reads = self.settings.start_up_reads
        try:
            await (self._launch(variables) if self.context.command else self._await_calls())
            await self._wait_until_ready()
        except TooltapeError as error:
            lines = self.holding.sanitizer.data([str(error), self.new_output()]).value
            end = [line[:300] for line in lines[1].strip().splitlines()[-_SHOWN_LINES:]]
            shown = f". Its output ends: {' | '.join(end)}" if end else ""
            raise ServiceStartError(lines[0] + shown) from None
        await self.wait_for_quiet(self.proxy.outside)
        self.holding.answers_reads, self.is_starting, self.is_usable = False, False, True

    async def stop(self) -> None:
        self.is_usable, self._output = False, None
        await self._stack.aclose()
        await self.proxy.outside.close()

    @property
    def exit_code(self) -> int | None:
        return self.agent.exit_code if self.agent else None

    def url(self, session: str = "") -> str:
        url = _SESSION.sub(session, self.settings.url or "").replace("{port}", str(self._port))
        if not self.agent:
            return url
        parts = urlsplit(url)
        host = f"[{self._host}]" if ":" in self._host else self._host
        return parts._replace(netloc=f"{host}:{parts.port or 80}").geturl()

    @asynccontextmanager
    async def client(self, **options: Any) -> AsyncIterator[aiohttp.ClientSession]:
        """For one request. Its connection starts inside the agent's namespace, if it has one."""
        with await self._socket(self._host) as inside:
            connector = aiohttp.TCPConnector(
                force_close=True, socket_factory=(lambda _: inside) if self.isolated else None
            )
            timeout = aiohttp.ClientTimeout(total=None)
            async with aiohttp.ClientSession(connector=connector, timeout=timeout, **options) as c:
                yield c

    async def wait_for_quiet(self, route: Route, seconds: float | None = None) -> bool:
        """False if its calls never paused for that long."""
        seconds = self.settings.quiet if seconds is None else seconds
        route.last_active = began = time.monotonic()
        while (route.requests or route.quiet_s < seconds) and self.exit_code is None:
            if time.monotonic() > began + seconds + _LONGEST_UNREST_S:
                return False
            await asyncio.sleep(min(POLL_S, POLL_S if route.requests else seconds - route.quiet_s))
        return True

    def new_output(self) -> str:
        """What it has printed since this was last asked."""
        if not self._output:
            return ""
        size = os.fstat(self._output.fileno()).st_size
        start, self._read_to = max(self._read_to, size - _KEPT_OUTPUT_BYTES), size
        return os.pread(self._output.fileno(), max(0, size - start), start).decode(errors="replace")

    async def _launch(self, variables: Mapping[str, str]) -> None:
        named = {port for each in self.context.cassette_sets for port in named_ports(each)}
        # Both are open at once, so that the service and its proxy get different ports.
        with listen(0, avoid=named) as spare:
            listener = None if self.isolated else self._stack.enter_context(listen(0, avoid=named))
            self._port = spare.getsockname()[1]
        self._port = urlsplit(self.url()).port or 80
        self._output = self._stack.enter_context(TemporaryFile("a+b"))  # noqa: SIM115
        launch = launched_against(
            self.proxy,
            [_PORT.sub(str(self._port), word) for word in self.context.command],
            variables={**variables, "PORT": str(self._port)},
            listener=listener,
            own_ports=[f"{self._port}-{self._port}"],
            api_ports=named,
            cwd=self.context.root,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
        )
        if not self.isolated and await self._accepts(LOOPBACK, self._port):
            raise TooltapeError(
                f"agent.url: another program listens on port {self._port}; write {{port}} there"
            )
        self.agent = await self._stack.enter_async_context(launch)

    async def _await_calls(self) -> None:
        if port := self.settings.replay_port:
            try:
                listener = self._stack.enter_context(listen(port))
            except TooltapeError:
                raise TooltapeError(f"agent.replay_port: cannot listen on {port}") from None
            self._stack.enter_context(posted(url_of(port), "replay", self.context.root))
            await self._stack.enter_async_context(self.proxy.serving(listener))

    async def _wait_until_ready(self) -> None:
        limit_s = self.settings.start_timeout
        try:
            async with asyncio.timeout(limit_s):
                while not await self._is_ready():
                    if self.exit_code is not None:
                        problem = f"exited with code {self.exit_code} before it was ready"
                        raise TooltapeError(f"the service {problem}")
                    await asyncio.sleep(2 * POLL_S)
        except TimeoutError:
            raise TooltapeError(
                f"the service was not ready at {self.settings.url} within {limit_s:g} s; "
                "make it listen on $PORT, or raise agent.start_timeout"
            ) from None

    async def _is_ready(self) -> bool:
        parts = urlsplit(self.url())
        if not self.agent:
            try:
                port = parts.port or (443 if parts.scheme == "https" else 80)
                (await asyncio.open_connection(parts.hostname, port))[1].close()
            except OSError:
                remedy = "start the agent, or set agent.command"
                raise TooltapeError(f"nothing answers at {self.settings.url}; {remedy}") from None
        elif await self._accepts(LOOPBACK, self._port):
            self._host = LOOPBACK
        elif await self._accepts("::1", self._port):
            self._host = "::1"
        else:
            return False
        if not self.settings.ready:
            return True
        parts = urlsplit(self.url())
        url = f"{parts.scheme}://{parts.netloc}/{self.settings.ready.lstrip('/')}"
        with suppress(aiohttp.ClientError, OSError):
            async with self.client() as client, client.get(url, allow_redirects=False) as response:
                return response.status < 300
        return False

    async def _accepts(self, host: str, port: int) -> bool:
        with suppress(OSError), await connected(await self._socket(host), host, port) as probe:
            return bool(probe.getsockname() != probe.getpeername())  # TCP can connect to itself
        return False

    async def _socket(self, host: str) -> socket.socket:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        if self.agent and self.isolated:
            return await self.agent.socket_inside(family)
        return socket.socket(family)
