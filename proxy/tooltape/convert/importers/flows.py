"""mitmproxy's flow files, of every version that the installed mitmproxy can migrate."""

import io
import re
from collections.abc import Iterator
from typing import Any

from tooltape.convert.importers import entries
from tooltape.convert.importers.entries import Entry, Imported, SkipError
from tooltape.convert.importers.source import Source
from tooltape.wire import urls
from tooltape.wire.limits import NOT_HTTP
from tooltape.wire.message import Ending, Exchange, Response

_NETSTRING = re.compile(rb"\d{1,12}:\d{1,12}:")


def read(source: Source) -> Imported | None:
    if not _NETSTRING.match(source.data):
        return None
    return entries.collect(_states(source.data), _entry)


def _states(data: bytes) -> Iterator[Any]:
    """One at a time, since mitmproxy's own reader gives up at the first flow that it dislikes."""
    from mitmproxy.io import tnetstring

    file = io.BytesIO(data.rstrip())
    size = len(file.getvalue())
    while file.tell() < size:
        try:
            yield tnetstring.load(file)
        except (ValueError, TypeError, IndexError, RecursionError, MemoryError):
            yield None
            return


def _entry(state: Any) -> Entry:
    from mitmproxy import http
    from mitmproxy.io import compat

    if state is None:
        raise SkipError("the file is cut short or corrupt from there on")
    try:
        state = compat.migrate_flow(state)
    except ValueError:
        raise SkipError("the installed mitmproxy cannot read its flow format version") from None
    if state["type"] != "http" or state.get("websocket"):
        raise SkipError(NOT_HTTP)
    sent = http.Request.from_state(state["request"])
    answer = state["response"] and http.Response.from_state(state["response"])
    error = state["error"]

    # In transparent mode the host is an IP address, and only the Host header has the name.
    origin = urls.origin_of(sent.scheme or "https", sent.pretty_host, sent.port)
    request = entries.request_to(
        sent.method,
        origin + urls.escape_target(sent.data.path).removeprefix("*"),
        entries.headers_from(sent.headers.fields),
    ).with_body(sent.raw_content or b"")
    if sent.raw_content is None and (sent.method not in ("GET", "HEAD")):
        raise SkipError(entries.NO_REQUEST_BODY)
    response = None
    if answer:
        if answer.raw_content is None and not error:  # it was streamed
            raise SkipError(entries.NO_RESPONSE_BODY)
        headers = entries.headers_from(answer.headers.fields)
        response = Response(
            status=answer.status_code, headers=headers, body=answer.raw_content or b""
        )

    ending: Ending = "complete"
    ended = answer and answer.timestamp_end
    if error and not (ended and answer.raw_content is not None):
        ending, ended = entries.ending_of(error["msg"]), error["timestamp"]
    exchange = Exchange(
        request=request,
        response=response,
        ending=ending,
        started_at=entries.timestamp(sent.timestamp_start),
        duration_ms=entries.milliseconds(ended and (ended - sent.timestamp_start) * 1000),
    )
    return exchange, None
