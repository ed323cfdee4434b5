import asyncio
import re
import socket
import struct
from contextlib import suppress
from itertools import pairwise

from aiohttp import web
from multidict import CIMultiDict

from tooltape.faults.delivery import Delivery
from tooltape.transports.gateway import Fetch
from tooltape.transports.links import Links, LinkStream, may_link
from tooltape.transports.replayer.aiohttp_internals import ExactResponse, ExactStream
from tooltape.transports.replayer.connect_protocol import CLOSED_TRANSPORT
from tooltape.wire import checksums, events
from tooltape.wire.codings import BODY_MEASURES, HOP_HEADERS
from tooltape.wire.message import Response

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
        has_no_body = self._request.method == "HEAD" or response.status in (204, 304)
        headers = _headers(response, keep_length=has_no_body)
        if has_no_body:
            return ExactResponse(status=response.status, headers=headers)
        is_plain = delivery.end == "finish" and not delivery.pieces
        if is_plain and not response.is_event_stream:
            return ExactResponse(status=response.status, headers=headers, body=response.body)

        body = delivery.sent_part(response)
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
        stream = ExactStream(status=head.status, headers=_headers(head, keep_length=True))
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


def _headers(response: Response, *, keep_length: bool) -> CIMultiDict[str]:
    headers: CIMultiDict[str] = CIMultiDict()
    for name, value in response.without_headers(HOP_HEADERS if keep_length else _FRAMING).headers:
        if not (name + value).isprintable():
            name, value = _CONTROL.sub("", name), _CONTROL.sub(" ", value)  # noqa: PLW2901
        headers.add(name, value)
    return headers
