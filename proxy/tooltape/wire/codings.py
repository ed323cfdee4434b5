"""Turns a message as it travelled into the message that it carries."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

import brotli
import zstandard

from tooltape.wire import checksums, chunks, jsontext, ranges
from tooltape.wire.limits import MAX_BODY_BYTES, MAX_DEPTH, BodyTooLargeError, TooDeepError
from tooltape.wire.message import Message, Response

HOP_HEADERS = frozenset(
    {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer"}
    | {"transfer-encoding", "upgrade", "expect"}
)
# Sanitizing changes bytes. A stale checksum would fail in the client and betray the original.
BODY_MEASURES = checksums.HEADERS | {"content-length", "x-amz-content-sha256"}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_SIP_BYTES = 4096  # inflates to 4 MiB at most
_NEXT_MEMBER = re.compile(rb"\0*+(?=\x1f\x8b)")


def _inflate(data: bytes, window: int) -> Iterator[bytes]:
    member, position = zlib.decompressobj(window), 0
    while sip := data[position : position + _SIP_BYTES]:
        yield member.decompress(sip)
        position += len(sip) - len(member.unused_data)
        if member.eof:
            if not (padding := _NEXT_MEMBER.match(data, position)):
                return  # clients ignore what is no further gzip member
            member, position = zlib.decompressobj(window), padding.end()


def _gzip(data: bytes) -> Iterator[bytes]:
    return _inflate(data, 16 + zlib.MAX_WBITS)


def _deflate(data: bytes) -> Iterator[bytes]:
    has_zlib_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _inflate(data, zlib.MAX_WBITS if has_zlib_header else -zlib.MAX_WBITS)


def _brotli(data: bytes) -> Iterator[bytes]:
    # Brotli 1.1 has no output limit, so it is fed in sips that cannot swell far.
    decompressor = brotli.Decompressor()
    for start in range(0, len(data), 16):
        yield decompressor.process(data[start : start + 16])


def _zstd(data: bytes) -> Iterator[bytes]:
    reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True)
    return iter(lambda: reader.read(2**20), b"")


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
_ENCODERS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": lambda data: gzip.compress(data, 1, mtime=0),
    "x-gzip": lambda data: gzip.compress(data, 1, mtime=0),
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstandard.compress,
}


def _is_plain_text(data: bytes) -> bool:
    """Raw deflate and Brotli have no signature, and would turn such text into nonsense."""
    is_empty_brotli = len(data) == 1
    if is_empty_brotli or _CONTROL.search(data):
        return False
    return Message(body=data).text("strict") is not None


def _undo(coding: str, data: bytes) -> bytes | None:
    """None when the data is not in that coding. A stream that was cut off gives what it has."""
    if coding not in _DECODERS or _is_plain_text(data):
        return None
    plain = bytearray()
    try:
        for piece in _DECODERS[coding](data):
            plain += piece
            if len(plain) > MAX_BODY_BYTES:
                raise BodyTooLargeError
    except (zlib.error, brotli.error, zstandard.ZstdError):
        return None
    return bytes(plain)


M = TypeVar("M", bound=Message)


def unwrap(message: M) -> M:
    """Undo content codings, and drop the headers that describe only this hop or these bytes."""
    if not message.body:  # the length in an answer to HEAD is news about the resource
        return message.without_headers(HOP_HEADERS)
    if len(message.body) > MAX_BODY_BYTES:
        raise BodyTooLargeError
    if isinstance(message, Response):
        message = cast(M, checksums.noted(message))
    message = chunks.without_aws_chunks(message).without_headers(HOP_HEADERS | BODY_MEASURES)
    if ranges.span_of(message):  # its offsets count the coded bytes
        return message
    message = _decoded(message)
    return message.with_body(jsontext.without_lone_surrogates(message.body))


def edited(message: M, edit: Callable[[bytes], bytes]) -> M:
    """A travelling message after an edit of what it carries. Untouched if that changes nothing."""
    coding = (message.header("content-encoding") or "").strip().lower()
    try:
        unpacked = _undo(coding, message.body) if message.body else None
    except BodyTooLargeError:
        return message
    plain = message.body if unpacked is None else unpacked
    if (body := edit(plain)) == plain:
        return message
    body = body if unpacked is None else _ENCODERS[coding](body)
    new = message.without_headers(BODY_MEASURES).with_body(body)
    has_length = message.header("content-length") is not None
    return new.with_header("Content-Length", str(len(body))) if has_length else new


def _decoded(message: M) -> M:
    label = ",".join(value for name, value in message.headers if name.lower() == "content-encoding")
    if not label:
        return message
    body, codings = message.body, label.lower().replace(",", " ").split()
    if len(codings) > MAX_DEPTH:
        raise TooDeepError
    for coding in reversed(codings):
        if body and (plain := _undo(coding, body)) is not None:
            body = plain
    if body == message.body and (message.text("strict") is None or chunks.AWS_CHUNKED in codings):
        return message  # a coding that only the client understands keeps its label
    return message.with_body(body).without_headers({"content-encoding"})
