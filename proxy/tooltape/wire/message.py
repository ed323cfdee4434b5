"""Request, Response and Exchange. A body is held with its content coding already undone."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from tooltape.wire import charsets, jsontext

Headers = tuple[tuple[str, str], ...]

_CHARSET = re.compile(r"""charset=["']?([\w.:-]+)""", re.IGNORECASE)
_TEXT_MEDIA = re.compile(r"^text/|json|xml|yaml|javascript|graphql|x-www-form-urlencoded")
# JSON cannot hold the lone surrogates that Python has for stray bytes.
_RESTORE = {0xEF00 + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}
_STRAY = re.compile(r"[\uef80-\uefff]")
_KEEP = {stray: chr(kept) for kept, stray in _RESTORE.items()} | {
    kept: "".join(chr(0xEF00 + byte) for byte in chr(kept).encode()) for kept in _RESTORE
}


def decode_headers(raw: Iterable[tuple[bytes, bytes]]) -> Headers:
    """As UTF-8. Any other byte, as in a GBK file name, gets a private-use character of its own."""
    return tuple([(header_text(name), header_text(value)) for name, value in raw])


def header_text(raw: bytes) -> str:
    return raw.decode() if raw.isascii() else raw.decode(errors="surrogateescape").translate(_KEEP)


def has_stray_bytes(text: str) -> bool:
    """Whether it comes from a header that was not UTF-8."""
    return not text.isascii() and _STRAY.search(text) is not None


def header_bytes(text: str) -> bytes:
    """The bytes that `decode_headers` made this text of."""
    return text.translate(_RESTORE).encode(errors="surrogateescape")


def encode_headers(headers: Headers) -> tuple[tuple[bytes, bytes], ...]:
    return tuple([(header_bytes(name), header_bytes(value)) for name, value in headers])


@lru_cache(maxsize=256)
def _read_content_type(header: str | None) -> tuple[str, str, bool]:
    """The media type, the charset, and whether such a body is text."""
    media_type = (header or "").partition(";")[0].strip().lower()
    declared = _CHARSET.search(header or "")
    charset = (declared and charsets.named(declared[1])) or "utf-8"
    return media_type, charset, _TEXT_MEDIA.search(media_type) is not None


class Message(Struct, frozen=True, kw_only=True):
    """The headers and body of a request, a response or a multipart part."""

    headers: Headers = ()
    body: bytes = b""

    def header(self, name: str) -> str | None:
        """The first value of a header, whose name is given in lower case."""
        for key, value in self.headers:
            if key.lower() == name:
                return value
        return None

    @property
    def media_type(self) -> str:
        return _read_content_type(self.header("content-type"))[0]

    @property
    def charset(self) -> str:
        return _read_content_type(self.header("content-type"))[1]

    def text(self, errors: str = "backslashreplace") -> str | None:
        """The body as text, or None if it is binary. `errors` treats stray bytes in text media."""
        _, charset, is_text_media = _read_content_type(self.header("content-type"))
        try:
            text = charsets.decode(self.body, charset, errors if is_text_media else "strict")
        except UnicodeError:
            return None
        return text if is_text_media or "\0" not in text else None

    def json(self) -> Any:
        """The body's JSON value, whatever its label says, or `jsontext.NOT_JSON`."""
        return jsontext.parse((self.text() or "").removeprefix("\ufeff"))

    def with_body(self, body: bytes) -> Self:
        return replace(self, body=body)

    def with_text(self, text: str) -> Self:
        try:
            return self.with_body(text.encode(self.charset, "surrogateescape"))
        except UnicodeError:  # new text that the body's charset cannot spell
            return self.with_body(text.encode(self.charset, "replace"))

    def with_json(self, value: Any) -> Self:
        return self.with_text(jsontext.dump_like(value, self.text() or ""))

    def with_headers(self, headers: Headers) -> Self:
        return replace(self, headers=headers)

    def with_header(self, name: str, value: str) -> Self:
        return self.with_headers((*self.without_headers({name.lower()}).headers, (name, value)))

    def without_headers(self, names: Container[str]) -> Self:
        kept = [header for header in self.headers if header[0].lower() not in names]
        return self if len(kept) == len(self.headers) else replace(self, headers=tuple(kept))


class Request(Message, frozen=True, kw_only=True):
    """An HTTP request, with the origin that it is for."""

    method: str
    origin: str
    """As `urls.origin_of` spells it."""
    target: str
    """Path and query, escaped as they were sent."""
    caller: Headers = ()
    """Once sanitized: the place of each credential that it had, and a mark to tell it by."""

    @property
    def url(self) -> str:
        return self.origin + self.target

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> str:
        return self.target.partition("?")[2]


class Response(Message, frozen=True, kw_only=True):
    status: int

    @property
    def is_event_stream(self) -> bool:
        return self.media_type == "text/event-stream"


def json_response(status: int, value: Any, headers: Headers = ()) -> Response:
    return Response(
        status=status,
        headers=(("Content-Type", "application/json"), *headers),
        body=jsontext.dump(value).encode(),
    )


def text_response(status: int, text: str) -> Response:
    headers = (("Content-Type", "text/plain; charset=utf-8"),)
    return Response(status=status, headers=headers, body=text.encode())


Ending = Literal["complete", "late", "reset", "silence", "unreachable"]
"""How an exchange ended.

complete     the whole answer reached the client
late         the whole answer came, after the client had given up
reset        the API dropped the connection, before or during its answer
silence      the client left while the API was silent, before or during its answer
unreachable  no connection was made, so the API never saw the request
"""


class Exchange(Struct, frozen=True, kw_only=True):
    """A request, its answer if one came, and how it ended."""

    request: Request
    response: Response | None
    ending: Ending = "complete"
    order: int = 0
    """Its place among a run's requests by arrival, which is when a write takes effect."""
    started_at: str | None = None
    duration_ms: float = 0.0
    event_ms: tuple[float, ...] = ()
    """When each event of a stream came, counted from the start."""
    widened: bool = False
    """Whether tooltape itself made this read, after the run."""
