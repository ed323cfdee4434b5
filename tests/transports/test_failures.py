"""Streams, failures and clients that leave: each is recorded as it was and replayed so."""

import asyncio
import http.client
import signal
import socket
import ssl
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
import uvloop

from tests.support.api import wait_until
from tests.support.offline import exchange

EVENTS = [b"data: 1\n\n", b"data: 2\n\n"]
WRITE = b"POST /refunds HTTP/1.1\r\nHost: shop\r\nContent-Length: 2\r\n\r\n{}"
ORDERS = "https://api.shop.test/orders"


def test_an_endless_stream_passes_as_it_comes_and_is_saved_on_leaving(rig, any_api, release):
    first_was_read = threading.Event()

    def events():
        yield EVENTS[0]
        first_was_read.wait()
        yield EVENTS[1]
        release.wait()

    def ask(proxy):
        with proxy.http.stream("GET", any_api.url) as answer:
            chunks = answer.iter_raw()
            first = next(chunks)
            first_was_read.set()
            return first + (b"" if first.endswith(EVENTS[1]) else next(chunks))

    any_api.routes["*"] = lambda call: call.stream(events())
    assert rig.both(any_api, ask) == (b"".join(EVENTS),) * 2
    assert rig.endings == ["silence"]


def test_pace_recorded_keeps_the_gaps_between_events(rig, tooltape, api):
    first_was_read = threading.Event()

    def events():
        yield EVENTS[0]
        first_was_read.wait()
        time.sleep(0.5)
        yield EVENTS[1]

    api.routes["*"] = lambda call: call.stream(events())
    with rig.record() as proxy, proxy.http.stream("GET", api.url) as answer:
        for _ in answer.iter_raw():
            first_was_read.set()
    with tooltape.replay("--pace", "recorded") as proxy:
        start = time.monotonic()
        with proxy.http.stream("GET", api.url) as answer:
            assert list(answer.iter_raw()) == EVENTS
        assert time.monotonic() - start >= 0.49


def test_a_reset_keeps_the_calls_before_it(rig, any_api, client):
    any_api.routes |= {"GET /ok": lambda call: call.reply(b"ok"), "*": lambda call: call.reset()}

    def ask(proxy):
        first = proxy.fetch(client, f"{any_api.url}/ok")
        with pytest.raises(OSError, match=r"(?i)reset|closed|disconnected|empty|eof"):
            proxy.fetch(client, any_api.url, b"a=1")
        return first

    assert rig.both(any_api, ask) == (b"ok", b"ok")
    assert rig.endings == ["complete", "reset"]
    assert (rig.steps("error"), rig.steps("committed")) == ([None, "reset"], [False, None])


def test_a_refused_connection_commits_nothing(rig, any_api):
    any_api.stop()

    def ask(proxy):
        with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
            proxy.http.post(any_api.url)

    rig.both(any_api, ask)
    assert (rig.endings, rig.steps("committed")) == (["unreachable"], [False])


@pytest.mark.parametrize("framing", ["length", "chunks"])
def test_a_cut_body(rig, any_api, framing):
    def cut(call):
        if framing == "length":
            call.reply(b"half", headers={"Content-Length": 100})
        else:
            call.stream([b"half"], "text/plain", finish=False)
        call.close_connection = True

    def ask(proxy):
        with proxy.http.stream("GET", any_api.url) as answer:
            chunks = answer.iter_raw()
            first = next(chunks)
            with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
                next(chunks)
            return first

    any_api.routes["*"] = cut
    assert rig.both(any_api, ask) == (b"half", b"half")
    assert rig.endings == ["reset"]


def test_a_read_that_times_out(rig, any_api, release):
    any_api.routes["*"] = lambda _: release.wait()

    def ask(proxy):
        with proxy.tunnel(any_api.url) as line:
            line.sendall(b"GET / HTTP/1.1\r\nHost: shop\r\n\r\n")
            wait_until(lambda: any_api.seen)
            line.settimeout(0.3)
            with pytest.raises(TimeoutError):
                line.recv(1)

    rig.both(any_api, ask)
    assert (rig.endings, rig.steps("error")) == (["silence"], ["timeout"])


def test_a_late_write_over_curl(rig, any_api, release):
    any_api.routes["*"] = lambda _: release.wait() and {"id": "re_1"}
    arguments = ("--max-time", "1", "-d", "order=1", any_api.url)
    with rig.record() as proxy:
        assert proxy.curl(*arguments).returncode == 28
        time.sleep(1)
        release.set()
        wait_until(lambda: rig.tally.endings)
    assert (rig.endings, rig.exchanges[0]["response"]["json"]) == (["late"], {"id": "re_1"})
    with rig.replay() as proxy:
        assert proxy.curl(*arguments).returncode == 28
    assert (rig.steps("error"), rig.steps("committed")) == (["timeout"], [True])


def test_a_late_write_whose_client_was_reset(rig, any_api):
    gone = threading.Event()

    def late(call):
        gone.wait()
        time.sleep(0.2)
        call.stream(time.sleep(0.05) or part for part in EVENTS)

    any_api.routes["*"] = late
    with rig.record() as proxy:
        with proxy.tunnel(any_api.url) as line:
            line.sendall(WRITE)
            wait_until(lambda: any_api.seen)
            line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        gone.set()
        wait_until(lambda: rig.tally.endings)
    assert (rig.endings, len(rig.exchanges[0]["response"]["events"])) == (["late"], 2)


def test_a_write_whose_agent_exits_before_the_answer(tooltape, plain_api, release):
    plain_api.routes["*"] = lambda _: release.wait() and {"id": "re_1"}
    agent = ["curl", "-s", "--max-time", "1", "-d", "order=1", plain_api.url]
    with tooltape.start("record", "tape.jsonl", "--", *agent) as process:
        assert any("waiting" in line for line in process.stderr)
        release.set()
        process.stderr.read()
    (late,) = tooltape.exchanges()
    assert (late["ending"], late["response"]["json"]) == ("late", {"id": "re_1"})


