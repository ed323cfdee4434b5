"""Byte ranges: where a piece lies in its whole, and how an answer is cut from one."""

import re
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from tooltape.wire import multipart
from tooltape.wire.message import Message, Response

M = TypeVar("M", bound=Message)

_CONTENT_RANGE = re.compile(r"\s*bytes[ =](\d{1,18})-(\d{1,18})/(\d{1,18}|\*)\s*", re.IGNORECASE)
_ONE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")
_SEVERAL = "multipart/byteranges"


class Span(NamedTuple):
    """The place of a piece. `end` is past its last byte."""

    start: int
    end: int
    total: int | None

    @property
    def is_whole(self) -> bool:
        return (self.start, self.end) == (0, self.total)

    def __str__(self) -> str:
        return f"bytes {self.start}-{self.end - 1}/{'*' if self.total is None else self.total}"


def span_of(message: Message) -> Span | None:
    label = message.header("content-range")
    if not label or not (found := _CONTENT_RANGE.fullmatch(label)):
        return None
    return Span(int(found[1]), int(found[2]) + 1, None if found[3] == "*" else int(found[3]))


def pieces_of(response: Response) -> list[tuple[Span, Message]]:
    """Nothing unless it is a 206 whose every piece is as long as it says."""
    if response.status != 206:
        return []
    parts = multipart.split_parts(response) if response.media_type == _SEVERAL else [response]
    pieces = []
    for part in parts or ():
        span = span_of(part)
        if not (span and 0 < len(part.body) == span.end - span.start):
            return []
        if span.total is None or span.end > span.total:
            return []
        pieces.append((span, part))
    return pieces if len({span.total for span, _ in pieces}) == 1 else []


def resized(piece: M, span: Span) -> M:
    """A lone piece whose length has changed, with a Content-Range that says so."""
    if not (growth := len(piece.body) - (span.end - span.start)):
        return piece
    if not piece.body:
        return piece.without_headers({"content-range"})
    new = Span(span.start, span.end + growth, span.total and span.total + growth)
    return piece.with_header("Content-Range", str(new))


def asked_span(header: str, total: int) -> Span | None:
    """What a `Range` asks of a whole. None unless it is one range of bytes."""
    found = _ONE_RANGE.fullmatch(header.replace(" ", ""))
    if not found or not (found[1] or found[2]):
        return None
    if not found[1]:
        return Span(max(total - int(found[2]), 0), total, total)
    return Span(int(found[1]), min(int(found[2] or total) + 1, total), total)


def cut(like: Response, whole: bytes, span: Span) -> Response:
    if span.start >= span.end:
        return replace(like, status=416, body=b"").with_header(
            "Content-Range", f"bytes */{len(whole)}"
        )
    return _piece(replace(like, status=206), whole, span)


def _piece(like: M, whole: bytes, span: Span) -> M:
    return like.with_body(whole[span.start : span.end]).with_header("Content-Range", str(span))


def recut(
    like: Response, spans: list[Span], whole: bytes, label: str | None, asked: str
) -> Response:
    """The same ranges of a whole that was edited. What reached the old end reaches the new."""
    if not (size := len(whole)):  # it was dropped
        return like.with_body(b"").without_headers({"content-range"})
    moved = [Span(s.start, size if s.end == s.total else min(s.end, size), size) for s in spans]
    if like.media_type != _SEVERAL:
        suffix = asked_span(asked, size) if asked.startswith("bytes=-") else None
        return cut(like, whole, min(suffix or moved[0], moved[0]))
    head = Message(headers=(("Content-Type", label),) if label else ())
    parts = [_piece(head, whole, span) for span in moved if span.start < span.end]
    return (
        like.with_body(multipart.join_parts(like, parts)) if parts else cut(like, whole, moved[0])
    )
