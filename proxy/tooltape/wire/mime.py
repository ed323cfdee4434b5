"""Mail, and HTTP messages inside bodies. What is not edited keeps its bytes."""

import base64
import binascii
import re
from collections.abc import Callable
from contextlib import suppress

from tooltape.wire import charsets, chunks, multipart
from tooltape.wire.message import Message, Request, header_bytes, header_text
from tooltape.wire.opened import Allowance, Opened

_START_LINE = re.compile(
    rb"(?:\r?\n)?(?:([A-Z]{3,7}) ([^\r\n]{1,8192}) HTTP/[12](?:\.[01])?"
    rb"|HTTP/[12](?:\.[01])? \d{3}[^\r\n]{0,64})(?:\r?\n|\Z)"
)
_HEADER = re.compile(
    rb"([A-Za-z][\w.-]{0,99}+):[ \t]*+([^\r\n]*+(?:\r?\n[ \t][^\r\n]*+)*+)(?:\r?\n|\Z)"
)
_END_OF_HEAD = re.compile(rb"\r?\n|\Z")
_FOLD = re.compile(rb"\r?\n(?=[ \t])")
_WORD = r"=\?([\w-]{1,40})(?:\*[\w-]{1,20})?\?([BbQq])\?([^?\s]*+)\?="
_ENCODED_WORD = re.compile(_WORD)
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*+{_WORD})*+")
_LAST_DELIMITER = re.compile(rb"\n--(.{1,70})--\Z")
_OF_THE_CONTENT = ("content-type", "content-encoding")
MAY_BE_MESSAGE = re.compile(r"--|[A-Z]{3,7} \S|HTTP/|[A-Za-z][\w.-]{0,99}+:")
"""A cheap test of how a text starts."""


def decode_words(value: str) -> str:
    """`=?utf-8?q?Ana_Reyes?=` as `Ana Reyes`. What cannot be read stays."""

    def decoded(run: re.Match[str]) -> str:
        words = _ENCODED_WORD.findall(run[0])
        with suppress(ValueError):
            # A character may be cut between two words.
            data = b"".join(
                base64.b64decode(text + "==") if how in "Bb" else binascii.a2b_qp(text, header=True)
                for _, how, text in words
            )
            if charset := charsets.named(words[0][0]):
                return charsets.decode(data, charset)
        return run[0]

    return _ENCODED_WORDS.sub(decoded, value) if "=?" in value else value


def has_encoded_words(value: str) -> bool:
    return "=?" in value and _ENCODED_WORD.search(value) is not None


def encode_words(value: str) -> str:
    """Fit for a header of a mail. Addresses and punctuation stay outside the encoded words."""

    def encoded(piece: re.Match[str]) -> str:
        core = piece[0].strip(" ")
        if core.isascii() and core.isprintable():
            return piece[0]
        word = base64.b64encode(core.encode(errors="replace")).decode()
        return piece[0].replace(core, f"=?utf-8?b?{word}?=", 1)

    return re.sub(r'[^"<>,]+', encoded, value)


def _read(data: bytes) -> tuple[Message, Callable[[Message], bytes]] | None:
    """Headers, a blank line and a body; and what writes an edit of them."""
    lines, position = [], 0
    while line := _HEADER.match(data, position):
        lines.append(line)
        position = line.end()
    if not (gap := _END_OF_HEAD.match(data, position)):
        return None
    headers = tuple((each[1].decode(), header_text(_FOLD.sub(b"", each[2]))) for each in lines)
    newline = b"\r\n" if b"\r" in data[: gap.end()] else b"\n"

    def write(new: Message) -> bytes:
        kept = dict(zip(headers, (line[0] for line in lines), strict=True))
        head = (kept.get(each) or header_bytes(": ".join(each)) + newline for each in new.headers)
        return b"".join([*head, gap[0], new.body])

    return Message(headers=headers, body=data[gap.end() :]), write


def open_http(message: Message, _: Allowance) -> Opened | None:
    start = _START_LINE.match(message.body)
    if not start or not (found := _read(message.body[start.end() :])):
        return None
    inner, write = found
    if start[1]:
        method, target = start[1].decode(), header_text(start[2])
        inner = Request(
            method=method, origin="", target=target, headers=inner.headers, body=inner.body
        )

    def close(parts: list[Message]) -> bytes:
        line, [new] = start[0], parts
        if isinstance(new, Request):
            line = line[: start.start(2)] + header_bytes(new.target) + line[start.end(2) :]
        return line + write(new)

    return Opened([inner], close)


def open_mail(message: Message, _: Allowance) -> Opened | None:
    if not _HEADER.match(message.body) or not (found := _read(message.body)):
        return None
    mail, write = found
    if message.media_type.startswith("message/") or is_mail({n.lower() for n, _ in mail.headers}):
        return Opened([mail], lambda parts: write(parts[0]))
    return None


def is_mail(headers: set[str]) -> bool:
    says_so = headers & {"mime-version", "content-type", "content-transfer-encoding"}
    return bool(says_so) or len(headers & {"from", "to", "subject"}) > 1


def open_parts(message: Message, _: Allowance) -> Opened | None:
    """Also as mail has them: with a preamble, folded headers, bare line feeds, or no end."""
    body = message.body
    if (whole := multipart.split_parts(message)) is not None:
        return Opened(whole, lambda parts: multipart.join_parts(message, parts))
    boundary = multipart.boundary_of(message)
    if not boundary and body.startswith(b"--"):
        last = _LAST_DELIMITER.search(body[-100:].rstrip())
        boundary = last[1] if last else b""
    if not boundary:
        return None
    delimiter = rb"((?:\A|\r?\n)--%b(?:--)?[ \t]*+(?:\r?\n|\Z))" % re.escape(boundary)
    pieces = re.split(delimiter, body)
    if len(pieces) == 1:
        return None
    read = [_read(piece) or (Message(body=piece), lambda m: m.body) for piece in pieces[::2]]

    def close(parts: list[Message]) -> bytes:
        written = zip(read, parts, [*pieces[1::2], b""], strict=True)
        return b"".join(write(part) + after for (_, write), part, after in written)

    return Opened([part for part, _ in read], close)


def is_transfer_coded(message: Message) -> bool:
    coding = message.header("content-transfer-encoding") or ""
    return coding.strip().lower() in ("base64", "quoted-printable")


def open_transfer_coding(message: Message, _: Allowance) -> Opened | None:
    label = message.header("content-transfer-encoding") or message.header("transfer-encoding")
    if not label:
        return None
    body, coding = message.body, label.strip().lower()
    newline = b"\r\n" if b"\r\n" in body else b"\n"
    encode: Callable[[bytes], bytes]
    if coding == "quoted-printable":
        plain, encode = binascii.a2b_qp(body), binascii.b2a_qp
    elif coding == "base64":
        try:
            bare = b"".join(body.split()).rstrip(b"=")
            plain = base64.b64decode(bare + b"=" * (-len(bare) % 4), validate=True)
        except ValueError:
            return None

        def encode(data: bytes) -> bytes:
            lines = base64.encodebytes(data).replace(b"\n", newline)
            return lines.rstrip() + body[len(body.rstrip()) :]

    elif coding == "chunked" and (found := chunks.joined(body)) and not found[1]:
        plain, encode = found[0], chunks.as_one_chunk
    else:
        return None
    headers = tuple(h for h in message.headers if h[0].lower() in _OF_THE_CONTENT)
    return Opened([Message(headers=headers, body=plain)], lambda parts: encode(parts[0].body))
