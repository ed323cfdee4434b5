"""The recorder's second mitmproxy addon: which run a request belongs to."""

import re

from mitmproxy import connection, http

from tooltape.client.protocol import INSIDE_HEADER
from tooltape.session.record_counts import UNKEYED
from tooltape.transports.recorder.auth_addon import login_in

_RUN_HEADER = "X-Tooltape-Run"
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-")


def run_of(flow: http.HTTPFlow) -> str:
    return str(flow.metadata.get("run", UNKEYED))


def _named_in(headers: http.Headers) -> str:
    return str(headers.get(_RUN_HEADER) or login_in(headers)[0])


class RunIdAddon:
    """Reads the run id, and removes the headers that were meant for the proxy."""

    def __init__(self) -> None:
        self._tunnels: dict[str, str] = {}
        """The run that each CONNECT named, by client connection."""

    def client_disconnected(self, client: connection.Client) -> None:
        self._tunnels.pop(client.id, None)

    def http_connect(self, flow: http.HTTPFlow) -> None:
        if not flow.response:
            self._tunnels[flow.client_conn.id] = _named_in(flow.request.headers)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        headers = flow.request.headers
        trace = _TRACEPARENT.match(headers.get("traceparent", ""))
        named = _named_in(headers) or self._tunnels.get(flow.client_conn.id)
        flow.metadata["run"] = named or (trace[1] if trace else UNKEYED)
        flow.metadata["inside"] = headers.pop(INSIDE_HEADER, None) is not None
        for name in ("Proxy-Authorization", "Proxy-Connection", _RUN_HEADER):
            headers.pop(name, None)
