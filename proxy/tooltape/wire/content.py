"""What a body says, as a JSON value that can be compared, traced and shown."""

import hashlib
from typing import Any

from tooltape.wire import events, jsontext, multipart, urls
from tooltape.wire.limits import MAX_DEPTH, TooDeepError
from tooltape.wire.message import Message


def content_of(message: Message, depth: int = 0) -> Any:
    """JSON parsed, forms as objects, events as a list, text as it is, binary as a digest."""
    if not message.body:
        return None
    if (parts := multipart.split_parts(message)) is not None:
        if depth >= MAX_DEPTH:
            raise TooDeepError
        return urls.group_fields([_field_of(part, depth + 1) for part in parts])
    text = message.text()
    if text is None:
        return _digest(message.body)
    if (value := jsontext.parse(text.removeprefix("\ufeff"))) is not jsontext.NOT_JSON:
        return value
    if message.media_type == urls.FORM_MEDIA_TYPE:
        return urls.parse_form(text, message.charset)
    if message.media_type == "text/event-stream":
        return events.event_values(text)
    return text


def _digest(body: bytes) -> dict[str, Any]:
    return {"bytes": len(body), "sha256": hashlib.sha256(body).hexdigest()}


def _field_of(part: Message, depth: int) -> tuple[str, Any]:
    name, filename = multipart.disposition(part)
    content = content_of(part, depth) if part.header("content-type") else part.text()
    if content is None:
        content = _digest(part.body) if part.body else ""
    return name, content if filename is None else {"filename": filename, "content": content}
