"""Traffic that is not plain HTTP/1.1 in UTF-8 is served as it is, or its cause is named."""

import socket
import ssl
from contextlib import suppress

import h2.connection
import httpx
import pytest
import trustme

from tooltape.errors import TooltapeError
from tooltape.transports.recorder.server import RecorderOptions
from tooltape.wire import urls


def answer_to(line, head):
    with line:
        line.sendall(head + b"\r\nHost: shop.test\r\nConnection: close\r\n\r\n")
        return line.makefile("rb").read()


@pytest.mark.parametrize("reverse", [False, True])
def test_options_for_the_whole_server_replays(rig, any_api, reverse):
    any_api.routes["*"] = lambda call: [call.seen.target]

    def ask(proxy):
        line = proxy.connect() if reverse else proxy.tunnel(any_api.url)
        return answer_to(line, b"OPTIONS * HTTP/1.1").partition(b"\r\n\r\n")[2]

    url = f"{any_api.url}/v1" if reverse else None
    assert rig.both(any_api, ask, reverse=url) == (b'["*"]',) * 2


@pytest.mark.parametrize("status", [99, 1000])
def test_a_status_that_is_none_leaves_the_cassette_readable(rig, plain_api, status):
    plain_api.routes = {"GET /odd": lambda call: call.reply(b"", status), "*": ["fine"]}
    with rig.record() as proxy:
        answer_to(proxy.tunnel(plain_api.url), b"GET /odd HTTP/1.1")
        proxy.http.get(plain_api.url)
    assert rig.tally.dropped == {"its status is no HTTP status": 1}
    with rig.replay() as proxy:
        assert proxy.http.get(plain_api.url).json() == ["fine"]


@pytest.mark.parametrize(
    "name", ["发票".encode("gbk"), "reçu".encode("latin-1"), "发票\uefe7".encode()]
)
def test_a_file_name_in_a_header_keeps_its_bytes(rig, api, name):
    value = b'attachment; filename="%b.pdf"' % name
    headers = {"Content-Disposition": value.decode("latin-1")}
    api.routes["*"] = lambda call: call.reply(b"ok", headers=headers)

    def ask(proxy):
        answer = proxy.http.put(api.url, headers={"Content-Disposition": value})
        return dict(answer.headers.raw)[b"Content-Disposition"]

    assert rig.both(api, ask) == (value, value)
    rig.offline.settings = {"sandbox": [api.url]}
    with rig.replay() as proxy:
        assert ask(proxy) == value
    assert [seen.headers["Content-Disposition"] for seen in api.seen] == [*headers.values()] * 2


def test_a_host_beyond_ascii_has_one_spelling():
    assert urls.origin_of("https", "bücher.Test", 443) == "https://xn--bcher-kva.test"


def call_grpc(proxy, url):
    line = proxy.tunnel(url, tls=False)
    scheme, _, authority = url.partition("://")
    if scheme == "https":
        trust = ssl.create_default_context(cafile=proxy.authority)
        trust.set_alpn_protocols(["h2"])
        line = trust.wrap_socket(line, server_hostname="127.0.0.1")
    client = h2.connection.H2Connection()
    client.initiate_connection()
    target = {":method": "POST", ":scheme": scheme, ":authority": authority, ":path": "/Shop/Get"}
    client.send_headers(1, [*target.items(), ("content-type", "application/grpc")])
    client.send_data(1, bytes(5), end_stream=True)
    with line, suppress(ConnectionError, ssl.SSLError, h2.exceptions.ProtocolError):
        line.sendall(client.data_to_send())
        while client.open_outbound_streams and (data := line.recv(4096)):
            client.receive_data(data)


def test_grpc_is_named_in_both_modes(rig, any_api):
    rig.both(any_api, lambda proxy: call_grpc(proxy, any_api.url))
    for reasons in (rig.tally.dropped, rig.session.refused):
        assert ["gRPC" in reason and any_api.url in reason for reason in reasons] == [True]
    assert not rig.exchanges


def test_http2_straight_to_the_replay_port_is_named(rig):
    rig.offline.record()
    with rig.replay() as proxy, proxy.connect() as line:
        line.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        line.recv(4096, socket.MSG_WAITALL)
    assert ["gRPC" in reason for reason in rig.session.refused] == [True]


@pytest.fixture(params=[ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
def certificate(request, api, tmp_path):
    """The one that `api` now demands."""
    issuer, path = trustme.CA(), tmp_path / "client.pem"
    issuer.configure_trust(api._tls)
    api._tls.verify_mode, api._tls.maximum_version = ssl.CERT_REQUIRED, request.param
    api.routes["*"] = ["welcome"]
    issuer.issue_cert("agent.test").private_key_and_cert_chain_pem.write_to_path(path)
    return path


def test_an_api_that_wants_a_client_certificate_is_named(rig, api, certificate):
    cut_off = pytest.raises((httpx.RemoteProtocolError, httpx.ReadError))
    with rig.record(client_certificates={"other.test": certificate}) as proxy, cut_off:
        proxy.http.post(api.url)
    assert rig.capture_addon.wanting_certificates == {"127.0.0.1": 1}
    assert (rig.endings, rig.capture_addon.unverified) == (["unreachable"], {})

    rig.offline.settings = {"sandbox": [api.url]}
    with rig.replay() as proxy, pytest.raises(httpx.TransportError):
        proxy.http.post(api.url)
    assert ["client certificate" in cause for cause in rig.replayer.gateway.failures] == [True]


def test_a_client_certificate_can_be_given(tooltape, api, certificate, upstream_ca):
    setting = "record: {client_certificates: {127.0.0.1: client.pem}}"
    certificate.with_name("own.yaml").write_text(setting)
    options = "--upstream-ca", upstream_ca, "--config", certificate.with_name("own.yaml")
    done = tooltape.run("record", "tape.jsonl", *options, "--", "curl", "-sS", api.url)
    assert done.stdout == '["welcome"]'


def test_a_client_certificate_without_its_key_is_refused_at_once(upstream_ca):
    with pytest.raises(TooltapeError, match="unencrypted key"):
        RecorderOptions(client_certificates={"api.shop.test": upstream_ca})
