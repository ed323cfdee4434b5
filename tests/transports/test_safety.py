"""What must not get out, and what recording must not harm."""

import asyncio
import gzip
import socket
from pathlib import Path

import httpx
import pytest

from tests.support.api import wait_until
from tests.support.offline import exchange, request
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.tools.catalog import Catalog
from tooltape.transports.recorder import capture_addon

SECRET = "-".join(["not", "for", "any", "log"])


def fail(*_):
    raise RuntimeError(SECRET)


def test_replay_opens_no_connection(rig, offline, any_api, monkeypatch):
    url = f"{any_api.url}/refunds"
    offline.record(exchange(request(f"POST {url}", {"n": 1}), {"id": "re_1"}))
    with rig.replay() as proxy:
        statuses = [proxy.http.post(url, json={"n": n}).status_code for n in (1, 1, 2)]
        monkeypatch.setattr(Catalog, "read", fail)
        rig.planted_bugs = 1
        broken = proxy.http.post(url, json={"n": 1})
    assert [*statuses, broken.status_code] == [200, 200, 501, 500]
    assert SECRET not in broken.text + str(rig.session.refused) + rig.trace.read_text()
    assert any_api.connections == 0


def test_an_empty_cassette_opens_no_connection(rig, offline, any_api):
    offline.record()
    with rig.replay(reverse=any_api.url) as proxy:
        for url in (any_api.url, proxy.url):
            miss = proxy.http.post(url)
            assert (miss.status_code, miss.headers["x-should-retry"]) == (501, "false")
    assert any_api.connections == 0


def test_https_replay_looks_up_no_name(rig, offline, monkeypatch):
    # Unlike uvloop, asyncio resolves through the socket module, where a test can watch.
    offline.record(exchange("GET /a", {"n": 1}))
    names, resolve = set(), socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *a, **k: names.add(host) or resolve("127.0.0.1", *a, **k),
    )
    with rig.replay(loop=asyncio) as proxy:
        assert proxy.http.get("https://api.shop.test/a").json() == {"n": 1}
    assert names == {"127.0.0.1"}


def test_block_writes_lets_only_reads_out(rig, any_api):
    any_api.routes["*"] = {}
    url = f"{any_api.url}/orders"
    with rig.record(block_writes=True) as proxy:
        writes = [
            proxy.http.post(url, json={"query": "{ orders { id } }", "limit": 1, "to": "x"}),
            proxy.http.request("PURGE", url),
            proxy.http.get(url, headers={"X-HTTP-Method-Override": "DELETE"}),
            proxy.http.get(f"{url}?_method=delete"),
        ]
        assert proxy.http.get(url).status_code == 200
    assert [write.status_code for write in writes] == [501] * 4
    assert (len(any_api.seen), len(rig.exchanges), rig.tally.blocked.total()) == (1, 1, 4)


@pytest.mark.parametrize(("owner", "name"), [(Catalog, "read"), (capture_addon, "request_of")])
@pytest.mark.parametrize("block_writes", [True, False])
def test_a_request_that_cannot_be_read(rig, api, monkeypatch, owner, name, block_writes):
    api.routes["*"] = {}
    with rig.record(block_writes=block_writes) as proxy:
        monkeypatch.setattr(owner, name, fail)
        rig.planted_bugs = 1
        answer = proxy.http.post(api.url, json={"jsonrpc": "2.0"})  # it is read in either mode
        assert answer.status_code == (501 if block_writes else 200)
    assert len(api.seen) == (0 if block_writes else 1)
    assert (rig.tally.blocked + rig.tally.dropped + rig.tally.endings).total() == 1
    assert SECRET not in str(rig.tally)


UPGRADE = (
    b"GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\n\r\n"
)


@pytest.mark.parametrize("opening", [UPGRADE, b"\x00\x01\x02 not HTTP\r\n\r\n"], ids=["ws", "raw"])
def test_block_writes_refuses_what_it_cannot_look_into(rig, plain_api, opening):
    with rig.record(block_writes=True) as proxy, proxy.tunnel(plain_api.url) as line:
        line.sendall(opening)
        line.recv(4096)
    assert plain_api.connections == 0


