"""AWS's binary event stream: frames of typed headers and a payload, each with two checksums."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zlib import crc32

MEDIA_TYPE = "application/vnd.amazon.eventstream"
STRING = 7

_PRELUDE = struct.Struct(">III")  # total length, length of the headers, checksum of those two
_CHECKSUM_SIZE = 4
# By header type. The other two, bytes and string, come after their length.
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}


class FrameHeader(NamedTuple):
    name: bytes
    type: int
    value: bytes


class Frame(NamedTuple):
    headers: tuple[FrameHeader, ...]
    payload: bytes

    @property
    def kind(self) -> str:
        """The event's type, or `error` for a failure that is reported within the stream."""
        kinds = (h.value.decode(errors="replace") for h in self.headers if h.name == b":event-type")
        return next(kinds, "error")


def split_frames(stream: bytes) -> list[Frame]:
    """The frames before the first that is cut short or damaged, which is as far as clients read."""
    frames, start = [], 0
    while start + _PRELUDE.size <= len(stream):
        length, headers_length, checksum = _PRELUDE.unpack_from(stream, start)
        raw, headers_end = stream[start : start + length], _PRELUDE.size + headers_length
        is_whole = len(raw) == length >= headers_end + _CHECKSUM_SIZE
        if not is_whole or crc32(raw[:8]) != checksum or raw != _sealed(raw[:-_CHECKSUM_SIZE]):
            break
        try:
            headers = tuple(_read_headers(raw[_PRELUDE.size : headers_end]))
        except IndexError:
            break
        frames.append(Frame(headers, raw[headers_end:-_CHECKSUM_SIZE]))
        start += length
    return frames


def join_frames(frames: Iterable[Frame]) -> bytes:
    return b"".join(map(_write_frame, frames))


def _read_headers(raw: bytes) -> Iterator[FrameHeader]:
    position = 0
    while position < len(raw):
        name_end = position + 1 + raw[position]
        kind, start = raw[name_end], name_end + 1
        if (size := _FIXED_SIZES.get(kind)) is None:
            size, start = int.from_bytes(raw[start : start + 2]), start + 2
        if start + size > len(raw):
            raise IndexError("a header's value is cut short")
        yield FrameHeader(raw[position + 1 : name_end], kind, raw[start : start + size])
        position = start + size


def _write_frame(frame: Frame) -> bytes:
    headers = bytearray()
    for name, kind, value in frame.headers:
        size = b"" if kind in _FIXED_SIZES else len(value).to_bytes(2)
        headers += bytes([len(name), *name, kind]) + size + value
    length = _PRELUDE.size + len(headers) + len(frame.payload) + _CHECKSUM_SIZE
    return _sealed(_sealed(struct.pack(">II", length, len(headers))) + headers + frame.payload)


def _sealed(data: bytes) -> bytes:
    return data + crc32(data).to_bytes(_CHECKSUM_SIZE)
