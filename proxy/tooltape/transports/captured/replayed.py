"""In replay, a captured connection is served as HTTP, let out to a sandbox, or refused."""

import asyncio
import math
from typing import cast

from tooltape.session.cassette_set import CassetteSet
from tooltape.transports import certificates
from tooltape.transports.captured import sockets
from tooltape.transports.captured.intake import Dialled
from tooltape.transports.captured.names import host_meant
from tooltape.transports.replayer.server import Replayer
from tooltape.wire import limits, urls

_PROBE_S = 0.2  # a client that leaves sooner, without a word, only tried the port


def named_ports(cassette_set: CassetteSet) -> set[int]:
    """Those of the cassettes, the routes and the other settings."""
    settings = cassette_set.settings
    routes = (tool.route for tool in settings.tools.values() if tool.route)
    known = [*cassette_set.index.tools_by_origin, *routes, *settings.aliases]
    named = (*known, *settings.live, *settings.sandbox)
    places = (text.partition("://")[2].partition("/")[0] for text in named)
    ports = (place.rpartition(":")[2] for place in places if ":" in place)
    return {*urls.DEFAULT_PORTS.values(), *(int(port) for port in ports if port.isdecimal())}


class _FirstBytes(asyncio.Protocol):
    """Gives a connection to the replayer if its first bytes, inside any TLS, are HTTP."""

    def __init__(self, replayer: Replayer, origin: str) -> None:
        self._replayer, self._origin = replayer, origin
        self.first, self.settled = b"", asyncio.Event()
        self.is_served = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.first = self.first or data
        self.settled.set()
        if sockets.may_be_http(self.first) and not self.first.startswith(b"PRI "):
            self.is_served, protocol = True, self._replayer.protocol(self._origin)
            self._transport.set_protocol(protocol)
            protocol.connection_made(self._transport)
            protocol.data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.settled.set()


async def replay_connection(replayer: Replayer, dialled: Dialled) -> None:
    session, connection, port = replayer.session, dialled.connection, dialled.port
    if permit := session.permit_connection(dialled.hosts, port):
        await replayer.gateway.join(permit, connection)
        return
    # Where HTTP is known to be spoken, a mute connection is a pool's spare one.
    patience = None if replayer.is_http(dialled.hosts, port) else sockets.FIRST_BYTE_WAIT_S
    loop = asyncio.get_running_loop()
    await sockets.readable(connection, timeout=patience)
    peeked = sockets.peek(connection)
    first, mute_s = peeked or b"", sockets.mute_for_s(connection) if peeked == b"" else math.inf
    host = host_meant(dialled.hosts, first)
    origin = urls.origin_of(
        "https" if first[:1] == bytes([sockets.TLS_FIRST_BYTE]) else "http", host, port
    )
    if sockets.may_be_http(first):
        entry, context = _FirstBytes(replayer, origin), None
        try:
            if first[0] == sockets.TLS_FIRST_BYTE:
                context = certificates.context_for(certificates.authority_folder(), host)
            transport, _ = await loop.connect_accepted_socket(
                lambda: entry, connection.dup(), ssl=context
            )
        except (OSError, ValueError):
            replayer.failed_handshakes[origin] += 1
            return
        began = loop.time()
        timer = loop.call_later(patience, entry.settled.set) if patience else None
        try:
            await entry.settled.wait()
        finally:
            if timer:
                timer.cancel()
            if not entry.is_served:
                transport.abort()
        if entry.is_served:
            return
        first, mute_s = entry.first, loop.time() - began
    if first.startswith(b"PRI "):
        reason = f"for {origin}, {limits.ONLY_HTTP2}"
    elif first or (not replayer.is_http(dialled.hosts, port) and mute_s > _PROBE_S):
        reason = (
            f"the connection to {dialled.address} is not HTTP; if that is a test server, "
            f"list tcp://{dialled.address} under `sandbox`"
        )
    else:
        return
    session.refused[str(session.sanitizer.data(reason).value)] += 1
