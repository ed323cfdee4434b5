"""The token, the host filters, the upstream proxy, and what the recorder learns on the way."""

import base64
import json
import select
import socket
import ssl
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.api import Api, wait_until
from tooltape.transports.recorder.settings import HostSettings
from tooltape.transports.recorder.upstream_proxy import UpstreamProxy

TOKEN = "-".join(["open", "sesame", "0123456789"])
PASSWORD = "/".join(["corporate", "pass"])
LOGIN = base64.b64encode(f"eve:{PASSWORD}".encode()).decode()


def status_through(proxy, login, url):
    address = proxy.url.replace("://", f"://{login}")
    with httpx.Client(proxy=address, verify=proxy.trust, trust_env=False) as client:
        try:
            return client.get(url).status_code
        except httpx.ProxyError as error:
            return int(str(error)[:3])


def test_only_the_token_opens_the_proxy(rig, any_api):
    any_api.routes["*"] = {}
    with rig.record(token=TOKEN) as proxy:
        for login in ("", "run:@", f"run:{TOKEN}x@", f"run:{TOKEN[:-1]}@", f"{TOKEN}:@", "é:é@"):
            assert status_through(proxy, login, any_api.url) == 407
        assert any_api.connections == 0
        assert status_through(proxy, f"run:{TOKEN}@", any_api.url) == 200
    assert "Proxy-Authorization" not in any_api.seen[0].headers
    assert rig.endings == ["complete"]


@pytest.mark.parametrize("header", ["Basic", "Basic \xff=", "Bearer x", "Basic QQ"])
def test_a_malformed_login_is_turned_away(rig, plain_api, header):
    with rig.record(token=TOKEN) as proxy, proxy.connect() as line:
        head = f"GET {plain_api.url}/ HTTP/1.1\r\nHost: a\r\nProxy-Authorization: {header}\r\n\r\n"
        line.sendall(head.encode("latin-1"))
        assert b" 407 " in line.recv(4096)
    assert plain_api.connections == 0


def test_a_reverse_port_takes_the_token_in_a_header(rig, api):
    api.routes["*"] = {}
    with rig.record(api.url, token=TOKEN) as proxy, httpx.Client(trust_env=False) as client:
        assert client.post(proxy.url, headers={"X-Tooltape-Token": "wrong"}).status_code == 401
        with pytest.raises(httpx.TransportError):
            client.post(proxy.url, content=iter([b"a body of unknown length"]))
        assert api.connections == 0
        assert client.get(proxy.url, headers={"X-Tooltape-Token": TOKEN}).status_code == 200
    assert "X-Tooltape-Token" not in api.seen[0].headers
    assert "x-tooltape" not in rig.cassette.read_text().lower()


def test_host_patterns():
    settings = HostSettings(only_hosts=["*.Shop.test", "db:81"], exclude_hosts="vault.shop.test")
    assert settings.records("API.shop.test", 443)
    assert settings.records("db", 81)
    assert not settings.records("db", 82)
    assert not settings.records("vault.shop.test.", 443)
    assert not settings.records("api.shop.test.other.test", 443)


def test_an_excluded_host_passes_with_its_own_certificate(rig, api, plain_api, upstream_ca):
    api.routes["*"] = plain_api.routes["*"] = {"done": True}
    trust = ssl.create_default_context(cafile=upstream_ca)
    with (
        rig.record(hosts=HostSettings(exclude_hosts="127.0.0.1")) as proxy,
        httpx.Client(proxy=proxy.url, verify=trust, trust_env=False) as client,
    ):
        assert client.post(api.url).json() == client.post(plain_api.url).json() == {"done": True}
    assert not rig.exchanges
    assert not rig.tally.dropped


def test_an_excluded_host_gets_no_write_past_block_writes(rig, any_api):
    any_api.routes["*"] = {}
    with rig.record(hosts=HostSettings(only_hosts="other.test"), block_writes=True) as proxy:
        assert proxy.http.post(any_api.url).status_code == 501
        assert proxy.http.get(any_api.url).status_code == 200
    assert [seen.method for seen in any_api.seen] == ["GET"]
    assert not rig.exchanges


@pytest.fixture
def corporate():
    """A proxy that wants a login. It opens tunnels, and answers plain requests itself."""

    def serve(call):
        if call.headers["Proxy-Authorization"] != f"Basic {LOGIN}":
            return call.reply(status=407)
        if call.command != "CONNECT":
            return {"asked_for": call.path}
        with socket.create_connection(("127.0.0.1", urlsplit(f"//{call.path}").port)) as far:
            call.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            call.close_connection, peers = True, {far: call.connection, call.connection: far}
            while data := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                peers[ready].sendall(data)
        return None

    server = Api()
    server.routes["*"] = serve
    server.login = UpstreamProxy(server.url.replace("//", f"//eve:{PASSWORD.replace('/', '%2F')}@"))
    yield server
    server.stop()


