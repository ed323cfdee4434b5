"""The recorder's mitmproxy addon that knows which calls a stop would cut."""

from mitmproxy import connection, http
from mitmproxy.proxy import layer, layers

from tooltape.client.protocol import is_local
from tooltape.transports.recorder.capture import response_of


class DrainAddon:
    """Follows each call, recorded or not. It comes after the capture has copied the head."""

    def __init__(self) -> None:
        self.is_draining = False
        self._open: dict[str, set[str]] = {}
        """The calls that are owed an answer, by client connection."""

    @property
    def in_flight(self) -> int:
        return sum(map(len, self._open.values()))

    def next_layer(self, data: layer.NextLayer) -> None:
        if isinstance(data.layer, layers.TCPLayer):  # unopened, so it may hold a call until it ends
            self._open.setdefault(data.context.client.id, set()).add("tunnel")

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if not flow.response:
            self._open.setdefault(flow.client_conn.id, set()).add(flow.id)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if not (answer := flow.response):
            return
        if flow.request.method == "GET" and response_of(answer).is_event_stream:
            self._end(flow)  # a subscription, which never ends
        elif self.is_draining and _may_close(flow, answer):
            answer.headers["Connection"] = "close"  # or a busy client would never leave

    def response(self, flow: http.HTTPFlow) -> None:
        self._end(flow)

    def error(self, flow: http.HTTPFlow) -> None:
        self._end(flow)

    def client_disconnected(self, client: connection.Client) -> None:
        self._open.pop(client.id, None)

    def _end(self, flow: http.HTTPFlow) -> None:
        self._open.get(flow.client_conn.id, set()).discard(flow.id)


def _may_close(flow: http.HTTPFlow, answer: http.Response) -> bool:
    """A function tool tells its outcome on the connection that announced it."""
    return answer.status_code != 101 and not (flow.request.is_http2 or is_local(flow.request.host))
