"""HAR 1.1 and 1.2, as browsers, proxies, API clients and Polly.js write it."""

import base64
import json
import re
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlencode

from msgspec.structs import replace

from tooltape.convert.extension import extension_in
from tooltape.convert.importers import entries
from tooltape.convert.importers.entries import Entry, Imported, SkipError
from tooltape.convert.importers.source import GZIP_MAGIC, Source
from tooltape.errors import bad_file
from tooltape.wire import multipart
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Ending, Exchange, Headers, Message, Request, Response

M = TypeVar("M", bound=Message)
Fields = dict[str, Any]

_FIREFOX_BODY_LIMIT = 2**20
_POLLY_CHUNKS = re.compile(r'\[\s*"[\w+/=",\s]*\]')
_NEVER_SENT = "the browser answered or blocked it by itself"


def read(source: Source) -> Imported | None:
    log = source.document.get("log") if isinstance(source.document, dict) else None
    if not isinstance(log, dict):
        return None
    if not isinstance(log.get("entries"), list):
        raise bad_file(source.path, "its log has no list of entries; save it again")
    convert = partial(_entry, is_polly="polly" in str(log.get("creator")).lower())
    return entries.collect(log["entries"], convert, entries.header_in(source.path, log))


def _entry(entry: Fields, *, is_polly: bool) -> Entry:
    extension = extension_in(entry)
    sent, answer = entry["request"], entry.get("response") or {}
    request = entries.request_to(sent["method"], sent["url"], _headers(sent))
    request = _filled(request, sent.get("postData") or {})
    content = answer.get("content") or {}
    response = None
    if (status := int(answer.get("status") or 0)) > 0:
        response = Response(status=status, headers=_headers(answer))
        response = _filled(response, content, is_polly=is_polly)
    if extension:  # tooltape's own export needs no repair
        return Exchange(request=request, response=response), extension

    request = _repaired_request(request, sent)
    error = _error(entry, answer)
    if "BLOCKED_BY" in error or (response and response.header("non-authoritative-reason")):
        raise SkipError(_NEVER_SENT)
    ending: Ending = "complete" if response else entries.ending_of(error)
    if response and (request.method == "HEAD" or status in (204, 205, 304)):
        response = response.with_body(b"")  # with a 304, browsers save the cached body
    elif response:
        if error:
            ending = entries.ending_of(error)
        elif status >= 200 and status // 100 != 3 and _lacks_body(response, content):
            raise SkipError(entries.NO_RESPONSE_BODY)
        response = _labelled(response if is_polly else _decoded(response), content)
    exchange = Exchange(
        request=request,
        response=response,
        ending=ending,
        started_at=entries.timestamp(entry.get("startedDateTime")),
        duration_ms=entries.milliseconds(entry.get("time")),
    )
    return exchange, None


def _headers(message: Fields) -> Headers:
    return entries.headers_from((h["name"], h.get("value")) for h in message.get("headers") or ())


def _error(entry: Fields, answer: Fields) -> str:
    """As Chrome and mitmproxy, Playwright, BrowserMob and Charles name it."""
    for key in ("_error", "_failureText", "_errorMessage"):
        if error := answer.get(key) or entry.get(key):
            return str(error)
    return "failed" if answer.get("_charlesStatus") in ("FAILED", "EXCEPTION") else ""


def _filled(message: M, content: Fields, *, is_polly: bool = False) -> M:
    text = content.get("text") or ""
    is_base64 = "base64" in (content.get("encoding"), content.get("_encoding"))
    if is_polly and (is_base64 or content.get("_isBinary") or message.header("content-encoding")):
        # Polly.js lists the chunks as they came: in base64 since version 6, before that in hex.
        is_list = _POLLY_CHUNKS.fullmatch(text)
        if is_list or content.get("_isBinary"):
            decode = base64.b64decode if is_base64 else bytes.fromhex
            chunks = json.loads(text) if is_list else [text]
            return message.with_body(b"".join(decode(chunk) for chunk in chunks))
    if is_base64:
        return message.with_body(base64.b64decode("".join(text.split()) + "==", b"-_"))
    return message.with_text(text) if text else message


def _labelled(message: M, content: Fields) -> M:
    label = content.get("mimeType")
    if message.body and not message.header("content-type") and label and "/" in label:
        labelled = message.with_header("Content-Type", label)
        return labelled if content.get("encoding") else _filled(labelled, content)
    return message


def _decoded(response: Response) -> Response:
    """HAR keeps Content-Encoding beside a decoded body, but some producers do not decode."""
    if not response.body or response.body.startswith(GZIP_MAGIC):
        return response
    plain = unwrap(response)
    return plain if plain.text("strict") else response.without_headers({"content-encoding"})


def _lacks_body(response: Response, content: Fields) -> bool:
    size = int(content.get("size") or 0)
    if response.body:
        return len(content["text"]) == _FIREFOX_BODY_LIMIT and size > len(response.body)
    length = response.header("content-length") or ""
    if length.isdecimal() and not response.header("content-encoding"):
        return int(length) > 0
    return size > 0 or (content.get("text") is None and content.get("size") != 0)


def _repaired_request(request: Request, sent: Fields) -> Request:
    posted = sent.get("postData") or {}
    if "?" not in sent["url"] and (query := sent.get("queryString")):
        request = replace(request, target=f"{request.target}?{_form(query)}")
    if not request.body and (params := posted.get("params")):
        label = request.header("content-type") or posted.get("mimeType") or ""
        if label.lower().startswith("multipart/"):
            label += "" if "boundary=" in label else "; boundary=tooltape-form-boundary"
            request = request.with_header("Content-Type", label)
            return request.with_body(multipart.join_parts(request, [_part(p) for p in params]))
        return _labelled(request.with_text(_form(params)), {**posted, "text": _form(params)})
    if not request.body and int(sent.get("bodySize") or 0) > 0 and request.method != "GET":
        raise SkipError(entries.NO_REQUEST_BODY)
    return _labelled(request, posted)


def _form(params: list[Fields]) -> str:
    return urlencode([(param["name"], param.get("value") or "") for param in params])


def _part(param: Fields) -> Message:
    def quoted(name: str) -> str:
        return '"' + re.sub(r'["\r\n]', lambda sign: f"%{ord(sign[0]):02X}", name) + '"'

    disposition = f"form-data; name={quoted(param['name'])}"
    if param.get("fileName"):
        disposition += f"; filename={quoted(param['fileName'])}"
    headers = [("Content-Disposition", disposition), ("Content-Type", param.get("contentType"))]
    return Message(headers=entries.headers_from(headers)).with_text(str(param.get("value") or ""))
