"""The recorder's first mitmproxy addon: who may come in."""

import base64
import hashlib
import hmac
import os
from collections.abc import Callable
from ipaddress import IPv4Address
from urllib.parse import quote

from mitmproxy import connection, http
from mitmproxy.proxy import layer

from tooltape.errors import TooltapeError
from tooltape.tools.call import refusal
from tooltape.transports.recorder.capture import as_mitm

TOKEN_VARIABLE = "TOOLTAPE_TOKEN"
_TOKEN_HEADER = "X-Tooltape-Token"
_ANONYMOUS = "tooltape"  # some clients send no password without a user name
_MIN_TOKEN_LENGTH = 16
_MAX_STRANGER_BODY_DIGITS = 6
_NEEDS_TOKEN = f"send the recorder's token as the proxy password, or in {_TOKEN_HEADER}"


def given_token() -> str | None:
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


def check_exposure(host: str, token: str | None) -> None:
    try:
        is_private = IPv4Address(host).is_loopback
    except ValueError:
        raise TooltapeError("--host: expected an IPv4 address, such as 0.0.0.0") from None
    remedy = f"set {TOKEN_VARIABLE} to a secret of {_MIN_TOKEN_LENGTH} characters or more"
    if token is None and not is_private:
        raise TooltapeError(f"--host {host} would let anyone use this proxy; {remedy}")
    if token is not None and len(token) < _MIN_TOKEN_LENGTH:
        raise TooltapeError(f"the token is too short; {remedy}")


def with_token(url: str, token: str | None) -> str:
    return url.replace("://", f"://{_ANONYMOUS}:{quote(token, safe='')}@") if token else url


def is_tunnelled(flow: http.HTTPFlow) -> bool:
    return bool(flow.metadata.get("tunnelled", True))


def is_direct(flow: http.HTTPFlow) -> bool:
    """Whether the client uses the port as a base URL, not as a proxy."""
    return bool(flow.metadata.get("direct"))


def login_in(headers: http.Headers) -> tuple[str, str]:
    scheme, _, encoded = headers.get("Proxy-Authorization", "").partition(" ")
    try:
        login = base64.b64decode(encoded) if scheme.lower() == "basic" else b""
    except ValueError:
        login = b""
    user, _, password = login.decode(errors="surrogateescape").partition(":")
    return "" if user == _ANONYMOUS else user, password


def _digest(text: str) -> bytes:
    """Of one length, so that a comparison does not even tell how long the token is."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).digest()


class AuthAddon:
    """Turns away the clients that lack the token, and notes how the others came in."""

    def __init__(self, token: str | None) -> None:
        self.turned_away = 0
        self._token = token and _digest(token)
        self.is_exempt: Callable[[http.HTTPFlow], bool] = lambda _: False
        self._tunnels: set[str] = set()
        self._direct_clients: set[str] = set()

    def next_layer(self, data: layer.NextLayer) -> None:
        is_outside_tunnel = data.context.server.address is None
        target = data.data_client()[:32].partition(b" ")[2]
        if is_outside_tunnel and target.startswith((b"/", b"* ")):
            self._direct_clients.add(data.context.client.id)

    def client_disconnected(self, client: connection.Client) -> None:
        self._tunnels.discard(client.id)
        self._direct_clients.discard(client.id)

    def http_connect(self, flow: http.HTTPFlow) -> None:
        if self._admits(flow):
            self._tunnels.add(flow.client_conn.id)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        headers, client = flow.request.headers, flow.client_conn.id
        flow.metadata["direct"] = client in self._direct_clients
        flow.metadata["tunnelled"] = client in self._tunnels
        if not (client in self._tunnels or self._admits(flow)) or self.is_exempt(flow):
            length = headers.get("Content-Length", "")
            if "Transfer-Encoding" in headers or len(length) > _MAX_STRANGER_BODY_DIGITS:
                flow.kill()  # mitmproxy would hold the whole body in memory before it answers
        headers.pop(_TOKEN_HEADER, None)

    def is_token(self, text: str) -> bool:
        return bool(self._token and hmac.compare_digest(_digest(text), self._token))

    def _admits(self, flow: http.HTTPFlow) -> bool:
        if not self._token:
            return True
        # mitmproxy forwards a request whose hook raises, so refuse first and allow after.
        answer = refusal(401 if is_direct(flow) else 407, "tooltape_refused", _NEEDS_TOKEN)
        flow.response = as_mitm(answer.with_header("Proxy-Authenticate", 'Basic realm="tooltape"'))
        headers = flow.request.headers
        offered = login_in(headers)[1], headers.get(_TOKEN_HEADER, "")
        if any(map(self.is_token, offered)) or self.is_exempt(flow):
            flow.response = None
            return True
        self.turned_away += 1
        return False
