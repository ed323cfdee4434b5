"""Looks inside what the sanitizer opens, since it puts stand-ins there too."""

import re
from typing import Any

from tooltape.sanitize.formats.encoded import DATA_URL, decode_text
from tooltape.sanitize.kinds import jwt
from tooltape.wire import embedded, jsontext, wrappings
from tooltape.wire.content import content_of
from tooltape.wire.message import Message

_BASE64 = re.compile(rb"[\w+/-]{16,}+(?:(?<=[\w+/-]{16})\n[\w+/-]++)*+")
_MOST_LAYERS = 6


def opened(text: str) -> Any:
    """What a value holds if it is a token, a mail, an archive or base64. Or else the value."""
    if len(text) < 16:
        return text
    text = found[2] if (found := DATA_URL.fullmatch(text)) else text
    for read in (jwt.claims_of, embedded.packed_in, embedded.mail_in):
        if isinstance(inner := read(text), dict):
            return inner
    return (wrappings.from_base64(text) and decode_text(text)) or text


def unpacked(raw: bytes) -> bytes:
    """A file, followed by all that its base64 holds. It is only fit for a first, rough look."""
    layers = [raw]
    while layers[-1] and len(layers) <= _MOST_LAYERS:
        text = layers[-1].replace(b"\\r", b"").replace(b"\r", b"").replace(b"\\n", b"\n")
        runs = (run.decode() for run in _BASE64.findall(text) if not run.islower())
        inner = [_unzipped(data) for data in map(wrappings.from_base64, runs) if data]
        if b"=\n" in text:  # quoted-printable breaks its lines within words
            layers[-1] += text.replace(b"=\n", b"")
        layers.append(b" ".join(inner))
    return b" ".join(layers)


def _unzipped(data: bytes) -> bytes:
    if not wrappings.is_archive(data):
        return data
    try:
        return jsontext.dump(content_of(Message(body=data))).encode(errors="replace")
    except (ValueError, RecursionError):
        return data
