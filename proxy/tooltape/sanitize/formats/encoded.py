"""Base64, as mail and file APIs send it, and `data:` URLs."""

import base64
import re

from tooltape.sanitize import unread
from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.wire import wrappings
from tooltape.wire.message import Message

DATA_URL = re.compile(r"data:([\w/+.=;-]{0,200}?);base64,([A-Za-z0-9+/_-]*+={0,2})")
_PREFIX = re.compile(r"data:([\w/+.=;-]{0,200}?);base64,")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f]")
_FILE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF|RIFF|OggS|ID3[\2-\4]|II\*\0|\xd0\xcf\x11\xe0")
_WORDS = re.compile(rb"(?=[ -~]{20})[ -~]{0,19}[ @,;]")
"""Text in another charset. Random bytes all but never hold so many printable ones in a row."""
# Ids, hashes and tokens are spelled in the same letters, and are no content.
_LONGEST_TOKEN = 256
_OPAQUE_FIELD = re.compile(r"(^|_)(id|cursor|token|signature|key|next|after|before|n|x5c)$")


def _as_text(data: bytes) -> str | None:
    try:
        text = data.decode()
    except ValueError:
        return None
    return None if _CONTROL.search(text) or text.startswith("%PDF-") else text


def decode_text(encoded: str) -> str | None:
    """None unless it is base64, in either alphabet, of readable text."""
    try:
        return _as_text(base64.urlsafe_b64decode(encoded + "=="))
    except ValueError:
        return None


def _is_content(place: Place, encoded: str, data: bytes) -> bool:
    if _FILE.match(data) or wrappings.is_archive(data):
        return True
    if _OPAQUE_FIELD.search(place.field):
        return False
    if len(encoded) <= _LONGEST_TOKEN:
        return _WORDS.search(data.replace(b"\0", b"")) is not None
    if "\n" in encoded[:40]:  # a list of words
        return False
    # Base64 has both cases, and never the signs of both alphabets, as a long path may.
    is_mixed = "/" in encoded and ("-" in encoded or "_" in encoded)
    return not is_mixed and encoded not in (encoded.lower(), encoded.upper())


def edit_base64(editor: Editor, place: Place, value: str) -> str | None:
    """None if the value is no base64 of content."""
    prefix = _PREFIX.match(value)
    encoded = value[prefix.end() :] if prefix else value
    if not (data := wrappings.from_base64(encoded)):
        return None
    label = prefix[1] if prefix else ""
    if (text := _as_text(data)) is not None and "csv" not in label and "charset" not in label:
        edited = editor.value(NOWHERE, text).encode(errors="replace")
    elif prefix or _is_content(place, encoded, data):
        inner = Message(headers=(("content-type", label),) if label else (), body=data)
        edited = editor.body(inner, NOWHERE, unread.BASE64).body
    else:
        return None
    if edited == data:
        return value
    is_for_urls = "-" in encoded or "_" in encoded or (place.name == "raw" and b"\n" in data)
    alphabet = b"-_" if is_for_urls and "+" not in encoded and "/" not in encoded else None
    return (prefix[0] if prefix else "") + base64.b64encode(edited, alphabet).decode()


def edit_text_with_data_urls(editor: Editor, place: Place, text: str) -> str:
    return DATA_URL.sub(lambda url: edit_base64(editor, place, url[0]) or url[0], text)