def fire_and_forget(proxy, url, goodbye):
    """With `goodbye`, TLS's closing alert travels in the same packet as the request."""
    if not url.startswith("https"):
        with proxy.connect() if goodbye else proxy.tunnel(url) as line:
            line.sendall(
                WRITE.replace(b"/refunds", f"{url}/refunds".encode()) if goodbye else WRITE
            )
        return
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = proxy.trust.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
    with proxy.tunnel(url, tls=False) as line:
        while not tls.version():
            try:
                tls.do_handshake()
            except ssl.SSLWantReadError:
                line.sendall(outgoing.read())
                incoming.write(line.recv(65536))
        tls.write(WRITE)
        if goodbye:
            with suppress(ssl.SSLWantReadError):
                tls.unwrap()
        line.sendall(outgoing.read())


@pytest.mark.parametrize("goodbye", [False, True])
def test_a_write_that_is_fired_and_forgotten_is_recorded(rig, any_api, goodbye):
    any_api.routes["*"] = {"id": "re_1"}
    with rig.record() as proxy:
        for _ in range(5):
            fire_and_forget(proxy, any_api.url, goodbye)
        wait_until(lambda: rig.tally.endings.total() == 5)
    assert [line["response"]["json"] for line in rig.exchanges] == [{"id": "re_1"}] * 5


@pytest.mark.parametrize("loop", [uvloop, asyncio], ids=["uvloop", "asyncio"])
@pytest.mark.parametrize("goodbye", [False, True])
@pytest.mark.parametrize("origin", ["http://127.0.0.1:9", "https://127.0.0.1:9"])
def test_a_write_that_is_fired_and_forgotten_is_in_the_trace(rig, offline, origin, goodbye, loop):
    offline.record()
    with rig.replay(loop=loop) as proxy:
        for _ in range(5):
            fire_and_forget(proxy, origin, goodbye)
    assert rig.steps("effect") == ["write"] * 5


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_parallel_calls_replay_in_reverse(rig, api, method):
    all_arrived = threading.Barrier(20, timeout=30)
    api.routes["*"] = lambda call: (all_arrived.wait(), call.seen.json)[1]

    def ask(n):
        return proxy.http.request(method, api.url, json={"n": n}).json()["n"]

    with rig.record() as proxy, ThreadPoolExecutor(20) as pool:
        assert list(pool.map(ask, range(20))) == list(range(20))
    with rig.replay() as proxy:
        assert [ask(n) for n in range(19, -1, -1)] == list(range(19, -1, -1))
    assert rig.endings == ["complete"] * 20


def test_what_a_client_sees_of_each_fault(rig, offline):
    offline.record(exchange("GET /orders", {"orders": [{"id": 1}], "total": 1}))
    with rig.replay(
        {"calls": [1], "fault": "status", "status": 503, "retry_after": 7},
        {"calls": [2], "fault": "empty"},
        {"calls": [3], "fault": "latency", "ms": 300},
        {"calls": [4], "fault": "timeout", "seconds": 0.05},
        {"calls": [5], "fault": "timeout"},
    ) as proxy:
        refused = proxy.http.get(ORDERS)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "7")
        assert proxy.http.get(ORDERS).json() == {"orders": [], "total": 0}
        slow = proxy.http.get(ORDERS)
        assert slow.json()["total"] == 1
        assert slow.elapsed.total_seconds() >= 0.29
        with pytest.raises(httpx.TransportError):
            proxy.http.get(ORDERS)
        with pytest.raises(httpx.ReadTimeout):
            proxy.http.get(ORDERS, timeout=httpx.Timeout(20, read=1))
    assert rig.steps("fault") == ["status", "empty", "latency", "timeout", "timeout"]


def test_a_reset_is_a_reset_and_no_orderly_close(rig, offline):
    offline.record(exchange("GET /orders", ending="reset"))
    with rig.replay() as proxy, proxy.connect() as line:
        line.sendall(f"GET {ORDERS} HTTP/1.1\r\nHost: shop\r\n\r\n".encode())
        with pytest.raises(ConnectionResetError):
            line.recv(1)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_replay_stops_with_calls_hanging_and_traces_them(tooltape, offline, number):
    offline.record(exchange("GET /orders", ending="silence"), exchange("GET /ping", {}))
    with tooltape.replay() as proxy, socket.create_connection(("127.0.0.1", proxy.port)) as idle:
        idle.sendall(b"CONNECT api.shop.test:443 HTTP/1.1\r\n\r\n")
        hanging = http.client.HTTPConnection("127.0.0.1", proxy.port)
        hanging.request("GET", ORDERS)
        proxy.http.get("https://api.shop.test/ping")
        proxy.stop(number)
        hanging.close()
    assert (proxy.code, [step["error"] for step in tooltape.steps()]) == (0, ["timeout", None])


def test_record_stops_with_calls_hanging_and_stores_them(tooltape, plain_api, release):
    plain_api.routes["*"] = lambda _: release.wait()
    with tooltape.record() as proxy:
        lines = [http.client.HTTPConnection("127.0.0.1", proxy.port) for _ in range(2)]
        for line, method in zip(lines, ["GET", "POST"], strict=True):
            line.request(method, plain_api.url)
        wait_until(lambda: len(plain_api.seen) == 2)
        proxy.process.terminate()
        assert any("waiting" in line for line in proxy.process.stderr)
    assert (proxy.code, [line["ending"] for line in tooltape.exchanges()]) == (0, ["silence"] * 2)
