"""One exchange in flight through the recorder."""

import asyncio
from bisect import bisect_left
from contextlib import suppress
from typing import get_args

from mitmproxy import http

from tooltape.client import protocol
from tooltape.session.clock import Stopwatch
from tooltape.tools.call import ToolCall
from tooltape.transports.links import Links
from tooltape.wire import events, urls
from tooltape.wire.limits import HEAD_TOO_LARGE, MAX_BODY_BYTES, has_oversized_head
from tooltape.wire.message import Ending, Exchange, Request, Response, decode_headers


def request_of(flow: http.HTTPFlow) -> Request:
    sent = flow.request
    return Request(
        method=sent.method,
        origin=urls.origin_of(sent.scheme, sent.host, sent.port),
        target=urls.escape_target(sent.data.path),
        headers=decode_headers(sent.headers.fields),
        body=sent.raw_content or b"",
    )


def response_of(answer: http.Response) -> Response:
    headers = decode_headers(answer.headers.fields)
    return Response(status=answer.status_code, headers=headers, body=answer.raw_content or b"")


def why_unreplayable(exchange: Exchange) -> str | None:
    """mitmproxy passes on more than replay would serve, or than a cassette could be read with."""
    request, response = exchange.request, exchange.response
    if has_oversized_head(request):
        return HEAD_TOO_LARGE
    if response and not 100 <= response.status <= 999:
        return "its status is no HTTP status"
    with suppress(ValueError):
        if urls.split_url(request.url)[0] == request.origin:
            return None
    return "its URL is no HTTP URL"


def as_mitm(response: Response) -> http.Response:
    return http.Response.make(response.status, response.body, dict(response.headers))


class Capture:
    """A request, and as much of its answer as has come."""

    def __init__(self, request: Request, order: int, run_id: str) -> None:
        self.request, self.run_id, self.is_recorded = request, run_id, True
        self.call: ToolCall | None = None
        """None until the request has been read as a tool call, and if it cannot be."""
        self.client_gave_up = False
        self.links: Links | None = None
        self.settled = asyncio.Event()
        """Set once nothing is gained by waiting for more of the answer."""
        self._order = order
        self._stopwatch = Stopwatch()
        self._head: Response | None = None
        self._body = bytearray()
        self._arrivals: list[tuple[int, float]] = []

    @property
    def has_answer(self) -> bool:
        return self._head is not None

    @property
    def may_write(self) -> bool:
        return self.call is None or self.call.is_ledger_write

    def answer_so_far(self) -> Response | None:
        return self._head and self._head.with_body(bytes(self._body))

    def begin_answer(self, response: http.Response) -> Response:
        self._head = response_of(response)
        return self._head

    def take_outcome(self, told: http.Request) -> Ending:
        """What a tool that ran beside the agent says of itself."""
        if (status := told.headers.get(protocol.STATUS_HEADER, "")).isdecimal():
            headers = (("Content-Type", told.headers.get("Content-Type", "")),)
            self._head = Response(status=int(status), headers=headers)
            if reason := told.headers.get(protocol.UNSTORED_HEADER):
                self._head = self._head.with_header(protocol.UNSTORED_HEADER, reason)
            if secrets := told.headers.get(protocol.SECRETS_HEADER):
                self._head = self._head.with_header(protocol.SECRETS_HEADER, secrets)
            self.add_chunk(told.raw_content or b"")
        endings: tuple[Ending, ...] = get_args(Ending)
        return next((e for e in endings if e == told.headers.get(protocol.ENDING_HEADER)), "reset")

    def add_chunk(self, chunk: bytes) -> int:
        """Keep a piece of the answer, and return how much of it has come."""
        if len(self._body) <= MAX_BODY_BYTES:  # just past the limit, so that the store refuses it
            self._body += chunk
            self._arrivals.append((len(self._body), self._stopwatch.elapsed_ms()))
        return len(self._body)

    def exchange(self, ending: Ending) -> Exchange:
        response = self.answer_so_far()
        event_ms: tuple[float, ...] = ()
        if response and response.is_event_stream and not response.header("content-encoding"):
            ends = events.event_ends(response.body)
            event_ms = tuple(
                self._arrivals[bisect_left(self._arrivals, (end, 0.0))][1] for end in ends
            )
        return Exchange(
            request=self.request,
            response=response,
            ending="late" if ending == "complete" and self.client_gave_up else ending,
            order=self._order,
            started_at=self._stopwatch.started_at,
            duration_ms=self._stopwatch.elapsed_ms(),
            event_ms=event_ms,
        )
