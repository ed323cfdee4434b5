"""The recorder's mitmproxy addon that answers probes and scrapes on its own port."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from mitmproxy import http

from tooltape.tools.call import refusal
from tooltape.transports.recorder.capture import as_mitm
from tooltape.wire.message import Response

HEALTH_PATH, METRICS_PATH = "/_tooltape/health", "/_tooltape/metrics"
STORING_PATH = "/_tooltape/storing"


@dataclass(frozen=True)
class StatusPage:
    """An answer of the recorder's own."""

    make: Callable[[], Response]
    needs_token: bool = True


class StatusAddon:
    """Comes before routing, so that such a request is neither forwarded nor recorded."""

    def __init__(
        self, is_for_port: Callable[[http.HTTPFlow], bool], has_token: Callable[[str], bool]
    ) -> None:
        self.pages: Mapping[str, StatusPage] = {}
        self._is_for_port, self._has_token = is_for_port, has_token

    def page_for(self, flow: http.HTTPFlow) -> StatusPage | None:
        page = self.pages.get(flow.request.path.partition("?")[0].rstrip("/"))
        return page if page and self._is_for_port(flow) else None

    def lets_in(self, flow: http.HTTPFlow) -> bool:
        """A probe cannot hold a secret, and Prometheus sends one as a bearer token."""
        if not (page := self.page_for(flow)):
            return False
        scheme, _, token = flow.request.headers.get("Authorization", "").partition(" ")
        return not page.needs_token or (scheme.lower() == "bearer" and self._has_token(token))

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if flow.response or not (page := self.page_for(flow)):
            return
        # mitmproxy forwards a request whose hook raises, so refuse first and answer after.
        flow.response = as_mitm(refusal(500, "tooltape_refused", "this page could not be made"))
        if flow.request.method not in ("GET", "HEAD"):
            answer = refusal(405, "tooltape_refused", "use GET").with_header("Allow", "GET, HEAD")
            flow.response = as_mitm(answer)
            return
        flow.response = as_mitm(page.make())
        if flow.request.method == "HEAD":
            flow.response.raw_content = b""
