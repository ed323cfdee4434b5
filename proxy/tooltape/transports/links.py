"""Under `--reverse`, an API's links to itself would lead a client around tooltape.

With `--reverse https://api.shop.test/v1` on port 8080:

    the API and the cassette have       the client gets, and may send back
    https://api.shop.test/v1/orders     http://127.0.0.1:8080/orders
    https://api.shop.test/files/7       http://127.0.0.1:8080/_tooltape/root/files/7
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, urlsplit

from msgspec.structs import replace

from tooltape.transports.listening import ROOT_PATH, Reverse
from tooltape.wire import codings, urls
from tooltape.wire.codings import M
from tooltape.wire.limits import MAX_BODY_BYTES
from tooltape.wire.message import Request, Response

_LINKING_MEDIA = re.compile(r"json|[/+]xml|html|event-stream")
_STREAMING_MEDIA = re.compile(r"event-stream|ndjson|jsonl|json-seq")
_SLASH = r"(?:\\*/|%2F)"
_COLON = r"(?::|%3A)"
_HOST_ENDS = r"(?![\w@:-]|\.\w)"
_SEGMENT_ENDS = r"(?![\w.~%:@+-])"
# A URL inside a sentence is no link that a client follows.
_VALUE_STARTS = r"""(?:(?<=["'<>])|(?<=data:)|(?<=data: ))"""
_CONTEXT_BYTES = len("data: ")
_UNFINISHED_LINK = re.compile(rb"""h(?:t(?:t(?:p[^\s"'<>]*)?)?)?\Z""", re.IGNORECASE)
_UNFINISHED_XML = re.compile(rb"<[^<>]*\Z|" + _UNFINISHED_LINK.pattern, re.IGNORECASE)
_LONGEST_BASE_BYTES = 2048
_LOCAL_LINK = re.compile(r"(?:^|(?<=<))/(?!/)")
_LINK_HEADERS = frozenset({"location", "content-location", "link"})


class Links:
    """Turns the API's URLs into the port's in answers, and back again in requests."""

    def __init__(self, reverse: Reverse, base: str, own_origins: frozenset[str]) -> None:
        self._reverse, self._base = reverse, base
        api = urlsplit(reverse.origin)
        self._api_host = api.netloc.encode().lower()
        port = "" if api.port else f"(?::{urls.DEFAULT_PORTS[api.scheme]})?"
        prefix = r"\\*/".join(map(re.escape, reverse.prefix.split("/")))
        outward = (
            rf"(?i:{api.scheme}:)?(?P<slash>\\*/)\\*/(?i:{re.escape(api.netloc)}){port}{_HOST_ENDS}"
            + (rf"(?P<prefix>{prefix}{_SEGMENT_ENDS})?" if prefix else "(?P<prefix>)")
        )
        self._in_header = re.compile(rf"(?:^|{_VALUE_STARTS}){outward}".encode())
        in_body = f"{urls.XML_NAMESPACE}|{_VALUE_STARTS}(?=[hH]){outward}"
        self._in_body = re.compile(f"(?=[hHxnN][tTma])(?:{in_body})".encode())  # skips most bytes
        own = (re.escape(urlsplit(o).netloc).replace(":", _COLON) for o in {base, *own_origins})
        self._inward = re.compile(
            rf"http{_COLON}(?P<slash>{_SLASH}){_SLASH}(?:{'|'.join(own)}){_HOST_ENDS}"
            rf"(?P<root>{ROOT_PATH.replace('/', _SLASH)})?".encode(),
            re.IGNORECASE,
        )

    def head_for_client(self, response: Response) -> Response:
        return response.with_headers(
            tuple((name, self.header_for_client(name, value)) for name, value in response.headers)
        )

    def header_for_client(self, name: str, value: str) -> str:
        if self._reverse.prefix and name.lower() in _LINK_HEADERS:
            value = _LOCAL_LINK.sub(f"{self._reverse.origin}/", value)
        return self._in_header.sub(self._to_port, value.encode()).decode()

    def for_client(self, response: Response) -> Response:
        response = self.head_for_client(response)
        return codings.edited(response, self.text_for_client) if may_link(response) else response

    def text_for_client(self, text: bytes) -> bytes:
        # A recorder does this on its event loop, and the pattern is slow on a large body.
        return self._in_body.sub(self._to_port, text) if self._api_host in text.lower() else text

    def request_for_api(self, request: Request) -> Request:
        return replace(self.for_api(request), target=self._restore(request.target))

    def for_api(self, message: M) -> M:
        headers = tuple((name, self._restore(value)) for name, value in message.headers)
        return codings.edited(message.with_headers(headers), self.text_for_api)

    def text_for_api(self, text: bytes) -> bytes:
        return self._inward.sub(self._to_api, text)

    def _restore(self, text: str) -> str:
        return self.text_for_api(text.encode()).decode()

    def _to_port(self, link: re.Match[bytes]) -> bytes:
        if link["slash"] is None:  # a namespace
            return link[0]
        return _spelled(self._base + (ROOT_PATH if link["prefix"] is None else ""), link["slash"])

    def _to_api(self, link: re.Match[bytes]) -> bytes:
        prefix = "" if link["root"] else self._reverse.prefix
        return _spelled(self._reverse.origin + prefix, link["slash"])


@lru_cache(maxsize=64)
def links_for(reverse: Reverse, own_origins: frozenset[str], host: str | None) -> Links:
    """Links name the port as the `host` header does, or a client would drop its credentials."""
    base = min(own_origins)
    with suppress(ValueError):
        named = urls.split_url(f"http://{host or ''}")[0]
        if named in own_origins or urlsplit(named).hostname != urlsplit(reverse.origin).hostname:
            base = named
    return Links(reverse, base, own_origins)


def may_link(head: Response) -> bool:
    """Whether links in its body are rewritten. A download, or a part of one, stays as it is."""
    is_download = (head.header("content-disposition") or "").lower().startswith("attachment")
    is_packed_stream = head.header("content-encoding") and _STREAMING_MEDIA.search(head.media_type)
    return bool(_LINKING_MEDIA.search(head.media_type)) and not (
        is_download or is_packed_stream or head.status == 206
    )


class LinkStream:
    """Rewrites the links of a body that comes in pieces, and holds back no more than it must."""

    def __init__(self, head: Response, edit: Callable[[bytes], bytes]) -> None:
        self._head, self._edit = head, edit
        self._held, self._sent = bytearray(), b""
        self._is_too_large = False

    def feed(self, chunk: bytes) -> bytes:
        """What can go on now. An empty chunk ends the body."""
        if self._is_too_large:
            return chunk
        self._held += chunk
        if self._head.header("content-encoding"):
            self._is_too_large = len(self._held) > MAX_BODY_BYTES
            if chunk and not self._is_too_large:
                return b""
            return codings.edited(self._head.with_body(self._take(None)), self._edit).body
        start = max(len(self._held) - _LONGEST_BASE_BYTES, 0)
        ending = _UNFINISHED_XML if "xml" in self._head.media_type else _UNFINISHED_LINK
        unfinished = ending.search(self._held, start) if chunk else None
        before = self._sent
        text = before + self._take(unfinished.start() if unfinished else None)
        self._sent = text[-_CONTEXT_BYTES:]
        return self._edit(text)[len(before) :]

    def _take(self, length: int | None) -> bytes:
        taken = bytes(self._held[:length])
        del self._held[:length]
        return taken


def _spelled(url: str, slash: bytes) -> bytes:
    """Escaped as the link that it replaces was."""
    return quote(url, "").encode() if b"%" in slash else url.encode().replace(b"/", slash)