def test_the_upstream_proxy_alone_gets_its_login(rig, api, plain_api, corporate):
    api.routes["*"] = plain_api.routes["*"] = {"done": True}
    api.routes["POST /reset"] = lambda call: call.reset()
    with rig.record(upstream=corporate.login) as proxy:
        assert proxy.http.get(api.url).json() == {"done": True}
        assert proxy.http.get(f"{plain_api.url}/a").json() == {"asked_for": f"{plain_api.url}/a"}
        with proxy.tunnel(plain_api.url) as line:
            line.sendall(b"GET /b HTTP/1.1\r\nHost: a\r\n\r\n")
            assert b"".join(iter(lambda: line.recv(1), b"}")).endswith(b"true")
        with pytest.raises(httpx.TransportError):
            proxy.http.post(f"{api.url}/reset")
    assert [seen.method for seen in corporate.seen][:3] == ["CONNECT", "GET", "CONNECT"]
    assert not any("Proxy-Authorization" in seen.headers for seen in api.seen + plain_api.seen)
    assert rig.endings == ["complete", "complete", "complete", "reset"]
    assert "proxy-authorization" not in rig.cassette.read_text().lower()


def test_reverse_and_excluded_traffic_take_the_upstream_proxy_too(rig, api, corporate, upstream_ca):
    api.routes["*"] = {"done": True}
    settings = HostSettings(exclude_hosts="localhost")
    with rig.record(api.url, upstream=corporate.login, hosts=settings) as proxy:
        assert httpx.get(proxy.url, trust_env=False).json() == {"done": True}
        options = {"proxy": proxy.url, "verify": ssl.create_default_context(cafile=upstream_ca)}
        excluded = api.url.replace("127.0.0.1", "localhost")
        assert httpx.get(excluded, trust_env=False, **options).json() == {"done": True}
    assert [seen.method for seen in corporate.seen] == ["CONNECT", "CONNECT"]
    assert rig.endings == ["complete"]


def test_a_refused_tunnel_never_reached_the_api(rig, api, corporate):
    upstream = UpstreamProxy(corporate.url)
    with rig.record(upstream=upstream) as proxy, pytest.raises(httpx.TransportError):
        proxy.http.post(api.url)
    assert (rig.endings, rig.capture_addon.refused_tunnels, api.connections) == (
        ["unreachable"],
        1,
        0,
    )


@pytest.mark.parametrize("excluded", [[], "127.0.0.1"], ids=["recorded", "excluded"])
@pytest.mark.parametrize("streamed", [False, True], ids=["json", "events"])
def test_block_writes_knows_a_read_only_tool_once_it_is_listed(
    rig, api, release, streamed, excluded
):
    tools = [{"name": "look", "annotations": {"readOnlyHint": True}}, {"name": "refund"}]
    listing = {"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}

    def events():
        yield f"data: {json.dumps(listing)}\n\n".encode()
        release.wait()

    def serve(call):
        if call.seen.json["method"] != "tools/list":
            return {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}
        return call.stream(events()) if streamed else listing

    def rpc(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return {"method": "POST", "url": f"{api.url}/mcp", "json": message}

    api.routes["*"] = serve
    with rig.record(block_writes=True, hosts=HostSettings(exclude_hosts=excluded)) as proxy:
        assert "held this write back" in proxy.http.request(**rpc("tools/call", name="look")).text
        with proxy.http.stream(**rpc("tools/list")) as answer:
            pieces = answer.iter_bytes()
            assert b"readOnlyHint" in next(pieces)
            proxy.http.request(**rpc("tools/call", name="look"))
            proxy.http.request(**rpc("tools/call", name="refund"))
            pieces.close()
    assert [seen.json["params"] for seen in api.seen] == [{}, {"name": "look"}]


@pytest.mark.parametrize("size", [10, 100_000])
def test_no_late_answer_is_awaited_for_a_read_sent_by_post(rig, plain_api, release, size):
    rig.offline.settings = {
        "tools": {"find": {"route": f"POST {plain_api.url}/", "effect": "read"}}
    }
    plain_api.routes["*"] = lambda _: release.wait() and None
    with rig.record() as proxy:
        with proxy.connect() as line:
            head = f"POST {plain_api.url}/ HTTP/1.1\r\nHost: a\r\nContent-Length: {size}\r\n\r\n"
            line.sendall(head.encode() + b"a " * (size // 2))
            wait_until(lambda: plain_api.seen)
        wait_until(lambda: rig.tally.endings)
    assert rig.endings == ["silence"]
