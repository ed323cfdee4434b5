"""The reasons for which content goes uninspected, and how a body shows them."""

import re

from tooltape.wire import chunks
from tooltape.wire.message import Message, Request

BINARY, BASE64, CODING, CHARSET = "binary", "base64", "coding", "charset"
NESTING, EXPANSION, RANGE, UPLOAD_PART = "nesting", "expansion", "range", "upload part"

WORDING = {
    BINARY: ("binary body", "binary bodies"),
    BASE64: ("binary value in base64", "binary values in base64"),
    CODING: ("body in an unknown coding", "bodies in an unknown coding"),
    CHARSET: ("text in an unknown charset", "texts in an unknown charset"),
    NESTING: ("value nested past the limit", "values nested past the limit"),
    EXPANSION: ("archive past the limit", "archives past the limit"),
    RANGE: ("range without its whole", "ranges without their whole"),
    UPLOAD_PART: ("part of an upload", "parts of an upload"),
}
"""Of one, and of several."""

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY = re.compile(r"[\udc80-\udcff]")
_UPLOAD_PART = re.compile(r"(?:^|&)(?:partNumber=\d|comp=block(?:&|$))")
_READABLE_CODINGS = frozenset({"", "identity", "7bit", "8bit", "binary"})


def is_upload_part(request: Request) -> bool:
    """Of S3's multipart uploads and Azure's blocks, which are cut anywhere."""
    return request.method == "PUT" and bool(request.body and _UPLOAD_PART.search(request.query))


def doubt_about(message: Message, text: str | None) -> str | None:
    """Why a body that has no wrapping left cannot be read in full, if that is so."""
    transfer = (message.header("content-transfer-encoding") or "").strip().lower()
    if transfer not in _READABLE_CODINGS or chunks.is_aws_chunked(message):
        return CODING
    is_garbled = text is None or (not text.isascii() and _STRAY.search(text) is not None)
    if is_garbled and message.header("content-encoding"):
        return CODING
    if text is None:
        return CHARSET if "charset=" in (message.header("content-type") or "").lower() else BINARY
    if "\0" in text or text.startswith("%PDF-") or (text[:1] not in "{[" and _CONTROL.search(text)):
        return BINARY
    return CHARSET if is_garbled else None
