"""Bodies that are cut into chunks: `aws-chunked` uploads, and HTTP's own inside a batch.

5;chunk-signature=9f2c...      ->   x-amz-checksum-crc32: NhCmhg==
hello
0                                   hello
x-amz-checksum-crc32:NhCmhg==
"""

import re
from bisect import bisect
from typing import TypeVar

from tooltape.wire.message import Headers, Message, decode_headers

M = TypeVar("M", bound=Message)

AWS_CHUNKED = "aws-chunked"
_DECODED_LENGTH = "x-amz-decoded-content-length"
_OF_THE_FRAMING = {_DECODED_LENGTH, "content-encoding", "x-amz-trailer", "x-amz-trailer-signature"}
_SIZE = re.compile(rb"([0-9A-Fa-f]{1,16})(?:;[^\r\n]*+)?\r\n")
_BEFORE_SIZE = re.compile(rb"\r\n(?=%b)" % _SIZE.pattern)
_LAST_CHUNK = re.compile(rb"\r\n0(?:;[^\r\n]*+)?\r\n(?:x-amz-[^\r\n]*+\r?\n)*+\r\n\Z")


def joined(body: bytes) -> tuple[bytes, Headers] | None:
    """The content and the trailers. None unless the sizes lead to the last chunk."""
    pieces: list[bytes] = []
    position = 0
    while line := _SIZE.match(body, position):
        if not (size := int(line[1], 16)):
            fields = [each.partition(b":") for each in body[line.end() :].splitlines() if each]
            if not all(colon for _, colon, _ in fields):
                return None
            return b"".join(pieces), decode_headers((n, v.strip()) for n, _, v in fields)
        position = line.end() + size + 2
        if body[position - 2 : position] != b"\r\n":
            return None
        pieces.append(body[line.end() : position - 2])
    return None


def as_one_chunk(content: bytes) -> bytes:
    return (b"%x\r\n%b\r\n" % (len(content), content) if content else b"") + b"0\r\n\r\n"


def is_aws_chunked(message: Message) -> bool:
    """Not every SDK names the coding, but each gives the length."""
    return any(
        name.lower() == _DECODED_LENGTH or (name.lower() == "content-encoding" and AWS_CHUNKED in v)
        for name, v in message.headers
    )


def without_aws_chunks(message: M) -> M:
    """The same upload as a plain one, with its trailers as headers."""
    if not is_aws_chunked(message) or not (found := joined(message.body)):
        return message
    label = ",".join(v for name, v in message.headers if name.lower() == "content-encoding")
    others = [coding for coding in label.replace(",", " ").split() if coding != AWS_CHUNKED]
    plain = message.with_body(found[0]).with_headers((*message.headers, *found[1]))
    plain = plain.without_headers(_OF_THE_FRAMING)
    return plain.with_header("Content-Encoding", ", ".join(others)) if others else plain


def as_stored(message: M) -> M:
    """Also for chunks that were sanitized in their frames, so that their sizes no longer fit."""
    body = message.body
    start, end = _SIZE.match(body), _LAST_CHUNK.search(body, max(len(body) - 1024, 0))
    if start and end and not joined(body):
        total = message.header(_DECODED_LENGTH) or ""
        left = int(total) if total.isdecimal() and len(total) < 19 else 0
        message = message.with_body(as_one_chunk(_unframed(body[: end.start()], start, left)))
    return without_aws_chunks(message)


def _unframed(body: bytes, line: re.Match[bytes], left: int) -> bytes:
    """Each chunk ends at the line of a size that is nearest to where it once did."""
    starts, pieces = [each.end() for each in _BEFORE_SIZE.finditer(body)], []
    while (left := left - int(line[1], 16)) > 0:
        due = line.end() + int(line[1], 16) + 2
        at = bisect(starts, due)
        near = [start for start in starts[max(at - 1, 0) : at + 1] if start > line.end()]
        after = near and _SIZE.match(body, min((abs(start - due), start) for start in near)[1])
        if not after:
            break
        pieces.append(body[line.end() : after.start() - 2])
        line = after
    return b"".join([*pieces, body[line.end() :]])
