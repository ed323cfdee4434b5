"""Past a limit, replay refuses, and the recorder passes the traffic on without holding it."""

import gzip
import re
import sys
from itertools import repeat
from pathlib import Path

import brotli
import httpx
import pytest
import zstandard

from tests.support.api import wait_until
from tests.support.offline import exchange
from tests.support.store_worker import worker_of
from tooltape.transports.recorder import oversize
from tooltape.wire.limits import HEAD_TOO_LARGE, MAX_HEADER_BYTES, MAX_HEADERS

MIB = 2**20
TOO_LARGE = "a body is over the limit of 64 MiB"
TOO_DEEP = "a body is nested over the limit of 100 levels"
PEAK_MIB = 450
reads_peak_memory = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def peak_mib(server, pid=None):
    status = Path(f"/proc/{pid or server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def zeros(mebibytes):
    return repeat(bytes(MIB), mebibytes)


@pytest.fixture(scope="module")
def bombs():
    """Each unpacks to 1 GiB."""
    packer = brotli.Compressor(quality=2, lgwin=24)
    return {
        "gzip": gzip.compress(bytes(8 * MIB)) * 128,
        "br": b"".join(map(packer.process, zeros(1024))) + packer.finish(),
        "zstd": zstandard.compress(bytes(8 * MIB)) * 128,
    }


@pytest.mark.slow
@reads_peak_memory
def test_replay_refuses_bombs_and_huge_uploads_in_bounded_memory(tooltape, offline, bombs):
    offline.record(exchange("GET http://127.0.0.1:1/a", {"ok": True}))
    url = "http://127.0.0.1:1/a"
    with tooltape.replay() as server:
        answers = [
            server.http.post(url, content=bomb, headers={"Content-Encoding": coding}, timeout=60)
            for coding, bomb in bombs.items()
        ]
        answers.append(server.http.post(url, content=zeros(512), timeout=60))
        assert [(a.status_code, TOO_LARGE in a.text) for a in answers] == [(413, True)] * 4
        assert server.http.get(url).json() == {"ok": True}
        print(f"replay peaked at {peak_mib(server):.0f} MiB")
        assert peak_mib(server) < PEAK_MIB
    assert TOO_LARGE in server.stderr


@pytest.mark.slow
@reads_peak_memory
def test_record_passes_on_bombs_and_huge_bodies_in_bounded_memory(
    tooltape, plain_api, bombs, monkeypatch
):
    def count_body(call):
        left = total = int(call.headers.get("Content-Length", 0))
        while left:
            left -= len(call.rfile.read(min(left, MIB)))
        return str(total).encode()

    def packed(call):
        coding = call.path.rpartition("/")[2]
        call.reply(bombs[coding], headers={"Content-Encoding": coding})

    monkeypatch.setattr(plain_api.RequestHandlerClass, "_read_body", count_body)
    plain_api.routes |= {
        "POST /up": lambda call: call.seen.body,
        "GET /down": lambda call: call.stream(zeros(512), "application/octet-stream"),
        "*": packed,
    }
    with tooltape.record() as server, server.client(timeout=60) as http:

        def size_of(path):
            with http.stream("GET", plain_api.url + path) as answer:
                return sum(map(len, answer.iter_raw()))

        length = {"Content-Length": str(512 * MIB)}
        assert http.post(f"{plain_api.url}/up", content=zeros(512), headers=length).json() == 2**29
        assert size_of("/down") == 512 * MIB
        assert [size_of(f"/{coding}") for coding in bombs] == list(map(len, bombs.values()))
        assert http.post(f"{plain_api.url}/up", content=b"a").json() == 1
        cassette = tooltape.folder / "tape.jsonl.partial"
        wait_until(lambda: b'"exchange"' in cassette.read_bytes())
        print(f"record peaked at {peak_mib(server):.0f} MiB")
        assert peak_mib(server) < PEAK_MIB
        assert peak_mib(server, worker_of(server.process)) < PEAK_MIB
    assert len(tooltape.exchanges()) == 1
    assert re.search(rf"\b5\b.*{TOO_LARGE}", server.stderr), server.stderr


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(oversize, "MAX_BODY_BYTES", 100_000)


@pytest.mark.usefixtures("small_limit")
@pytest.mark.parametrize("framed", [bytes, lambda body: iter([body])], ids=["length", "chunks"])
def test_an_upload_over_the_limit_arrives_whole_and_is_counted(rig, any_api, framed):
    any_api.routes["*"] = {"ok": True}
    body = bytes(range(256)) * 4096
    with rig.record() as proxy:
        for sent in (body, b"next"):
            assert proxy.http.post(any_api.url, content=framed(sent)).json() == {"ok": True}
    assert [seen.body for seen in any_api.seen] == [body, b"next"]
    assert (rig.tally.dropped, len(rig.exchanges)) == ({TOO_LARGE: 1}, 1)


@pytest.mark.usefixtures("small_limit")
def test_an_upload_over_the_limit_does_not_slip_past_blocked_writes(rig, any_api):
    with rig.record(block_writes=True) as proxy:
        answer = proxy.http.post(any_api.url, content=bytes(MIB))
    assert (answer.status_code, any_api.connections) == (413, 0)
    assert rig.tally.dropped == {TOO_LARGE: 1}


@pytest.mark.usefixtures("small_limit")
def test_an_upload_over_the_limit_to_a_stopped_api_fails_and_is_counted(rig, plain_api):
    with rig.record() as proxy:
        plain_api.stop()
        with pytest.raises(httpx.TransportError):
            proxy.http.post(plain_api.url, content=bytes(MIB))
    assert rig.tally.dropped == {TOO_LARGE: 1}


def test_deep_bodies_pass_the_recorder_and_are_refused_in_replay(rig, plain_api):
    plain_api.routes["*"] = lambda call: call.seen.body
    bodies = [b"[" * depth + b"]" * depth for depth in (100, 101, 100_000)]
    live, replayed = rig.both(
        plain_api, lambda proxy: [proxy.http.post(plain_api.url, content=body) for body in bodies]
    )
    assert [answer.content for answer in live] == bodies
    assert [answer.status_code for answer in replayed] == [200, 400, 400]
    assert rig.tally.dropped == rig.session.refused == {TOO_DEEP: 2}


def test_a_long_header_passes_the_recorder_and_is_refused_in_replay(rig, plain_api, monkeypatch):
    monkeypatch.setattr("http.client._MAXLINE", MIB)
    monkeypatch.setattr("http.client._MAXHEADERS", 2 * MAX_HEADERS)
    plain_api.routes["*"] = {"ok": True}
    heads = [
        {"X-Long": "a" * (MAX_HEADER_BYTES - 100)},
        {"X-Long": "a" * (MAX_HEADER_BYTES + 1)},
        {f"X-{number}": "a" for number in range(MAX_HEADERS + 1)},
    ]
    live, replayed = rig.both(
        plain_api, lambda proxy: [proxy.http.get(plain_api.url, headers=head) for head in heads]
    )
    assert [answer.status_code for answer in live] == [200, 200, 200]
    assert [answer.status_code for answer in replayed] == [200, 431, 431]
    assert HEAD_TOO_LARGE in replayed[1].text
    assert rig.tally.dropped == rig.session.refused == {HEAD_TOO_LARGE: 2}


def test_a_connect_head_over_the_limit_is_refused_and_counted(rig, offline):
    offline.record(exchange("GET /a", {}))
    with rig.replay() as proxy, proxy.connect() as line:
        line.sendall(b"CONNECT 127.0.0.1:1 HTTP/1.1\r\nX: ".ljust(MAX_HEADER_BYTES + 1, b"a"))
        assert line.recv(100).startswith(b"HTTP/1.1 431 ")
    assert rig.session.refused == {HEAD_TOO_LARGE: 1}
