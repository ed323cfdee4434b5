"""Every use of a private name of mitmproxy. A test fails when an upgrade moves one."""

import asyncio
import importlib.util
import re
import sys
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import suppress
from inspect import CORO_CLOSED, getcoroutinestate
from typing import Any

import h11
from h11._readers import ChunkedReader
from mitmproxy import connection
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layers import tls
from mitmproxy.proxy.layers.http import _http1

from tooltape.transports import certificates
from tooltape.transports.recorder.holdable_writer import HoldableWriter


def _import_addons_singly(name: str = "mitmproxy.addons") -> None:
    """The package's `__init__` imports every addon, and with them Flask, LDAP and more.

    So it runs only when somebody asks for a name that it defines, such as `default_addons`.
    """
    if name in sys.modules or not (spec := importlib.util.find_spec(name)):
        return
    package = importlib.util.module_from_spec(spec)

    def find(attribute: str) -> Any:
        if attribute.isidentifier() and importlib.util.find_spec(f"{name}.{attribute}"):
            return importlib.import_module(f"{name}.{attribute}")
        # Tools that look through every module ask for such names as `__wrapped__`.
        if attribute.startswith("_") and attribute != "__all__":
            raise AttributeError(f"module '{name}' has no attribute '{attribute}'")
        assert spec.loader
        vars(package).pop("__getattr__", None)
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = find
    sys.modules[name] = vars(sys.modules["mitmproxy"])["addons"] = package


_import_addons_singly()
from mitmproxy.addons import tlsconfig  # noqa: E402
from mitmproxy.addons.core import Core as Core  # noqa: E402
from mitmproxy.addons.next_layer import NextLayer as NextLayer  # noqa: E402
from mitmproxy.addons.proxyserver import Proxyserver as Proxyserver  # noqa: E402
from mitmproxy.master import Master as Master  # noqa: E402

_INTERIM_STATUS = re.compile(rb"HTTP/1\.[01] 1(?!01)\d\d\b")
_read_response_head = _http1.Http1Client.read_headers


class TlsConfig(tlsconfig.TlsConfig):
    def running(self) -> None:
        with certificates.key_taken_as_sound():
            super().running()  # type: ignore[no-untyped-call]


class ClientGate:
    """Awaits `hold` before mitmproxy learns of more data from a client, or of its leaving.

    Left alone, mitmproxy closes the upstream connection when the client gives up, and the late
    answer to a write is never seen.
    """

    def __init__(
        self, server: Proxyserver, client: connection.Client, hold: Callable[[], Awaitable[None]]
    ) -> None:
        handler: Any = server.connections[client.id]
        self._client, self._hold = client, hold
        self._hooks: list[Coroutine[None, None, None]] = []
        self._pass_on, handler.server_event = handler.server_event, self._server_event
        self._run_hook, handler.hook_task = handler.hook_task, self._hook_task

    def _hook_task(self, hook: object) -> Coroutine[None, None, None]:
        running: Coroutine[None, None, None] = self._run_hook(hook)
        self._hooks = [*self._unfinished_hooks(), running]
        return running

    def _unfinished_hooks(self) -> list[Coroutine[None, None, None]]:
        return [hook for hook in self._hooks if getcoroutinestate(hook) != CORO_CLOSED]

    async def _server_event(self, event: events.Event) -> None:
        if not isinstance(event, events.ConnectionEvent) or event.connection is not self._client:
            await self._pass_on(event)
            return
        pieces: list[events.Event] = [event]
        if isinstance(event, events.DataReceived) and self._client.tls and len(event.data) > 1:
            # TLS's goodbye can share a packet with the request. Short of a byte, it has to wait.
            halves = event.data[:-1], event.data[-1:]
            pieces = [events.DataReceived(self._client, half) for half in halves]
        was_cancelled = False
        for piece in pieces:
            # mitmproxy cancels this task when it finds that the client's socket was reset.
            waiting = asyncio.create_task(self._wait())
            while not waiting.done():
                try:
                    await asyncio.wait([waiting])
                except asyncio.CancelledError:
                    was_cancelled = True
            await self._pass_on(piece)
        if was_cancelled and (task := asyncio.current_task()):
            task.cancel()

    async def _wait(self) -> None:
        while self._unfinished_hooks():  # a request sent just before has yet to reach its hooks
            await asyncio.sleep(0)
        await self._hold()


def writer_of(server: Proxyserver, client: connection.Client) -> HoldableWriter | None:
    """None once the client has gone. mitmproxy sends a streamed chunk with no chance to wait."""
    handler = server.connections.get(client.id)
    transport: Any = handler and handler.transports.get(client)
    if not transport:
        return None
    if not isinstance(holdable := transport.writer, HoldableWriter):
        holdable = transport.writer = HoldableWriter(holdable)
    return holdable


def has_unsent_bytes(server: Proxyserver) -> bool:
    """Whether an answer's end is still on its way to a slow client."""
    handlers: list[Any] = list(server.connections.values())
    sides = (handler.transports.get(handler.client) for handler in handlers)
    return any(side and side.writer.transport.get_write_buffer_size() for side in sides)


class _ReaderWithoutTrailers(ChunkedReader):
    def __call__(self, buffer: Any) -> Any:
        event = super().__call__(buffer)
        return h11.EndOfMessage() if isinstance(event, h11.EndOfMessage) else event


def _read_final_response_head(reader: Any, event: events.ConnectionEvent) -> Iterator[Any]:
    while isinstance(event, events.DataReceived) and _INTERIM_STATUS.match(bytes(reader.buf)):
        if reader.buf.maybe_extract_lines() is None:
            return
    yield from _read_response_head(reader, event)


def _send_unless_broken(layer: Any, data: bytes) -> Iterator[Any]:
    with suppress(vars(tls)["SSL"].Error):  # mitmproxy would crash on a client's broken TLS
        yield from tls.TLSLayer.send_data(layer, data)


def _close_on_alert(layer: Any, data: bytes) -> Generator[Any, Any, None]:
    """In TLS 1.3 an API refuses a client after the handshake, and mitmproxy only logs that."""
    steps, reply, alert = tls.TLSLayer.receive_data(layer, data), None, None
    with suppress(StopIteration):
        while True:
            command = steps.send(reply)
            if isinstance(command, commands.Log) and command.message.startswith("TLS Error"):
                alert = command.message
            reply = yield command
    # With this flag set, mitmproxy believes that it has already reported the connection's end.
    if alert and layer.tls.get_shutdown() & vars(tls)["SSL"].RECEIVED_SHUTDOWN:
        layer.conn.error = alert
        layer.conn.state &= ~connection.ConnectionState.CAN_READ
        yield from layer.event_to_child(events.ConnectionClosed(layer.conn))


def mend_layers() -> None:
    """mitmproxy leaves the client hanging on HTTP/1.1 trailers, and takes a 103 for the answer."""
    module = vars(_http1)
    module["ChunkedReader"] = _ReaderWithoutTrailers
    module["Http1Client"].read_headers = _read_final_response_head
    vars(tls)["ClientTLSLayer"].send_data = _send_unless_broken
    vars(tls)["ServerTLSLayer"].receive_data = _close_on_alert
