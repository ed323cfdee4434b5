"""Waiting on plain sockets, and joining two."""

import asyncio
import re
import socket
import struct
from contextlib import suppress
from pathlib import Path

TLS_FIRST_BYTE = 0x16
FIRST_BYTE_WAIT_S = 10
"""For a mute client. In SMTP or MySQL, it waits for the server to speak."""
_HTTP_OR_TLS = re.compile(rb"\x16\x03|\x16\Z|[A-Z-]+ (/|\* HTTP/|https?://|\Z)|[A-Z]+\Z")
_LISTENING = "0A"
_LAST_DATA_RECEIVED = 52
"""Its offset in linux/tcp.h's tcp_info. The time of the last acknowledgement follows."""


async def readable(*sockets: socket.socket, timeout: float | None = None) -> socket.socket | None:
    """The first that has bytes or has ended; None if the time runs out."""
    loop = asyncio.get_running_loop()
    ready: asyncio.Future[socket.socket] = loop.create_future()

    def wake(which: socket.socket) -> None:
        if not ready.done():
            ready.set_result(which)

    for each in sockets:
        loop.add_reader(each.fileno(), wake, each)
    try:
        await asyncio.wait([ready], timeout=timeout)
    finally:
        for each in sockets:
            loop.remove_reader(each.fileno())
    return ready.result() if ready.done() else None


def peek(connection: socket.socket) -> bytes | None:
    """What has come, left unread: empty if the peer left, None if it is mute."""
    try:
        return connection.recv(16384, socket.MSG_PEEK)
    except BlockingIOError:
        return None
    except OSError:
        return b""


def mute_for_s(connection: socket.socket) -> float:
    """How long a peer that has left stayed without a word. Only the kernel saw it go on time."""
    info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 64)
    since_data_ms, since_leaving_ms = struct.unpack_from("II", info, _LAST_DATA_RECEIVED)
    return float(since_data_ms - since_leaving_ms) / 1000


def may_be_http(first: bytes) -> bool:
    return _HTTP_OR_TLS.match(first) is not None


async def dial(host: str, port: int) -> socket.socket:
    """Raises OSError if none of the host's addresses takes the connection."""
    loop, failure = asyncio.get_running_loop(), OSError()
    for family, kind, _, _, address in await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM):
        try:
            return await connected(socket.socket(family, kind), str(address[0]), port)
        except OSError as error:
            failure = error
    raise failure


async def connected(fresh: socket.socket, address: str, port: int) -> socket.socket:
    try:
        fresh.setblocking(False)
        await asyncio.get_running_loop().sock_connect(fresh, (address, port))
    except BaseException:
        fresh.close()
        raise
    return fresh


async def splice(one: socket.socket, other: socket.socket) -> None:
    """Pass bytes both ways, until both sides have finished or one breaks off."""
    loop = asyncio.get_running_loop()

    async def pump(source: socket.socket, sink: socket.socket) -> None:
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := await loop.sock_recv(source, 2**16):
            await loop.sock_sendall(sink, data)
        sink.shutdown(socket.SHUT_WR)

    async def pump_to_the_end(source: socket.socket, sink: socket.socket) -> None:
        try:
            await pump(source, sink)
        except OSError:
            with suppress(OSError):
                # Its closing is now a reset, since a plain end would pass for a whole answer.
                sink.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                sink.shutdown(socket.SHUT_RD)  # it wakes the other pump

    async with asyncio.TaskGroup() as pumps:
        pumps.create_task(pump_to_the_end(one, other))
        pumps.create_task(pump_to_the_end(other, one))


def loopback_listener(pid: int, port: int) -> str | None:
    """The loopback address at which a server in that process's namespace takes this port."""
    for table, address, spellings in (
        ("tcp", "127.0.0.1", ("0100007F", "0" * 8)),
        ("tcp6", "127.0.0.1", ("0" * 16 + "FFFF00000100007F",)),
        ("tcp6", "::1", ("0" * 24 + "01000000", "0" * 32)),
    ):
        with suppress(OSError):
            rows = Path(f"/proc/{pid}/net/{table}").read_text()
            if any(re.search(rf": {s}:{port:04X} \S+ {_LISTENING} ", rows) for s in spellings):
                return address
    return None
