"""What all formats share: entries become exchanges, in order, or are counted as skipped."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from tooltape import jsonlines
from tooltape.cassette.format import VERSION, Header
from tooltape.convert.extension import FIELD, Extension, with_caller
from tooltape.errors import bad_file
from tooltape.wire import urls
from tooltape.wire.limits import NOT_HTTP, BodyTooLargeError
from tooltape.wire.message import Ending, Exchange, Headers, Request

T = TypeVar("T")
Entry = tuple[Exchange, Extension | None]

NO_RESPONSE_BODY = "the file lacks the body of its response"
NO_REQUEST_BODY = "the file lacks the body of its request"

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_FAILURES: dict[Ending, re.Pattern[str]] = {
    "unreachable": re.compile(
        r"refused|unreachable|resol(ved|ution)|unknown.?host|not known|getaddrinfo|certificate"
        r"|handshake|connect call failed|err_(cert|ssl|proxy|tunnel|internet|connection_timed)"
    ),
    "silence": re.compile(r"err_aborted|cancel|timed?.?out|client (dis|closed)"),
}


class SkipError(Exception):
    """An entry that cannot be replayed. The message is the reason, and quotes nothing."""


@dataclass
class Imported:
    """The exchanges of another tool's file, not yet sanitized."""

    exchanges: list[Exchange] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    header: Header | None = None
    """Of the cassette that they come from, if tooltape wrote the file."""


def collect(
    items: Iterable[T], convert: Callable[[T], Entry], header: Header | None = None
) -> Imported:
    imported, entries = Imported(header=header), []
    for item in items:
        try:
            exchange, extension = convert(item)
            entries.append((_checked(_restored(exchange, extension)), extension))
        except (SkipError, BodyTooLargeError) as reason:
            imported.skipped[str(reason)] += 1
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
            imported.skipped["its entry is malformed"] += 1
    imported.exchanges = _in_order(entries)
    return imported


def _restored(exchange: Exchange, extension: Extension | None) -> Exchange:
    if not extension:
        return exchange
    return replace(
        exchange,
        request=with_caller(exchange.request, extension),
        order=extension.order,
        ending=extension.ending,
        widened=extension.widened,
        started_at=timestamp(extension.started_at),
        duration_ms=milliseconds(extension.duration_ms),
        event_ms=tuple(map(milliseconds, extension.event_ms)),
    )


def _checked(exchange: Exchange) -> Exchange:
    if not exchange.response:
        if exchange.ending in ("complete", "late"):
            raise SkipError("it has no response")
    elif exchange.response.status == 101:
        raise SkipError(NOT_HTTP)
    elif not 200 <= exchange.response.status <= 999:
        raise SkipError("it has no final HTTP status")
    return exchange


def _in_order(entries: list[Entry]) -> list[Exchange]:
    places = [(extension.line, exchange) for exchange, extension in entries if extension]
    if len({exchange.order for _, exchange in places}) == len(entries):  # an export as it was
        return [exchange for _, exchange in sorted(places, key=lambda place: place[0])]
    is_dated = not places and all(exchange.started_at for exchange, _ in entries)
    ranked: list[tuple[Any, Exchange]] = []
    order = -1
    for exchange, extension in entries:
        order = extension.order if extension else order  # what was added follows its neighbour
        ranked.append((exchange.started_at if is_dated else order, exchange))
    ranked.sort(key=lambda rank: rank[0])
    return [replace(exchange, order=order) for order, (_, exchange) in enumerate(ranked)]


def header_in(path: Path, document: dict[str, Any]) -> Header | None:
    if FIELD not in document:
        return None
    try:
        header = msgspec.convert(document[FIELD], Header)
    except msgspec.ValidationError:
        raise bad_file(path, f"its {FIELD} field is corrupt; export it again") from None
    jsonlines.check_version(path, document[FIELD], VERSION)
    return header


def request_to(method: str, url: str, headers: Headers) -> Request:
    if method.upper() == "CONNECT":
        raise SkipError("it is a tunnel, not a call")
    if not url.lower().startswith(("http://", "https://")):
        raise SkipError("its URL is not HTTP or HTTPS")
    if not _TOKEN.fullmatch(method):
        raise ValueError
    origin, target = urls.split_url(url)
    target = urls.escape_target(target.encode()).replace(" ", "%20")
    return Request(method=method.upper(), origin=origin, target=target, headers=headers)


def headers_from(fields: Iterable[tuple[Any, Any]]) -> Headers:
    """A value may be a list, or several joined by newlines. Pseudo-headers are left out."""
    return tuple(
        (_text(name), line)
        for name, values in fields
        if _TOKEN.fullmatch(_text(name))
        for value in (values if isinstance(values, list) else [values])
        if value is not None
        for line in re.split(r"\r?\n", re.sub(r"\r?\n[ \t]+", " ", _text(value)).rstrip("\r\n"))
    )


def _text(value: Any) -> str:
    if not isinstance(value, bytes | str | int | float):
        raise TypeError
    raw = value if isinstance(value, bytes) else str(value).encode(errors="replace")
    return raw.decode(errors="replace")


def ending_of(error: str) -> Ending:
    """An unknown failure is a reset, since the API may have seen the request."""
    return next((end for end, words in _FAILURES.items() if words.search(error.lower())), "reset")


def timestamp(value: Any) -> str | None:
    """From seconds since 1970, ISO 8601 or an HTTP date. A time with no zone is in UTC."""
    try:
        if isinstance(value, int | float):
            time = datetime.fromtimestamp(value, UTC)
        elif value[:4].isdigit():
            time = datetime.fromisoformat(value)
        else:
            time = parsedate_to_datetime(value)
        time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds(value: Any) -> float:
    is_known = isinstance(value, int | float) and 0 < value < math.inf
    return round(float(value), 3) if is_known else 0.0