def test_a_websocket_passes_and_is_reported_as_not_recorded(rig, plain_api):
    frame = b"\x81\x02hi"

    def switch(call):
        head = b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
        call.wfile.write(head + frame)

    plain_api.routes["*"] = switch
    with rig.record() as proxy, proxy.tunnel(plain_api.url) as line:
        line.sendall(UPGRADE)
        received = b""
        while not received.endswith(frame):
            received += line.recv(4096) or pytest.fail("closed")
    assert (rig.exchanges, rig.tally.dropped.total()) == ([], 1)


def test_a_client_that_offers_http2_is_recorded_all_the_same(rig, any_api):
    any_api.routes["*"] = {}
    assert rig.both(any_api, lambda p: p.curl("--http2", any_api.url).stdout) == (b"{}", b"{}")
    assert "Upgrade" not in any_api.seen[0].headers


def test_proxy_credentials_are_neither_stored_nor_forwarded(rig, any_api):
    any_api.routes["*"] = {}
    with rig.record() as proxy:
        header = f"Proxy-Authorization: Bearer {SECRET}"
        assert proxy.curl("-H", header, "--proxy-header", header, any_api.url).stdout == b"{}"
    assert not [name for name in any_api.seen[0].headers if name.lower().startswith("proxy-")]
    assert "proxy-" not in rig.cassette.read_text().lower()


@pytest.mark.parametrize("error", [RuntimeError(SECRET), OSError(28, "No space left on device")])
def test_the_agent_gets_the_apis_bytes_when_storing_fails(rig, api, monkeypatch, error):
    def broken(*_):
        raise error

    body = gzip.compress(b'{"email": "mia@customer-mail.com"}')
    api.routes["*"] = lambda call: call.reply(body, headers={"Content-Encoding": "gzip"})
    monkeypatch.setattr(Sanitizer, "exchange", broken)
    rig.planted_bugs = int(not isinstance(error, OSError))
    with rig.record() as proxy:
        assert proxy.fetch("curl", api.url) == body
    assert (rig.exchanges, rig.tally.dropped.total()) == ([], 1)
    assert SECRET not in str(rig.tally)


def test_a_malformed_request_is_not_logged(tooltape):
    for server in (tooltape.record, tooltape.replay):
        with server() as proxy, socket.create_connection(("127.0.0.1", proxy.port)) as line:
            line.sendall(f"GET /?k={SECRET} HTTP/1.1\r\nAuthorization {SECRET}\r\n\r\n".encode())
            assert b" 400 " in line.recv(4096)
        assert SECRET not in proxy.stderr


@pytest.mark.parametrize("reverse", [False, True])
def test_an_untrusted_api_gets_no_request(rig, api, reverse):
    with rig.record(api.url if reverse else None, upstream_ca=None) as proxy:
        with pytest.raises(httpx.TransportError):
            proxy.http.post(proxy.url if reverse else api.url)
        wait_until(lambda: rig.tally.endings)
    assert (api.seen, rig.endings, list(rig.capture_addon.unverified)) == (
        [],
        ["unreachable"],
        [api.url],
    )


def test_an_api_with_a_certificate_for_another_name_gets_no_request(rig, api, api_authority):
    api_authority.issue_cert("other.test").configure_cert(api._tls)
    with rig.record() as proxy, pytest.raises(httpx.TransportError):
        proxy.http.post(api.url)
    assert (api.seen, list(rig.capture_addon.unverified)) == ([], [api.url])


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's table of sockets")
def test_both_servers_listen_on_loopback_only(rig):
    for server in (rig.record, rig.replay):
        with server() as proxy:
            tables = [path.read_text() for path in Path("/proc/net").glob("tcp*")]
            rows = [line.split() for line in "".join(tables).splitlines()]
            port = f":{proxy.port:04X}"
            listening = {row[1] for row in rows if row[3] == "0A" and row[1].endswith(port)}
            assert listening == {f"0100007F{port}"}
