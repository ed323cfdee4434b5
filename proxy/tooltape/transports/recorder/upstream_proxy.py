import base64
from urllib.parse import unquote, urlsplit

from mitmproxy import http

from tooltape.errors import TooltapeError
from tooltape.transports.recorder.auth_addon import is_tunnelled
from tooltape.wire import urls


class UpstreamProxy:
    """A corporate proxy between the recorder and the APIs. It is also a mitmproxy addon."""

    def __init__(self, url: str) -> None:
        try:
            self.origin, target = urls.split_url(url)
            if target != "/":  # what follows a bare slash in a password would pass for a path
                raise ValueError
        except ValueError:  # its message could quote the password
            raise TooltapeError(
                "the upstream proxy must be a URL such as http://proxy.corp.test:3128; "
                "percent-encode the user name and password, if it has them"
            ) from None
        parts = urlsplit(url)
        password = unquote(parts.password or "")
        login = base64.b64encode(f"{unquote(parts.username or '')}:{password}".encode()).decode()
        self._login = login if parts.username or password else None
        self.secrets = [secret for secret in (self._login, password) if secret and len(secret) >= 8]

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        self._sign(flow.request)

    def request(self, flow: http.HTTPFlow) -> None:
        """Runs after the request was captured. Inside a tunnel, the header would reach the API."""
        sent = flow.request
        if sent.scheme == "http" and not is_tunnelled(flow):
            sent.authority = urls.origin_of("http", sent.host, sent.port).removeprefix("http://")
            self._sign(sent)

    def _sign(self, request: http.Request) -> None:
        if self._login:
            request.headers["Proxy-Authorization"] = f"Basic {self._login}"
