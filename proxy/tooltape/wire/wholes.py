"""Joins the ranges of one file, since no piece can be read alone.

    bytes 0-19/29    name,plan\\nAna Reyes,      one text to edit: name,plan\\nAna Reyes,gold...
    bytes 20-28/29   gold...                    which is then cut at the same offsets

Exchanges go in as they come, and come out once their whole is known, or is given up on.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from tooltape.wire import ranges
from tooltape.wire.limits import MAX_BODY_BYTES, MAX_OPEN_FILES
from tooltape.wire.message import Exchange, Response


@dataclass(eq=False)
class Whole:
    """One version of a file."""

    size: int
    label: str | None
    """Its Content-Type."""
    body: bytes | None = None
    edited: Response | None = None
    """The whole answer, once it has been read for the first of its pieces."""
    waiting: list[Exchange] = field(default_factory=list)
    _pieces: dict[int, bytes] = field(default_factory=dict)
    _received: int = 0
    _next_try: int = 0

    @property
    def held(self) -> int:
        return self._received if self.body is None else self.size

    def take(self, start: int, piece: bytes) -> None:
        if self.body is not None:
            return
        self._received += len(piece)
        self._pieces[start] = max(piece, self._pieces.get(start, b""), key=len)
        if self._received >= max(self.size, self._next_try):
            self.join()

    def join(self) -> None:
        self._next_try = self._received + self._received // 8  # overlaps must not make it quadratic
        body = bytearray()
        for start, piece in sorted(self._pieces.items()):
            if start > len(body):
                return
            body += piece[len(body) - start :]
        if len(body) == self.size:
            self.body, self._pieces = bytes(body), {}

    def agrees(self, start: int, piece: bytes) -> bool:
        if self.body is not None:
            return self.body.startswith(piece, start)
        known = self._pieces.get(start, b"")
        return known.startswith(piece) or piece.startswith(known)

    def as_answer(self, exchange: Exchange) -> Exchange:
        """The exchange as it would be had it fetched all."""
        assert exchange.response
        answer = replace(exchange.response, status=200, body=self.body or b"")
        answer = answer.without_headers({"content-range"})
        if answer.header("content-type") != self.label:
            answer = answer.with_header("Content-Type", self.label or "application/octet-stream")
        return replace(exchange, response=answer)

    def edit(self, exchange: Exchange, edit: Callable[[Exchange], Exchange]) -> Exchange:
        """One of its ranges after an edit of the whole, which is made once."""
        old = exchange.response
        assert old
        if self.edited is None:
            new = edit(self.as_answer(exchange))
            self.edited = new.response
        else:
            new = edit(replace(exchange, response=old.with_body(b"")))
        assert new.response
        assert self.edited
        like = replace(new.response, status=old.status)
        if like.header("content-type") != (label := old.header("content-type")) and label:
            like = like.with_header("Content-Type", label)
        if like.header("etag") != (etag := self.edited.header("etag")) and etag:
            like = like.with_header("ETag", etag)
        spans = [span for span, _ in ranges.pieces_of(old)]
        asked = exchange.request.header("range") or ""
        return replace(new, response=ranges.recut(like, spans, self.edited.body, self.label, asked))


Released = tuple[Exchange, Whole | None]
"""With None, it is no range, or one whose whole was never seen."""


class Joiner:
    """Holds ranges back until they make a whole. `rest` must follow."""

    def __init__(self) -> None:
        self._files: dict[tuple[object, ...], Whole] = {}
        self._held = 0

    def add(self, exchange: Exchange) -> list[Released]:
        request, response = exchange.request, exchange.response
        if not response or not response.body:
            return [(exchange, None)]
        pieces = [(span.start, span.total, part) for span, part in ranges.pieces_of(response)]
        is_range = bool(pieces)
        if _offers_ranges(response):
            pieces = [(0, len(response.body), response)]
        if not pieces or (size := pieces[0][1] or 0) > MAX_BODY_BYTES:
            return [(exchange, None)]
        etag = response.header("etag")
        # A signed link is new each time.
        key = (request.origin, request.path if etag else request.target, etag, size)
        released: list[Released] = [] if is_range else [(exchange, None)]
        whole = self._files.get(key)
        if whole and not all(whole.agrees(start, part.body) for start, _, part in pieces):
            released += self._forget(key)
        whole = self._files.setdefault(key, Whole(size, pieces[0][2].header("content-type")))
        self._held -= whole.held
        for start, _, part in pieces:
            whole.take(start, part.body)
        self._held += whole.held
        if is_range:
            whole.waiting.append(exchange)
        if whole.body is not None:
            released += [(each, whole) for each in whole.waiting]
            whole.waiting = []
        while self._held > MAX_BODY_BYTES or len(self._files) > MAX_OPEN_FILES:
            released += self._forget(next(iter(self._files)))
        return released

    def rest(self) -> Iterator[Released]:
        while self._files:
            yield from self._forget(next(iter(self._files)))

    def _forget(self, key: tuple[object, ...]) -> list[Released]:
        whole = self._files.pop(key)
        self._held -= whole.held
        if whole.body is None:
            whole.join()
        return [(each, None if whole.body is None else whole) for each in whole.waiting]


def joined(exchanges: Iterable[Exchange]) -> Iterator[Released]:
    joiner = Joiner()
    for exchange in exchanges:
        yield from joiner.add(exchange)
    yield from joiner.rest()


def whole_of(exchanges: Iterable[Exchange]) -> Response | None:
    """The first whole file among some answers, if their server serves ranges."""
    for exchange, whole in joined(exchanges):
        if whole:
            return whole.as_answer(exchange).response
        if exchange.response and _offers_ranges(exchange.response):
            return exchange.response
    return None


def _offers_ranges(response: Response) -> bool:
    return response.status == 200 and response.header("accept-ranges") == "bytes"
