"""The recorder's mitmproxy addon. mitmproxy calls each hook by its name."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from urllib.parse import urlsplit

from mitmproxy import connection, http, tcp, tls
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.proxy import layer

from tooltape.cassette.recording import Recording
from tooltape.server import mitm_internals
from tooltape.server.capture import Capture, request_of
from tooltape.server.clerk import Clerk
from tooltape.server.listening import NOT_A_PROXY_REQUEST, Reverse
from tooltape.tools.call import refusal
from tooltape.tools.catalog import Catalog
from tooltape.tools.rest import SAFE_METHODS
from tooltape.wire import urls
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Ending, Request, Response

LATE_ANSWER_WAIT_S = 120.0
_BLOCKED = "--block-writes held this write back"
_NOT_HTTP = "it is a WebSocket or another protocol than HTTP"
_HTTP1 = b"http/1.1"


class Tap:
    def __init__(
        self,
        server: Proxyserver,
        recording: Recording,
        catalog: Catalog,
        reverse: Reverse | None,
        *,
        block_writes: bool,
    ) -> None:
        self.own_origins: frozenset[str] = frozenset()
        self.failed_handshakes: Counter[str] = Counter()
        self.unverified: Counter[str] = Counter()
        """APIs whose certificate failed verification, by origin."""
        self._server = server
        self._recording = recording
        self._catalog = catalog
        self._reverse = reverse
        self._block_writes = block_writes
        self._clerk = Clerk(recording.tally.dropped)
        self._orders = count()
        self._captures: dict[str, Capture] = {}
        self._open_writes: dict[str, Capture] = {}
        """By client connection."""
        self._direct_clients: set[str] = set()
        """Connections that use the port as a base URL, not as a proxy."""

    @property
    def late_writes(self) -> list[Capture]:
        """The writes whose answer is still awaited."""
        return [capture for capture in self._open_writes.values() if not capture.settled.is_set()]

    def close(self) -> None:
        for flow_id in list(self._captures):
            self._store(flow_id, "silence")
        self._clerk.close()

    def client_connected(self, client: connection.Client) -> None:
        mitm_internals.ClientGate(self._server, client, partial(self._await_write, client))

    def client_disconnected(self, client: connection.Client) -> None:
        self._open_writes.pop(client.id, None)
        self._direct_clients.discard(client.id)

    async def _await_write(self, client: connection.Client) -> None:
        """In HTTP/1.1, any sign from a client that is owed an answer means that it is leaving."""
        capture = self._open_writes.get(client.id)
        if capture and not capture.settled.is_set():
            capture.client_gave_up = not capture.has_answer
            with suppress(TimeoutError):
                await asyncio.wait_for(capture.settled.wait(), LATE_ANSWER_WAIT_S)
            capture.settled.set()

    def next_layer(self, data: layer.NextLayer) -> None:
        is_outside_tunnel = data.context.server.address is None
        if is_outside_tunnel and data.data_client()[:32].partition(b" ")[2].startswith(b"/"):
            self._direct_clients.add(data.context.client.id)

    def tls_clienthello(self, data: tls.ClientHelloData) -> None:
        # Replay speaks HTTP/1.1, and only there can a late answer be awaited.
        if _HTTP1 in data.context.client.alpn_offers:
            data.context.client.alpn_offers = [_HTTP1]
            data.context.client.alpn = _HTTP1

    def tls_failed_client(self, data: tls.TlsData) -> None:
        if address := data.context.server.address:
            self.failed_handshakes[urls.origin_of("https", *address[:2])] += 1

    def tls_failed_server(self, data: tls.TlsData) -> None:
        if (
            data.conn.error
            and "ertificate" in data.conn.error
            and isinstance(data.conn, connection.Server)
        ):
            self.unverified[urls.origin_of("https", *(data.conn.address or ("?", 443))[:2])] += 1

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        sent = flow.request
        for name in ("Proxy-Authorization", "Proxy-Connection"):
            sent.headers.pop(name, None)
        if sent.headers.get("Upgrade") == "h2c":  # only an offer, and taken up it hides the calls
            for name in ("Upgrade", "Connection", "HTTP2-Settings"):
                sent.headers.pop(name, None)
        origin = urls.origin_of(sent.scheme, sent.host, sent.port)
        if origin not in self.own_origins and flow.client_conn.id not in self._direct_clients:
            return
        if self._reverse is None:
            flow.response = _as_mitm(refusal(400, "tooltape_refused", NOT_A_PROXY_REQUEST))
            self._recording.tally.dropped[NOT_A_PROXY_REQUEST] += 1
            return
        api = urlsplit(self._reverse.origin)
        sent.scheme, sent.host = api.scheme, api.hostname or ""
        sent.port = api.port or urls.DEFAULT_PORTS[api.scheme]
        sent.host_header = api.netloc
        sent.data.path = self._reverse.prefix.encode() + sent.data.path

    def request(self, flow: http.HTTPFlow) -> None:
        if flow.response:
            return
        if self._block_writes:
            # mitmproxy forwards a request whose hook raises, so refuse first and allow after.
            flow.response = _as_mitm(refusal(501, "tooltape_miss", _BLOCKED))
        try:
            self._admit(flow)
        except Exception as error:  # its message could quote the data, so only its type is told
            fate = "held back" if flow.response else "passed on"
            reason = f"a request could not be read ({type(error).__name__}) and was {fate}"
            self._recording.tally.dropped[reason] += 1

    def _admit(self, flow: http.HTTPFlow) -> None:
        request = request_of(flow)
        if self._block_writes:
            call = self._catalog.read(unwrap(request))
            # After an upgrade, to a WebSocket say, writes would pass unseen.
            if call.effect == "write" or request.header("upgrade"):
                flow.response = _as_mitm(call.miss(_BLOCKED))
                self._clerk.file(partial(self._count_blocked, request), len(request.body))
                return
            flow.response = None
        capture = self._captures[flow.id] = Capture(request, next(self._orders))
        if flow.request.http_version.startswith("HTTP/1") and self._may_write(request):
            self._open_writes[flow.client_conn.id] = capture

    def _may_write(self, request: Request) -> bool:
        if request.method not in SAFE_METHODS and len(request.body) > 2**16:
            return True  # not worth parsing while the agent waits
        try:
            return self._catalog.read(unwrap(request)).is_ledger_write
        except Exception:
            return True

    def _count_blocked(self, request: Request) -> None:
        name = "unnamed"
        with suppress(Exception):  # a name that cannot be sanitized is not told
            name = self._catalog.read(self._recording.sanitized(request)).name
        self._recording.tally.blocked[name] += 1

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        capture = self._captures.get(flow.id)
        if capture is None or flow.response is None:
            return
        if flow.response.status_code == 101:
            self._captures.pop(flow.id).settled.set()  # counted when the other protocol starts
            return
        head = capture.begin_answer(flow.response)
        if capture.client_gave_up:
            return  # mitmproxy buffers it, since writing to the closed socket would end the flow
        if head.is_event_stream:
            capture.settled.set()
        flow.response.stream = self._tee(flow.id, capture, head.header("content-length"))

    def _tee(
        self, flow_id: str, capture: Capture, length: str | None
    ) -> Callable[[bytes], list[bytes]]:
        def tee(chunk: bytes) -> list[bytes]:
            with suppress(Exception):  # an error here would leave the agent hanging
                if chunk and str(capture.add_chunk(chunk)) == length:
                    self._store(flow_id, "complete")  # before the agent has the last byte
            return [chunk] if chunk else []

        return tee

    def response(self, flow: http.HTTPFlow) -> None:
        if (capture := self._captures.get(flow.id)) and flow.response and flow.response.raw_content:
            capture.add_chunk(flow.response.raw_content)
        self._store(flow.id, "complete")

    def error(self, flow: http.HTTPFlow) -> None:
        if flow.id not in self._captures:
            return
        client_left = not flow.client_conn.state & connection.ConnectionState.CAN_READ
        capture = self._captures[flow.id]
        if capture.client_gave_up and not capture.settled.is_set():
            client_left = False  # mitmproxy has not been told, so this failure is the API's
        was_sent = flow.server_conn.timestamp_tcp_setup is not None and (
            flow.server_conn.tls_established or not flow.server_conn.tls
        )
        self._store(flow.id, "silence" if client_left else "reset" if was_sent else "unreachable")
        if flow.killable:
            flow.kill()  # the agent must see the failure, not mitmproxy's own 502 page

    def websocket_start(self, flow: http.HTTPFlow) -> None:
        self._recording.tally.dropped[_NOT_HTTP] += 1

    def tcp_start(self, flow: tcp.TCPFlow) -> None:
        self._recording.tally.dropped[_NOT_HTTP] += 1

    def _store(self, flow_id: str, ending: Ending) -> None:
        if capture := self._captures.pop(flow_id, None):
            capture.settled.set()
            exchange = capture.exchange(ending)
            size = len(exchange.request.body) + len(
                exchange.response.body if exchange.response else b""
            )
            self._clerk.file(partial(self._recording.add, exchange), size)


def _as_mitm(response: Response) -> http.Response:
    return http.Response.make(response.status, response.body, dict(response.headers))
