"""The wrappings of a body, for the sanitizer, `scan` and matching alike.

Each opener takes off one, and gives the messages inside with a way to put others back. A caller
goes on with each of those, so wrappings may stand in any order:

    multipart/mixed -> a mail -> its attachment, in base64 -> a zip file -> people.csv

Content codings and `aws-chunked` belong to the journey, not the content: see `codings.unwrap`.
"""

import base64
import re

from tooltape.wire import archives, mime
from tooltape.wire.message import Message
from tooltape.wire.opened import Allowance, Opened

_OPENERS = (
    mime.open_transfer_coding,
    archives.open_gzip,
    archives.open_zip,
    mime.open_parts,
    mime.open_http,
    mime.open_mail,
)
_BASE64 = re.compile(r"[A-Za-z0-9+/_\r\n-]{16,}+={0,2}\r?\n?")


def open_body(message: Message, allowance: Allowance) -> Opened | None:
    """None if it has no wrapping that can be opened. Raises ExpansionError."""
    if message.body[:1] in b"{[" and not mime.is_transfer_coded(message):
        return None
    return next(filter(None, (opener(message, allowance) for opener in _OPENERS)), None)


def is_archive(body: bytes) -> bool:
    return body.startswith((archives.GZIP, archives.ZIP))


def from_base64(text: str) -> bytes | None:
    """In either alphabet, with or without padding and line breaks."""
    if not _BASE64.fullmatch(text):
        return None
    try:
        return base64.urlsafe_b64decode(text + "==")
    except ValueError:
        return None
