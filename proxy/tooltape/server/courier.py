"""Carries out a delivery on a client's connection."""

import asyncio
import re
import socket
import struct
from contextlib import suppress
from itertools import pairwise

from aiohttp import web
from multidict import CIMultiDict

from tooltape.faults.delivery import Delivery
from tooltape.server.aiohttp_internals import ExactResponse, ExactStream
from tooltape.wire import events
from tooltape.wire.codings import HOP_HEADERS
from tooltape.wire.message import Response

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_READ_BEFORE_RESET_S = 0.05


class Courier:
    def __init__(self, request: web.BaseRequest) -> None:
        self.began = False
        """Whether the client was still there when the answer, or its failure, was due."""
        self._request = request

    async def deliver(self, delivery: Delivery) -> web.StreamResponse:
        """Cancelled when the client leaves."""
        if delivery.delay_s:
            await asyncio.sleep(delivery.delay_s)
        self.began = True
        response = delivery.response
        if response is None:
            return await self._fail(delivery)
        has_no_body = self._request.method == "HEAD" or response.status in (204, 304)
        headers = _headers(response, keep_length=has_no_body)
        if has_no_body:
            return ExactResponse(status=response.status, headers=headers)
        if delivery.end == "finish" and not response.is_event_stream:
            return ExactResponse(status=response.status, headers=headers, body=response.body)

        stream = ExactStream(status=response.status, headers=headers)
        await stream.prepare(self._request)
        ends = (
            events.event_ends(response.body) if response.is_event_stream else [len(response.body)]
        )
        gaps = iter(delivery.event_gaps_s)
        for start, end in pairwise([0, *ends]):
            await asyncio.sleep(next(gaps, 0))
            await stream.write(response.body[start:end])
        if delivery.end == "finish":
            await stream.write_eof()
        else:
            await asyncio.sleep(_READ_BEFORE_RESET_S)  # a reset discards what is still unread
            await self._fail(delivery)
        return stream

    async def _fail(self, delivery: Delivery) -> web.StreamResponse:
        if delivery.end == "hang":
            await asyncio.sleep(delivery.hang_s)
        if transport := self._request.transport:
            with suppress(OSError):  # with no linger the peer gets a reset, not an orderly close
                no_linger = struct.pack("ii", 1, 0)
                transport.get_extra_info("socket").setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, no_linger
                )
            transport.abort()
        raise asyncio.CancelledError


def _headers(response: Response, *, keep_length: bool) -> CIMultiDict[str]:
    return CIMultiDict(
        (_CONTROL.sub("", name), _CONTROL.sub(" ", value))
        for name, value in response.headers
        if name.lower() not in HOP_HEADERS and (keep_length or name.lower() != "content-length")
    )
