"""Gzip and zip files. A member is a message, with its name and comment as headers."""

import gzip
import io
import zlib

from tooltape.wire.limits import MAX_MEMBERS
from tooltape.wire.message import Headers, Message
from tooltape.wire.opened import Allowance, ExpansionError, Opened

GZIP, ZIP = b"\x1f\x8b\x08", b"PK\x03\x04"
NAME, _COMMENT = "member", "comment"
_MEDIA_TYPES = {"csv": "text/csv", "tsv": "text/tab-separated-values", "eml": "message/rfc822"}
_END_RECORD, _REST_OF_END_RECORD = b"PK\x05\x06", 18
_HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 4, 8, 16


def _member(name: str, comment: str, body: bytes, media_type: str | None = None) -> Message:
    media_type = media_type or _MEDIA_TYPES.get(name.rpartition(".")[2].lower())
    fields = ((NAME, name), (_COMMENT, comment), ("content-type", media_type))
    headers: Headers = tuple((key, value) for key, value in fields if value)
    return Message(headers=headers, body=body)


def _gzip_labels(body: bytes) -> list[str]:
    """The file's name, and its comment with its extra field."""
    flags, labels = body[3], []
    position = 12 + int.from_bytes(body[10:12], "little") if flags & _HAS_EXTRA else 10
    extra = body[12:position].decode(errors="replace")
    for flag in (_HAS_NAME, _HAS_COMMENT):
        end = body.index(b"\0", position) if flags & flag else position - 1
        labels.append(body[position:end].decode(errors="replace"))
        position = end + 1
    return [labels[0], f"{extra} {labels[1]}".strip()]


def open_gzip(message: Message, allowance: Allowance) -> Opened | None:
    if not message.body.startswith(GZIP):
        return None
    plain, file = bytearray(), gzip.GzipFile(fileobj=io.BytesIO(message.body))
    try:
        while piece := file.read(2**16):
            allowance.spend(len(piece))
            plain += piece
    except (OSError, EOFError, zlib.error):
        return None
    name, comment = _gzip_labels(message.body)
    is_coding = message.header("content-encoding") or message.media_type.startswith("text/")
    label = message.header("content-type") if is_coding else None
    member = _member(name, comment, bytes(plain), label)
    return Opened([member], lambda parts: gzip.compress(parts[0].body, 6, mtime=0))


def open_zip(message: Message, allowance: Allowance) -> Opened | None:
    if not message.body.startswith(ZIP):
        return None
    import zipfile  # slow to load

    try:
        archive = zipfile.ZipFile(io.BytesIO(message.body))
        entries, members = archive.infolist(), list[Message]()
        if len(entries) > MAX_MEMBERS:
            raise ExpansionError
        # The archive's comment, with whatever was appended to the file.
        tail = message.body.rpartition(_END_RECORD)[2][_REST_OF_END_RECORD:]
        for entry in entries:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                return None  # the others are unpacked with no bound
            allowance.spend(max(entry.file_size, entry.compress_size))
            with archive.open(entry) as file:
                body = file.read(entry.file_size + 1)
            comment = entry.comment + (b"" if members else tail)
            members.append(_member(entry.filename, comment.decode(errors="replace"), body))
    except ExpansionError:
        raise
    except (zipfile.BadZipFile, RuntimeError, ValueError, OSError, EOFError, zlib.error):
        return None  # damaged or encrypted

    def close(parts: list[Message]) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as new:
            for old, part in zip(entries, parts, strict=True):
                entry = zipfile.ZipInfo(part.header(NAME) or "_", old.date_time)
                entry.external_attr = old.external_attr
                new.writestr(entry, part.body, old.compress_type)
        return packed.getvalue()

    return Opened(members, close) if members else None
