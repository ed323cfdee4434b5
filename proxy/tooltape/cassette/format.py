"""The lines of a cassette, and their translation to and from exchanges."""

import base64
import math
from typing import Any, Final, get_args

import msgspec
from msgspec import Raw, Struct

from tooltape.jsonlines.folding import Layout, Sent
from tooltape.jsonlines.unfolding import BrokenRepeatError, whole
from tooltape.sanitize.pairs import Pair
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.wire import chunks, events, jsontext, urls
from tooltape.wire.message import Ending, Exchange, Headers, Message, Request, Response

VERSION: Final = 2
INCOMPLETE = "incomplete"
"""The flag of a cassette that lacks calls, or may."""
CUT_OFF = "the recording was cut off, so it may lack calls"
_ENDINGS = get_args(Ending)


class BadExchangeError(ValueError):
    """An exchange that no cassette may hold. Its text names the field, and never the value."""


class Header(Struct, kw_only=True, omit_defaults=True, tag="cassette", tag_field="type"):
    """The first line of a cassette."""

    version: int
    key: str = ""
    """The fingerprint of the key that chose the stand-ins."""
    appends: bool = False
    """In a partial cassette: it began as a copy of the finished one."""
    stand_ins: list[Pair] = []
    flags: Any = []

    @property
    def gaps(self) -> list[Any]:
        """The flags that stay when it is added to. Others may no longer hold."""
        return [flag for flag in as_list(self.flags) if as_dict(flag).get("check") == INCOMPLETE]

    @property
    def gap_of_a_copy(self) -> str | None:
        """In fixed words, since no sanitizer has read the flags of a file to import."""
        messages = [flag.get("message") for flag in self.gaps]
        return CUT_OFF if CUT_OFF in messages else "a call is missing" if messages else None


class _Body(Struct, kw_only=True, omit_defaults=True):
    headers: Headers = ()
    json: Raw = Raw()
    indent: int | None = None
    """Of JSON that the API spread over lines."""
    events: list[str] | None = None
    text: str | None = None
    base64: str | None = None


class _Request(_Body, kw_only=False):
    method: str
    url: str
    caller: Headers = ()


class _Response(_Body, kw_only=False):
    status: int


class _Line(Struct, kw_only=True, omit_defaults=True, tag="exchange", tag_field="type"):
    order: int
    started_at: str | None = None
    duration_ms: float = 0.0
    ending: Ending = "complete"
    widened: bool = False
    request: _Request
    response: _Response | None = None
    event_ms: tuple[float, ...] = ()
    stand_ins: list[Pair] = []
    """In a partial cassette: the pairs that this exchange taught."""
    folded: int = 0


class _CallerOnly(Struct):
    caller: Headers = ()


class _RequestOnly(Struct):
    request: _CallerOnly


class _PairsOnly(Struct):
    stand_ins: list[Pair] = []


class _Address(Struct):
    url: str


class _Heading(Struct):
    order: int
    request: _Address


_line_decoder = msgspec.json.Decoder(_Line)
_caller_decoder = msgspec.json.Decoder(_RequestOnly)
_pairs_decoder = msgspec.json.Decoder(_PairsOnly)
_heading_decoder = msgspec.json.Decoder(_Heading)


def _sent(line: bytes) -> Sent | None:
    end = line.find(b',"response":{"status":')
    if (start := line.find(b'"json":', 0, end)) < 0 or line.find(b"[", start, end) < 0:
        return None
    heading = _heading_decoder.decode(line)
    return Sent(heading.order, "/".join(heading.request.url.split("/", 3)[:3]))


LAYOUT: Final = Layout((("request", "json"),), _sent)
"""A request's JSON may repeat that of an earlier one to its origin."""


def encode_header(header: Header) -> bytes:
    return msgspec.json.encode(header) + b"\n"


