"""A client may leave at any moment, in any way. The rig asserts that none is an internal error."""

import asyncio
import gc
import random
import socket
import ssl
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice, product
from urllib.parse import urlsplit

import pytest
import uvloop

from tests.support.offline import exchange
from tooltape.transports.listening import listen
from tooltape.transports.replayer.server import Replayer

SEED = 0
FAULTS = {
    "late": {"fault": "latency", "seconds": 0.01},
    "drip": {"fault": "drip", "seconds": 0.01, "pieces": 10},
    "hang": {"fault": "timeout", "seconds": 0.01},
    "stall": {"fault": "stall"},
    "reset": {"fault": "reset"},
}
BODIES = [
    "Content-Length: 2\r\n\r\n{|}",
    "Content-Length: 9\r\n\r\n{|}",
    "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n|{}",
    "Content-Encoding: gzip\r\nContent-Length: 2\r\n\r\n{|}",
    "Content-Encoding: br, zstd, nonsense\r\nContent-Length: 2\r\n\r\n{|}",
    "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n|nonsense\r\n\r\n",
    "Transfer-Encoding: chunked\r\n\r\n2\r\n{|}too long\r\n0\r\n\r\n",
]
# A client can stop at each `|`.
REQUESTS = [f"GET @/{path} HTTP/1.1\r\nHo|st: x\r\n\r\n" for path in ("events", *FAULTS)]
REQUESTS += [f"POST @/write HTTP/1.1\r\nHo|st: x\r\n{body}" for body in BODIES]
STAGES = {"direct": range(1, 6), "tunnel": range(2, 9), "tls": range(5, 13)}
LEAVINGS = ["close", "reset", "half-close", "nonsense", "vanish"]


def stages(line, trust, url, route, request):
    """One call, which yields wherever its client can stop."""

    def in_halves(data):
        for half in (data[: len(data) // 2], data[len(data) // 2 :]):
            yield line.sendall(half)

    yield
    if route != "direct":
        yield from in_halves(f"CONNECT {urlsplit(url).netloc} HTTP/1.1\r\n\r\n".encode())
        yield line.recv(4096)
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = trust.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
    while route == "tls" and not tls.version():
        with suppress(ssl.SSLWantReadError):
            tls.do_handshake()
        if outgoing.pending:
            yield from in_halves(outgoing.read())
        elif data := line.recv(2**16):
            incoming.write(data)
        else:
            return
    for piece in request.replace("@", url if route == "direct" else "").encode().split(b"|"):
        yield line.sendall(tls.write(piece) and outgoing.read() if route == "tls" else piece)
    line.settimeout(0.02)
    yield line.recv(1)


def visit(lines, proxy, url, route, request, stage, leaving):
    with suppress(OSError):  # the server may hang up first
        line = lines.enter_context(proxy.connect())
        line.settimeout(0.5)  # a server that has stopped may never answer
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(TimeoutError):
            list(islice(stages(line, proxy.trust, url, route, request), stage))
        if leaving == "nonsense":
            line.sendall(b"\x17\x03\x03\x00\x04junk\r\n\r\n")
        elif leaving == "half-close":
            line.shutdown(socket.SHUT_WR)
        elif leaving == "reset":
            line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if leaving in ("close", "reset"):
            line.close()


@pytest.mark.parametrize("loop", [uvloop, asyncio, None], ids=["uvloop", "asyncio", "recorder"])
def test_no_way_of_leaving_is_an_internal_error(rig, api, plain_api, loop):
    urls = {"direct": plain_api.url, "tunnel": plain_api.url, "tls": api.url}
    for each in (api, plain_api):
        each.routes["*"] = {"ok": True}
        each.routes["GET /events"] = lambda call: call.stream(
            time.sleep(0.002) or b"data: 1\n\n" for _ in range(5)
        )
    if loop:
        with rig.record() as proxy:
            for url, path in product((api.url, plain_api.url), ("events", *FAULTS)):
                proxy.http.get(f"{url}/{path}")
    rules = [{"tool": f"*/{path}", **rule} for path, rule in FAULTS.items()]

    draw = random.Random(SEED)
    plans = [
        (urls[route], route, draw.choice(REQUESTS), stage, leaving)
        for route in STAGES
        for stage, leaving in product(STAGES[route], LEAVINGS)
    ]
    # Whatever is drawn, each request is also sent whole, by a client that does not wait for it.
    plans += [
        (urls[route], route, request, STAGES[route][-3] + request.count("|") - 1, leaving)
        for route, request, leaving in product(("direct", "tls"), REQUESTS, ("reset", "nonsense"))
    ]
    plans += [(plain_api.url, "direct", request, 3, "vanish") for request in REQUESTS]
    draw.shuffle(plans)
    with (
        ExitStack() as lines,
        ThreadPoolExecutor(8) as pool,
        rig.replay(*rules, loop=loop) if loop else rig.record() as proxy,
    ):
        list(pool.map(lambda plan: visit(lines, proxy, *plan), plans))
        gc.collect()  # a task's error is reported when the task is freed
        last = [pool.submit(visit, lines, proxy, *plan) for plan in plans[:40]]
        last[10].result()  # the others meet the shutdown
    assert not any(visited.exception() for visited in last)
    if loop:
        assert set(rig.steps("fault")) == {None, *(rule["fault"] for rule in rules)}


@pytest.mark.parametrize("loop", [uvloop, asyncio], ids=["uvloop", "asyncio"])
def test_no_connection_outlives_the_replayer(offline, loop):
    offline.record(exchange("GET http://shop.test/", "recorded"))
    connect = b"CONNECT shop.test:443 HTTP/1.1\r\n\r\n"

    async def serve():
        with listen(0) as listener, ExitStack() as stack:
            address = listener.getsockname()
            lines = [stack.enter_context(socket.create_connection(address, 2)) for _ in range(4)]
            for line, sent in zip(lines, [b"", b"CONN", connect, b"GET / HT"], strict=True):
                line.sendall(sent)
            async with Replayer(offline.replay().session).serving(listener):
                pass
            for line in lines:  # the loop gets no further turn
                with suppress(ConnectionResetError):
                    while line.recv(4096):
                        pass

    loop.run(serve())
