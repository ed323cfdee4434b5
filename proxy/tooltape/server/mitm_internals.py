"""Every use of a private name of mitmproxy. A test fails when an upgrade moves one."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import h11
from h11._readers import ChunkedReader
from mitmproxy import connection
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.proxy import events
from mitmproxy.proxy.layers.http import _http1

_HOOKS_CATCH_UP_S = 0.005


def gate_client_events(
    server: Proxyserver, client: connection.Client, gate: Callable[[], Awaitable[None]]
) -> None:
    """Await `gate` before mitmproxy learns of more data from a client, or of its leaving.

    Left alone, mitmproxy closes the upstream connection when the client gives up, and the late
    answer to a write is never seen.
    """
    handler: Any = server.connections[client.id]
    pass_on = handler.server_event

    async def server_event(event: events.Event) -> None:
        if isinstance(event, events.ConnectionEvent) and event.connection is client:
            if isinstance(event, events.ConnectionClosed):
                # A request sent just before the close has yet to reach its hooks.
                await asyncio.sleep(_HOOKS_CATCH_UP_S)
            await gate()
        await pass_on(event)

    handler.server_event = server_event


class _ReaderWithoutTrailers(ChunkedReader):
    def __call__(self, buffer: Any) -> Any:
        event = super().__call__(buffer)
        return h11.EndOfMessage() if isinstance(event, h11.EndOfMessage) else event


def drop_trailers() -> None:
    """mitmproxy cannot pass on HTTP/1.1 trailers, and leaves the client hanging instead."""
    vars(_http1)["ChunkedReader"] = _ReaderWithoutTrailers
