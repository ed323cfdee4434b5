"""The fields of a document that travels as text: XML, JSON, NDJSON, a mail or an HTTP message."""

import re
from typing import Any

from tooltape.wire import jsontext, mime, urls, wrappings, xmltext
from tooltape.wire.content import content_of
from tooltape.wire.limits import MAX_DEPTH, TooDeepError
from tooltape.wire.message import Message

_OPENING = re.compile(r"[\s\ufeff]*+(?:([<\[{]|--)|[A-Z]{3,7} \S+ HTTP/1\.[01]\r?$)", re.MULTILINE)
_HEADER = re.compile(r"([\w-]+):[ \t]*(.*(?:\n[ \t].*)*)(?:\n|\Z)")
_BLANK_LINE = re.compile(r"(?:\A|\r?\n)\r?\n")
_BOUNDARY = re.compile(r';\s*boundary=(?:"([^"]+)"|([^;\s]+))', re.IGNORECASE)
_LAST_DELIMITER = re.compile(r"\n--(.{1,70})--\Z")
_BATCH_ID = re.compile(r"(?<=^<)[0-9a-f-]{36} ?\+ ?")
"""Google's clients number the parts of a batch after a UUID that is new each time."""
_HTML = re.compile(
    r"(!doctype )?(html|div|p|span|h[1-6]|[ou]l|pre|strong|em|blockquote)[\s>]", re.I
)
"""HTML is prose, in which a blank between two tags shows."""
_PACKED = ("H4sI", "UEsDB")
"""How gzip and zip files start in base64."""
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{60}")


def fields_in(text: str, depth: int = 0) -> Any:
    """What a text spells, or the text itself if it is no whole document."""
    if depth >= MAX_DEPTH or not (opening := _OPENING.match(text)):
        return text
    found: Any
    if opening[1] == "<":
        found = None if _HTML.match(text, opening.end()) else xmltext.parse(text, fields_in, depth)
    elif opening[1] == "--":
        last = _LAST_DELIMITER.search(text.rstrip()[-80:])
        found = _parts(text, last[1], depth) if last else None
    elif opening[1]:
        found = _json(text, depth)
    elif found := _message(text[opening.end() + 1 :], depth):
        found = {"request": opening[0].strip().rpartition(" ")[0]} | found
    return text if found is None else found


def packed_in(text: str) -> Any:
    """What a gzip or zip file in base64 holds, or else the text itself."""
    data = wrappings.from_base64(text) if text.startswith(_PACKED) else None
    try:
        return {"packed": _content(Message(body=data), 0)} if data else text
    except RecursionError:
        return text


def _content(message: Message, depth: int) -> Any:
    """Raises RecursionError past the limit."""
    if _is_too_deep(content := content_of(message, depth), depth):
        raise TooDeepError
    return content


def _is_too_deep(value: Any, depth: int) -> bool:
    return any(depth + len(path) > MAX_DEPTH for path, _ in jsontext.leaves(value))


def mail_in(text: str) -> Any:
    """The fields of a MIME message that has parts or codings, or else the text itself."""
    plain = text
    if _BASE64.match(text):
        if not _HEADER.match((wrappings.from_base64(text[:60]) or b"").decode("latin-1")):
            return text
        try:
            plain = (wrappings.from_base64("".join(text.split())) or b"").decode()
        except ValueError:
            return text
    found = _message(plain, 0) if _HEADER.match(plain) else None
    if not found or not mime.is_mail(set(found["headers"])):
        return text
    is_coded = plain is not text or "content-transfer-encoding" in found["headers"]
    return found if is_coded or isinstance(found["body"], list) else text


def _json(text: str, depth: int) -> Any:
    """One value, or one on each line."""
    try:
        if (value := jsontext.parse_container(text)) is None:
            value = []
            for line in filter(str.strip, text.split("\n")):
                value.append(jsontext.parse_container(line))
                if value[-1] is None:
                    return None
        may_be_deep = depth + text.count("[") + text.count("{") > MAX_DEPTH
        if may_be_deep and _is_too_deep(value, depth):
            return None
    except RecursionError:
        return None
    return value


def _parts(text: str, boundary: str, depth: int) -> list[Any] | None:
    """Lines may end in a bare line feed, as Python's `email` writes them."""
    delimiter = re.compile(rf"(?:\A|\r?\n)--{re.escape(boundary)}(--)?[ \t]*(?:\r?\n|\Z)")
    preamble, *pieces = delimiter.split(text)
    closings, contents = pieces[::2], pieces[1::2]
    if not closings or not closings[-1] or any(closings[:-1]):
        return None
    parts = [_message(part, depth + 2) or part for part in contents[:-1]]
    return [*parts, *filter(None, (preamble.strip(), contents[-1].strip()))]


def _message(text: str, depth: int) -> dict[str, Any] | None:
    """Headers, a blank line and a body."""
    head, *rest = _BLANK_LINE.split(text, maxsplit=1)
    head, body = head.replace("\r\n", "\n"), "".join(rest)
    pairs, end = [], 0
    while header := _HEADER.match(head, end):
        pairs.append((header[1].lower(), mime.decode_words(" ".join(header[2].split()))))
        end = header.end()
    if depth >= MAX_DEPTH or head[end:].strip():
        return None
    headers = urls.group_fields(pair for pair in pairs if pair[0] != "content-length")
    if isinstance(part_id := headers.get("content-id"), str):
        headers["content-id"] = _BATCH_ID.sub("", part_id)
    label = str(headers.get("content-type", ""))
    part = Message(headers=tuple(pairs), body=body.encode(errors="replace"))
    if mime.is_transfer_coded(part):  # an encoder may break its lines anywhere
        try:
            content = _content(part, depth + 1)
        except RecursionError:
            return None
        return {
            "headers": headers,
            "body": content.rstrip() if isinstance(content, str) else content,
        }
    boundary = _BOUNDARY.search(label)
    if boundary and (parts := _parts(body, boundary[1] or boundary[2], depth)) is not None:
        return {"headers": headers | {"content-type": _BOUNDARY.sub("", label)}, "body": parts}
    if label.startswith(urls.FORM_MEDIA_TYPE):
        return {"headers": headers, "body": urls.parse_form(body)}
    is_prose = label.startswith(("text/plain", "text/html"))
    return {"headers": headers, "body": body if is_prose else fields_in(body, depth + 1)}
