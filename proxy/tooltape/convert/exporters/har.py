"""HAR 1.2."""

import base64
from http.client import responses
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from tooltape import __version__
from tooltape.cassette.reader import Cassette
from tooltape.client.protocol import is_local
from tooltape.convert.extension import FIELD, Extension, extended, header_of
from tooltape.wire.message import Exchange, Message, Request, Response

_UNDATED = "1970-01-01T00:00:00.000Z"
# In Chrome's words, which HAR viewers show.
_ERRORS = {
    "reset": "net::ERR_CONNECTION_RESET",
    "silence": "net::ERR_ABORTED",
    "unreachable": "net::ERR_CONNECTION_REFUSED",
}


def export(cassette: Cassette) -> tuple[bytes, list[str]]:
    entries = extended(cassette)
    log = {
        "version": "1.2",
        "creator": {"name": "tooltape", "version": __version__},
        "entries": [_entry(*entry) for entry in entries],
        FIELD: header_of(cassette),
    }
    local = sum(is_local(exchange.request.origin) for exchange, _ in entries)
    note = f"calls and messages that did not travel over HTTP stand under made-up hosts: {local:,}"
    return msgspec.json.format(msgspec.json.encode({"log": log})) + b"\n", [note] if local else []


def _entry(exchange: Exchange, extension: Extension) -> dict[str, Any]:
    response = _response(exchange.response or Response(status=0))
    if exchange.ending in _ERRORS:
        response["_error"] = _ERRORS[exchange.ending]
    return {
        "startedDateTime": exchange.started_at or _UNDATED,
        "time": exchange.duration_ms,
        "request": _request(exchange.request),
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": exchange.duration_ms, "receive": 0},
        FIELD: extension,
    }


def _request(request: Request) -> dict[str, Any]:
    query = parse_qsl(request.query, keep_blank_values=True)
    fields = {
        "method": request.method,
        "url": request.url,
        "queryString": [{"name": name, "value": value} for name, value in query],
        **_message(request),
    }
    if request.body:  # HAR has no field for a binary request, hence the underscore
        fields["postData"] = _body(request, "_encoding")
    return fields


def _response(response: Response) -> dict[str, Any]:
    return {
        "status": response.status,
        "statusText": responses.get(response.status, ""),
        **_message(response),
        "content": {"size": len(response.body), **_body(response, "encoding")},
        "redirectURL": response.header("location") or "",
    }


def _message(message: Message) -> dict[str, Any]:
    return {
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": [{"name": name, "value": value} for name, value in message.headers],
        "headersSize": -1,
        "bodySize": len(message.body),
    }


def _body(message: Message, encoding_field: str) -> dict[str, str]:
    label, text = message.header("content-type") or "", message.text("strict")
    if text is not None and message.with_text(text).body == message.body:
        return {"mimeType": label, "text": text}
    text = base64.b64encode(message.body).decode()
    return {"mimeType": label, "text": text, encoding_field: "base64"}