def check_exchange(exchange: Exchange) -> None:
    """Raises BadExchangeError if `decode_exchange` would reject its line."""
    request, response = exchange.request, exchange.response
    try:
        urls.split_url(request.url)
    except ValueError as error:
        raise BadExchangeError("its URL is not an HTTP URL") from error
    _check_outcome(response.status if response else None, exchange.ending)
    times = (exchange.duration_ms, *exchange.event_ms)
    if not all(type(time) in (int, float) and math.isfinite(time) for time in times):
        raise BadExchangeError("its timing is not a number")
    if not (isinstance(request.method, str) and isinstance(exchange.started_at, str | None)):
        raise BadExchangeError("its method or start time is not text")


def _check_outcome(status: object, ending: str) -> None:
    if status is not None and not (isinstance(status, int) and 100 <= status <= 999):
        raise BadExchangeError("its status is not an HTTP status")
    if ending not in _ENDINGS:
        raise BadExchangeError("its ending is unknown")
    if status is None and ending in ("complete", "late"):
        raise BadExchangeError("it has no response")


def encode_exchange(exchange: Exchange, stand_ins: list[Pair] | None = None) -> bytes:
    request, response = exchange.request, exchange.response
    line = _Line(
        order=exchange.order,
        started_at=exchange.started_at,
        duration_ms=exchange.duration_ms,
        ending=exchange.ending,
        widened=exchange.widened,
        request=_Request(request.method, request.url, request.caller, headers=request.headers),
        response=_Response(response.status, headers=response.headers) if response else None,
        event_ms=exchange.event_ms,
        stand_ins=stand_ins or [],
    )
    _store_body(request, line.request)
    if response and line.response:
        _store_body(response, line.response)
    return msgspec.json.encode(line) + b"\n"


def _store_body(message: Message, stored: _Body) -> None:
    if not message.body:
        return
    text = message.text("strict")
    if text is None or message.with_text(text).body != message.body:
        stored.base64 = base64.b64encode(message.body).decode()
    elif message.media_type == "text/event-stream":
        stored.events = events.split_events(text)
    elif jsontext.parse(text) is jsontext.NOT_JSON:
        stored.text = text
    else:
        indent = jsontext.indent_of(text)
        stored.json = Raw(msgspec.json.format(text, indent=0 if indent == 0 else -1))
        stored.indent = indent if indent > 0 else None


def decode_exchange(line: bytes) -> tuple[Exchange, list[Pair]]:
    """Raises ValueError for a line that is not an exchange."""
    stored = _line_decoder.decode(whole(line))
    if stored.folded:
        raise BrokenRepeatError("it repeats earlier lines, and was read without them")
    request, response = stored.request, stored.response
    origin, target = urls.split_url(request.url)
    _check_outcome(response.status if response else None, stored.ending)
    exchange = Exchange(
        request=Request(
            method=request.method,
            origin=origin,
            target=target,
            caller=request.caller,
            headers=request.headers,
            body=_load_body(request),
        ),
        response=_load_response(response) if response else None,
        ending=stored.ending,
        order=stored.order,
        started_at=stored.started_at,
        duration_ms=stored.duration_ms,
        event_ms=stored.event_ms,
        widened=stored.widened,
    )
    if exchange.request.body and chunks.is_aws_chunked(exchange.request):  # from an older release
        exchange = msgspec.structs.replace(exchange, request=chunks.as_stored(exchange.request))
    return exchange, stored.stand_ins


def decode_pairs(line: bytes) -> list[Pair]:
    return _pairs_decoder.decode(line).stand_ins


def decode_caller(line: bytes) -> list[str]:
    """The marks of a line's credentials, for much less work than its whole exchange."""
    return [mark for _, mark in _caller_decoder.decode(line).request.caller]


def _load_response(stored: _Response) -> Response:
    return Response(status=stored.status, headers=stored.headers, body=_load_body(stored))


def _load_body(stored: _Body) -> bytes:
    if stored.base64 is not None:
        return base64.b64decode(stored.base64, validate=True)
    if stored.json:
        source = bytes(stored.json)
        source = msgspec.json.format(source, indent=stored.indent) if stored.indent else source
    else:
        source = (stored.text or "".join(stored.events or ())).encode()
    text, message = source.decode(), Message(headers=stored.headers)  # it may be corrupt
    return message.with_text(text).body if text and message.charset != "utf-8" else source
