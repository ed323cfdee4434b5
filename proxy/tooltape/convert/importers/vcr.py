"""vcrpy's cassettes of every age, and those of its kin: VCR for Ruby, Betamax, go-vcr, PHP-VCR."""

import base64
import json
import re
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from tooltape.convert.extension import FIELD, extension_in, with_texts
from tooltape.convert.importers import entries
from tooltape.convert.importers.entries import Entry, Imported, SkipError
from tooltape.convert.importers.source import GZIP_MAGIC, Source
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Exchange, Headers, Message, Response
from tooltape.wire.urls import FORM_MEDIA_TYPE

M = TypeVar("M", bound=Message)
Fields = dict[str, Any]

_ARCHIVE_MEDIA = re.compile(r"gzip|tar|octet-stream|compress")
_GO_DURATION = re.compile(r"([\d.]+)(ms|s|m)")
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000}


def read(source: Source) -> Imported | None:
    document = source.document
    if isinstance(document, list):  # before vcrpy 1.0
        is_cassette = any(isinstance(item, dict) and "request" in item for item in document)
        return entries.collect(document, entry_of) if is_cassette else None
    if not isinstance(document, dict):
        return None
    interactions = document.get("interactions", document.get("http_interactions"))
    requests, responses = document.get("requests"), document.get("responses")
    if isinstance(requests, list) and isinstance(responses, list):  # LangChain's serializer
        interactions = [
            {"request": request, "response": responses[index] if index < len(responses) else None}
            for index, request in enumerate(requests)
        ]
    if not isinstance(interactions, list):
        return None
    header = entries.header_in(source.path, document)
    failures = document[FIELD].get("failures") if header else None
    return entries.collect(
        interactions + (failures if isinstance(failures, list) else []), entry_of, header
    )


def entry_of(interaction: Fields) -> Entry:
    extension = extension_in(interaction)
    sent, answer = interaction["request"], interaction.get("response") or {}
    url = sent.get("uri") or sent.get("url")
    url = url or "{protocol}://{host}:{port}{path}".format_map(sent)
    headers = _headers(sent, extension.request_headers if extension else ())
    request = _filled(entries.request_to(sent["method"].removeprefix(":"), url, headers), sent)
    response = None
    if answer:
        headers = _headers(answer, extension.response_headers if extension else ())
        response = _filled(Response(status=_status(answer), headers=headers), answer)
        response = response if extension else _unzipped(response)
    if extension:
        request = with_texts(request, extension.expiries)
        response = response and with_texts(response, extension.expiries)
    # Tornado's stand-in for a call that got no answer.
    failed = response is not None and response.status == 599 and not response.headers
    exchange = Exchange(
        request=request,
        response=None if failed else response,
        ending="reset" if failed else "complete",
        started_at=entries.timestamp(interaction.get("recorded_at")),
        duration_ms=entries.milliseconds(_go_duration(answer.get("duration"))),
    )
    return exchange, extension


def _status(answer: Fields) -> int:
    status = answer.get("status_code") or answer.get("code") or answer["status"]
    return int(status["code"] if isinstance(status, dict) else status)


def _go_duration(duration: Any) -> float:
    parts = _GO_DURATION.findall(duration) if isinstance(duration, str) else ()
    return sum(float(number) * _MILLISECONDS[unit] for number, unit in parts)


def _headers(message: Fields, order: Sequence[str]) -> Headers:
    given = message.get("headers") or {}
    if isinstance(given, dict):  # `_store` is the inside of a pickled CaseInsensitiveDict
        fields = given["_store"].values() if "_store" in given else given.items()
    else:  # pairs, or httplib's raw lines
        fields = [re.split(r":\s*", f, maxsplit=1) if isinstance(f, str) else f for f in given]
    left = list(entries.headers_from(field for field in fields if len(field) == 2))
    ordered = []
    for name in order:
        if header := next((header for header in left if header[0] == name), None):
            left.remove(header)
            ordered.append(header)
    return (*ordered, *left)


def _filled(message: M, fields: Fields) -> M:
    if "parsed_body" in fields:
        return message.with_body(_serialized(message, fields["parsed_body"]))
    body = fields.get("body", fields.get("content"))
    if isinstance(body, dict) and body.keys() <= {"string", "base64_string", "encoding"}:
        encoded = body.get("base64_string")
        body = base64.b64decode(encoded) if encoded else body.get("string")
    if isinstance(body, list) and all(isinstance(chunk, bytes) for chunk in body):
        body = b"".join(body)
    if isinstance(body, str):
        body = body.encode(errors="replace")  # vcrpy's text is UTF-8, whatever the charset
    if body is None and isinstance(message, Response) and not {"body", "content"} & fields.keys():
        length = message.header("content-length") or "0"
        if length != "0" and message.status == 200:
            raise SkipError(entries.NO_RESPONSE_BODY)
    return message.with_body(body if isinstance(body, bytes) else _serialized(message, body))


def _serialized(message: Message, value: Any) -> bytes:
    if value is None:
        return b""
    if message.media_type == FORM_MEDIA_TYPE and isinstance(value, dict):
        return urlencode(value, doseq=True).encode()
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _unzipped(response: Response) -> Response:
    """A header filter may have taken Content-Encoding, which would hide the body's secrets."""
    if response.body.startswith(GZIP_MAGIC) and not _ARCHIVE_MEDIA.search(response.media_type):
        plain = unwrap(response.with_header("Content-Encoding", "gzip"))
        return plain if plain.text("strict") else response
    return response
