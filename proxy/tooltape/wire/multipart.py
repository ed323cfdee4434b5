"""Multipart bodies as lists of messages."""

import logging

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from tooltape.wire.message import Message

# The parser logs the bytes that it trips over, and those have not been sanitized.
logging.getLogger("python_multipart.multipart").disabled = True


def boundary_of(message: Message) -> bytes:
    if not message.media_type.startswith("multipart/"):
        return b""
    return parse_options_header((message.header("content-type") or "").encode())[1].get(
        b"boundary", b""
    )


def split_parts(message: Message) -> list[Message] | None:
    """The parts of a whole multipart body, or None for any other body."""
    if not boundary_of(message):
        return None
    parts: list[Message] = []
    headers: list[tuple[str, str]] = []
    name, value, body = bytearray(), bytearray(), bytearray()
    ended: list[bool] = []

    def end_header() -> None:
        headers.append((name.decode(errors="replace"), value.decode(errors="replace")))
        name.clear()
        value.clear()

    def end_part() -> None:
        parts.append(Message(headers=tuple(headers), body=bytes(body)))
        headers.clear()
        body.clear()

    try:
        MultipartParser(
            boundary_of(message),
            {
                "on_header_field": lambda data, start, end: name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: value.extend(data[start:end]),
                "on_header_end": end_header,
                "on_part_data": lambda data, start, end: body.extend(data[start:end]),
                "on_part_end": end_part,
                "on_end": lambda: ended.append(True),
            },
        ).write(message.body)
    except FormParserError:
        return None
    return parts if ended else None


def join_parts(message: Message, parts: list[Message]) -> bytes:
    """A body with these parts, under the boundary that `message` declares."""
    delimiter = b"--" + boundary_of(message)
    pieces = []
    for part in parts:
        head = "".join(f"{name}: {value}\r\n" for name, value in part.headers).encode()
        pieces.append(b"%b\r\n%b\r\n%b\r\n" % (delimiter, head, part.body))
    return b"".join(pieces) + delimiter + b"--\r\n"


def disposition(part: Message) -> tuple[str, str | None]:
    """A part's field name, and its file name if it is a file."""
    options = parse_options_header((part.header("content-disposition") or "").encode())[1]
    filename = options.get(b"filename")
    return (
        options.get(b"name", b"").decode(errors="replace"),
        None if filename is None else filename.decode(errors="replace"),
    )
