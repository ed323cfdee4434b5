import asyncio
import re
import socket
import struct
from collections.abc import Container
from contextlib import suppress
from functools import lru_cache
from http.client import responses
from itertools import pairwise

from aiohttp import HttpVersion, HttpVersion10, HttpVersion11, web
from multidict import CIMultiDict

from tooltape.faults.delivery import Delivery
from tooltape.transports.gateway import Fetch
from tooltape.transports.links import Links, LinkStream, may_link
from tooltape.transports.replayer.aiohttp_internals import ExactStream, WholeResponse
from tooltape.transports.replayer.connect_protocol import CLOSED_TRANSPORT
from tooltape.wire import checksums, events
from tooltape.wire.codings import BODY_MEASURES, HOP_HEADERS
from tooltape.wire.message import Headers, Response, header_bytes

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_FRAMING = HOP_HEADERS | {"content-length"}
_READ_BEFORE_RESET_S = 0.05
_RESET_ON_CLOSE = socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)


class ResponseSender:
    """Carries out a delivery on a client's connection."""

    def __init__(self, request: web.BaseRequest) -> None:
        self.began = False
        """Whether the client was still there when the answer, or its failure, was due."""
        self.links: Links | None = None
        """For a client that uses the port as its base URL."""
        self._request = request

    async def deliver(self, delivery: Delivery) -> web.StreamResponse:
        """Cancelled when the client leaves."""
        if delivery.delay_s:
            await asyncio.sleep(delivery.delay_s)
        self.began = True
        response = delivery.response
        if response is None:
            return await self._fail(delivery)
        if self.links:
            response = self.links.for_client(response)
        response = checksums.renewed(response)
        request, status = self._request, response.status
        if request.method == "HEAD" or status in (204, 304) or status < 200:
            return ExactStream(status=status, headers=_headers(response.headers, HOP_HEADERS))
        if delivery.end == "finish" and not delivery.pieces and not response.is_event_stream:
            keep_alive, body = request.keep_alive, response.body
            head = _head(request.version, status, response.headers, keep_alive)
            return WholeResponse(b"%b%d\r\n\r\n%b" % (head, len(body), body), keep_alive=keep_alive)

        headers, body = _headers(response.headers, _FRAMING), delivery.sent_part(response)
        if not response.is_event_stream and (
            delivery.end == "finish" or len(body) < len(response.body)
        ):
            headers["Content-Length"] = str(len(response.body))
        stream = ExactStream(status=response.status, headers=headers)
        await stream.prepare(self._request)
        gaps = iter(delivery.gaps_s)
        for start, end in pairwise([0, *_piece_ends(delivery, response, body)]):
            await asyncio.sleep(next(gaps, 0))
            await stream.write(body[start:end])
        return await self._end(stream, delivery)

    async def relay(self, fetch: Fetch) -> web.StreamResponse:
        """Pass a live answer on as it comes."""
        self.began = True
        cut_off = Delivery(response=None, end="reset")
        if (head := fetch.head) is None:
            return await self._fail(cut_off)
        rewriter = None
        if self.links:
            head = self.links.head_for_client(head)
            if may_link(head) and self._request.method != "HEAD":
                head = head.without_headers(BODY_MEASURES)
                rewriter = LinkStream(head, self.links.text_for_client)
        stream = ExactStream(status=head.status, headers=_headers(head.headers, HOP_HEADERS))
        await stream.prepare(self._request)
        async for chunk in fetch.chunks():
            await stream.write(rewriter.feed(chunk) if rewriter else chunk)
        if rewriter:
            await stream.write(rewriter.feed(b""))
        return await self._end(
            stream, Delivery(response=None) if fetch.ending == "complete" else cut_off
        )

    async def _end(self, stream: web.StreamResponse, delivery: Delivery) -> web.StreamResponse:
        if delivery.end != "finish":
            await asyncio.sleep(_READ_BEFORE_RESET_S)  # a reset discards what is still unread
            await self._fail(delivery)
        return stream

    async def _fail(self, delivery: Delivery) -> web.StreamResponse:
        if delivery.end == "hang":
            await asyncio.sleep(delivery.hang_s)
        if transport := self._request.transport:
            with suppress(*CLOSED_TRANSPORT):
                transport.get_extra_info("socket").setsockopt(*_RESET_ON_CLOSE)
                transport.abort()
        raise asyncio.CancelledError


def _piece_ends(delivery: Delivery, response: Response, body: bytes) -> list[int]:
    if delivery.pieces:
        return [len(body) * piece // delivery.pieces for piece in range(1, delivery.pieces + 1)]
    return events.event_ends(body) if response.is_event_stream else [len(body)]


def _headers(recorded: Headers, left_out: Container[str]) -> CIMultiDict[str]:
    headers: CIMultiDict[str] = CIMultiDict()
    for name, value in recorded:
        if name.lower() in left_out:
            continue
        if (name + value).isprintable():
            headers.add(name, value)
        else:
            headers.add(_CONTROL.sub("", name), _CONTROL.sub(" ", value))
    return headers


@lru_cache(maxsize=256)
def _head(version: HttpVersion, status: int, recorded: Headers, keep_alive: bool) -> bytes:
    """Up to the value of its `Content-Length`."""
    lines = [f"HTTP/{version.major}.{version.minor} {status} {responses.get(status, '')}"]
    lines += (f"{name}: {value}" for name, value in _headers(recorded, _FRAMING).items())
    if version == (HttpVersion10 if keep_alive else HttpVersion11):
        lines.append(f"Connection: {'keep-alive' if keep_alive else 'close'}")
    return header_bytes("\r\n".join([*lines, "Content-Length: "]))
