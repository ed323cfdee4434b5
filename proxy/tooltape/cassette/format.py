"""The lines of a cassette, and their translation to and from exchanges."""

import base64
from typing import Final

import msgspec
from msgspec import Raw, Struct

from tooltape.sanitize.pairs import Pair
from tooltape.wire import events, jsontext, urls
from tooltape.wire.message import Ending, Exchange, Headers, Message, Request, Response

VERSION: Final = 1


class Header(Struct, kw_only=True, omit_defaults=True, tag="cassette", tag_field="type"):
    """The first line of a cassette."""

    version: int
    key: str = ""
    """The fingerprint of the key that chose the stand-ins."""
    appends: bool = False
    """In a partial cassette: it began as a copy of the finished one."""
    stand_ins: list[Pair] = []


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
    request: _Request
    response: _Response | None = None
    event_ms: tuple[float, ...] = ()
    stand_ins: list[Pair] = []
    """In a partial cassette: the pairs that this exchange taught."""


class _CallerOnly(Struct):
    caller: Headers = ()


class _RequestOnly(Struct):
    request: _CallerOnly


_line_decoder = msgspec.json.Decoder(_Line)
_caller_decoder = msgspec.json.Decoder(_RequestOnly)


def encode_header(header: Header) -> bytes:
    return msgspec.json.encode(header) + b"\n"


def encode_exchange(exchange: Exchange, stand_ins: list[Pair] | None = None) -> bytes:
    request, response = exchange.request, exchange.response
    line = _Line(
        order=exchange.order,
        started_at=exchange.started_at,
        duration_ms=exchange.duration_ms,
        ending=exchange.ending,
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
    stored = _line_decoder.decode(line)
    request, response = stored.request, stored.response
    origin, target = urls.split_url(request.url)
    if response and not 100 <= response.status <= 999:
        raise ValueError("its status is not an HTTP status")
    if response is None and stored.ending in ("complete", "late"):
        raise ValueError("it has no response")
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
    )
    return exchange, stored.stand_ins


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
