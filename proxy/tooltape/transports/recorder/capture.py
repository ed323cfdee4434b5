"""One exchange in flight through the recorder."""

import asyncio
from array import array
from contextlib import suppress
from typing import get_args

from mitmproxy import http

from tooltape.client import protocol
from tooltape.session.clock import Stopwatch
from tooltape.tools.call import ToolCall
from tooltape.transports.links import Links
from tooltape.transports.recorder.handover import Store
from tooltape.wire import urls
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
        self.chunks: list[bytes] = []
        """The answer's body as it came. To join a large one would hold up other calls."""
        self._size = 0
        self._arrived_bytes, self._arrived_ms = array("q"), array("d")

    @property
    def has_answer(self) -> bool:
        return self._head is not None

    @property
    def may_write(self) -> bool:
        return self.call is None or self.call.is_ledger_write

    def answer_so_far(self) -> Response | None:
        return self._head and self._head.with_body(b"".join(self.chunks))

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
        if chunk and self._size <= MAX_BODY_BYTES:  # just past the limit, so that it is refused
            self.chunks.append(chunk)
            self._size += len(chunk)
            self._arrived_bytes.append(self._size)
            self._arrived_ms.append(self._stopwatch.elapsed_ms())
        return self._size

    def job(self, ending: Ending) -> Store:
        """All of it but the request's body and `chunks`."""
        head = self._head
        exchange = Exchange(
            request=self.request.with_body(b""),
            response=head and head.with_body(b""),
            ending="late" if ending == "complete" and self.client_gave_up else ending,
            order=self._order,
            started_at=self._stopwatch.started_at,
            duration_ms=self._stopwatch.elapsed_ms(),
        )
        if head and head.is_event_stream and not head.header("content-encoding"):
            return Store(exchange, self.run_id, self.links, self._arrived_bytes, self._arrived_ms)
        return Store(exchange, self.run_id, self.links, (), ())
