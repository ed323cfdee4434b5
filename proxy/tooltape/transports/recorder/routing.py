"""The recorder's mitmproxy addon that settles where a request goes, and whether it is seen."""

from collections import Counter
from urllib.parse import urlsplit

from mitmproxy import http
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import layer, layers

from tooltape.client.protocol import is_local
from tooltape.tools.call import refusal
from tooltape.transports.links import links_for
from tooltape.transports.listening import NOT_A_PROXY_REQUEST, Reverse
from tooltape.transports.recorder import auth_addon, oversize
from tooltape.transports.recorder.capture import as_mitm
from tooltape.transports.recorder.link_addon import restore_request
from tooltape.transports.recorder.settings import HostSettings
from tooltape.wire import urls
from tooltape.wire.limits import ONLY_HTTP2

_HTTP2_PREFACE = b"PRI * HTTP/2"


def is_excluded(flow: http.HTTPFlow) -> bool:
    """By a host filter, or as part of a function tool's call, which is stored in its place."""
    return bool(flow.metadata.get("excluded") or flow.metadata.get("inside"))


class RoutingAddon:
    """Sends a request for the port itself to the reverse URL, and applies the host filters."""

    def __init__(
        self,
        settings: HostSettings,
        reverse: Reverse | None,
        dropped: Counter[str],
        *,
        block_writes: bool,
    ) -> None:
        self.own_origins: frozenset[str] = frozenset()
        self.excluded = 0
        """Requests, and tunnels left unopened, that the host filters kept out."""
        self._settings, self._reverse, self._dropped = settings, reverse, dropped
        self._block_writes = block_writes

    def next_layer(self, data: layer.NextLayer) -> None:
        """TLS to an excluded host is left unopened, unless a write could hide in it."""
        address = data.context.server.address
        is_tls = address and not self._block_writes and starts_like_tls_record(data.data_client())
        if address and is_tls and not self._settings.records(*address[:2]):
            self.excluded += 1
            data.layer = layers.TCPLayer(data.context, ignore=True)
        elif data.data_client().startswith(_HTTP2_PREFACE) and not data.context.client.tls:
            self._count_http2(urls.origin_of("http", *address[:2]) if address else "this port")
            if address and not self._block_writes:  # mitmproxy reads HTTP/2 only inside TLS
                data.layer = layers.TCPLayer(data.context, ignore=True)

    def _count_http2(self, origin: str) -> None:
        self._dropped[f"for {origin}, {ONLY_HTTP2}"] += 1

    def is_for_port(self, flow: http.HTTPFlow) -> bool:
        sent = flow.request
        origin = urls.origin_of(sent.scheme, sent.host, sent.port)
        return origin in self.own_origins or auth_addon.is_direct(flow)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if flow.response:
            return
        sent = flow.request
        if sent.headers.get("Upgrade") == "h2c":  # only an offer, and taken up it hides the calls
            for name in ("Upgrade", "Connection", "HTTP2-Settings"):
                sent.headers.pop(name, None)
        is_for_port = self.is_for_port(flow)
        if self._reverse:
            host = sent.host_header if is_for_port else None
            flow.metadata["links"] = links_for(self._reverse, self.own_origins, host)
            flow.metadata["reversed"] = is_for_port
        if is_for_port:
            if self._reverse is None:
                flow.response = as_mitm(refusal(400, "tooltape_refused", NOT_A_PROXY_REQUEST))
                self._dropped[NOT_A_PROXY_REQUEST] += 1
                return
            api = urlsplit(self._reverse.origin)
            sent.scheme, sent.host = api.scheme, api.hostname or ""
            sent.port = api.port or urls.DEFAULT_PORTS[api.scheme]
            sent.host_header = api.netloc
            sent.data.path = self._reverse.target_of(sent.path).encode(errors="surrogateescape")
        if is_local(sent.host):  # it must not be streamed on, and no host filter is about it
            return
        if not self._settings.records(sent.host, sent.port):
            self.excluded += 1
            flow.metadata["excluded"] = True
        elif sent.is_http2 and sent.headers.get("Content-Type", "").startswith("application/grpc"):
            self._count_http2(urls.origin_of(sent.scheme, sent.host, sent.port))
            flow.metadata["excluded"] = True
            sent.stream = not self._block_writes  # both sides may speak before either has finished
        if not self._block_writes:
            oversize.allow_streaming(flow)

    def request(self, flow: http.HTTPFlow) -> None:
        restore_request(flow)
