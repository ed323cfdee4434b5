"""vcrpy's requests and answers as tooltape's messages, and back."""

import json
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

from msgspec.structs import replace

from tooltape.convert.importers.vcr import entry_of
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Exchange, Message, Request
from tooltape.wire.urls import FORM_MEDIA_TYPE

Answer = dict[str, Any]
"""A response, as vcrpy holds it."""


def exchange_of(sent: Any, answer: Answer | None = None) -> Exchange:
    """With its content codings undone, and not sanitized."""
    headers = dict(sent.headers)
    label = str(sent.headers.get("content-type", ""))
    body, media_type = _encoded(sent.body, label)
    if media_type and not label:
        headers["Content-Type"] = media_type
    fields = {"method": sent.method, "uri": sent.uri, "headers": headers, "body": body}
    exchange, _ = entry_of({"request": fields, "response": answer})
    request, response = exchange.request, exchange.response
    return replace(
        exchange,
        request=unwrap(replace(request, headers=_readable(request))),
        response=response and unwrap(replace(response, headers=_readable(response))),
    )


def vcr_request(request: Request) -> Any:
    from vcr.request import Request as VcrRequest

    return VcrRequest(request.method, request.url, request.body or None, dict(request.headers))


def _readable(message: Message) -> tuple[tuple[str, str], ...]:
    """http.client reads UTF-8 as Latin-1, in which the sanitizer would not know a name."""

    def decoded(value: str) -> str:
        try:
            return value.encode("latin-1").decode()
        except UnicodeError:
            return value

    return tuple((name, decoded(value)) for name, value in message.headers)


def _encoded(body: Any, label: str) -> tuple[bytes, str]:
    """The bytes, and their media type where aiohttp would add it: vcrpy sees only its arguments."""
    if hasattr(body, "read"):
        body = body.read()
    if isinstance(body, Iterator):
        body = list(body)
    if body is None or isinstance(body, str | bytes | bytearray | memoryview):
        return _bytes(body or b""), ""
    if isinstance(body, list) and body and all(isinstance(chunk, bytes) for chunk in body):
        return b"".join(body), ""
    if fields := getattr(body, "_fields", None):  # aiohttp's FormData
        body = [(options["name"], value) for options, _, value in fields]
    is_pairs = isinstance(body, list) and body and all(isinstance(each, tuple) for each in body)
    has_files = isinstance(body, Mapping) and any(isinstance(v, bytes) for v in body.values())
    if is_pairs or has_files or label.startswith(FORM_MEDIA_TYPE):
        return urlencode(body, doseq=True).encode(), FORM_MEDIA_TYPE
    return json.dumps(body).encode(), "application/json"


def _bytes(body: str | bytes | bytearray | memoryview) -> bytes:
    return body.encode(errors="replace") if isinstance(body, str) else bytes(body)
