"""What a body says, as a JSON value that can be compared, traced and shown."""

import hashlib
from typing import Any

from tooltape.wire import (
    archives,
    charsets,
    events,
    jsontext,
    mime,
    multipart,
    ranges,
    urls,
    wrappings,
)
from tooltape.wire.limits import MAX_DEPTH, TooDeepError
from tooltape.wire.message import Headers, Message, Response
from tooltape.wire.opened import Allowance, ExpansionError

_JSON_LABELS = ("application/json", "application/json; charset=utf-8")


def content_of(message: Message, depth: int = 0, allowance: Allowance | None = None) -> Any:
    """JSON parsed, forms as objects, events as a list, text as it is, binary as a digest."""
    if not message.body:
        return None
    value = jsontext.parse(message.body) if _is_plain_json(message.headers) else jsontext.NOT_JSON
    if value is not jsontext.NOT_JSON:
        return value
    if isinstance(message, Response) and (span := ranges.span_of(message)) and not span.is_whole:
        return _digest(message.body)  # it starts and ends anywhere, even within a value
    if wrappings.is_archive(message.body) or mime.is_transfer_coded(message):
        found = _unwrapped(message, depth, allowance or Allowance(message.body))
        if found is not None:
            return found
    if (parts := multipart.split_parts(message)) is not None:
        if depth >= MAX_DEPTH:
            raise TooDeepError
        return urls.group_fields([_field_of(part, depth + 1, allowance) for part in parts])
    text = message.text()
    if text is None:
        return _digest(message.body)
    if (value := jsontext.parse(text.removeprefix("\ufeff"))) is not jsontext.NOT_JSON:
        return value
    if message.media_type == urls.FORM_MEDIA_TYPE:
        # Percent signs are no part of UTF-7, which `text` has undone.
        return urls.parse_form(text, message.charset.replace(charsets.UTF_7, "utf-8"))
    if message.media_type == "text/event-stream":
        return events.event_values(text)
    return text


def _is_plain_json(headers: Headers) -> bool:
    """Whether they name JSON in UTF-8, and no range or coding."""
    labels = 0
    for name, value in headers:
        if (lower := name.lower()) == "content-type":
            labels += 1 if value in _JSON_LABELS else 2
        elif lower in ("content-range", "content-transfer-encoding"):
            return False
    return labels == 1


def _unwrapped(message: Message, depth: int, allowance: Allowance) -> Any:
    """Two tools pack the same content into different bytes."""
    try:
        opened = wrappings.open_body(message, allowance) if depth < MAX_DEPTH else None
    except ExpansionError:
        return None
    if not opened or not (len(opened.parts) == 1 or message.body.startswith(archives.ZIP)):
        return None
    if message.body.startswith(archives.ZIP):
        return {
            "files": [
                {
                    "filename": part.header(archives.NAME),
                    "content": content_of(part, depth + 3, allowance),
                }
                for part in opened.parts
            ]
        }
    return content_of(opened.parts[0], depth + 1, allowance)


def _digest(body: bytes) -> dict[str, Any]:
    return {"bytes": len(body), "sha256": hashlib.sha256(body).hexdigest()}


def _field_of(part: Message, depth: int, allowance: Allowance | None) -> tuple[str, Any]:
    name, filename = multipart.disposition(part)
    is_labelled = part.header("content-type") or mime.is_transfer_coded(part)
    is_plain = not (is_labelled or wrappings.is_archive(part.body))
    content = part.text() if is_plain else content_of(part, depth, allowance)
    if content is None:
        content = _digest(part.body) if part.body else ""
    return name, content if filename is None else {"filename": filename, "content": content}
