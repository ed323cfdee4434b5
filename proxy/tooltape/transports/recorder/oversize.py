"""Bodies and heads that outgrow a limit in mitmproxy's buffers. This leans on its private names."""

from collections.abc import Generator
from typing import Any

from mitmproxy import http
from mitmproxy.net.http.http1 import assemble_response
from mitmproxy.proxy import commands
from mitmproxy.proxy.layers.http import HttpStream
from mitmproxy.proxy.layers.http._events import RequestData
from mitmproxy.proxy.layers.http._http1 import Http1Connection, Http1Server

from tooltape.tools.call import refusal
from tooltape.transports.recorder.capture import as_mitm
from tooltape.wire.limits import MAX_BODY_BYTES

_MAX_HEAD_BYTES = 2**20
HEAD_PAST_BOUND = "its headers were over 1 MiB, so it was refused"
_handle_event = Http1Connection._handle_event


def allow_streaming(flow: http.HTTPFlow) -> None:
    """Let a request go out unread if its body outgrows the limit. Otherwise that is thrown away."""
    flow.metadata["may_stream"] = True


def is_oversized(flow: http.HTTPFlow) -> bool:
    return "oversized" in flow.metadata


def _check_body_size(stream: Any, request: bool) -> Generator[Any, Any, bool]:
    buffer = stream.request_body_buf if request else stream.response_body_buf
    if len(buffer) <= MAX_BODY_BYTES:
        return False
    flow = stream.flow
    flow.metadata["oversized"] = True
    # An answer is buffered only once its client has left, so nobody misses that one.
    held = bytes(buffer) if request and "may_stream" in flow.metadata else b""
    buffer.clear()
    if held:
        flow.request.stream = True
        yield from stream.start_request_stream()
        yield from stream.handle_event(RequestData(stream.stream_id, held))
    return False


def _handle_within_bound(layer: Any, event: Any) -> Generator[Any, Any, None]:
    """What stays in the buffer is a head, or a chunk's, that has not ended yet."""
    yield from _handle_event(layer, event)
    if len(layer.buf) > _MAX_HEAD_BYTES and layer.state != layer.wait:
        layer.buf.maybe_extract_at_most(len(layer.buf))
        if isinstance(layer, Http1Server) and not layer.request:
            layer.conn.error, layer.state = HEAD_PAST_BOUND, layer.done
            answer = refusal(431, "tooltape_refused", HEAD_PAST_BOUND)
            answer = answer.with_header("Connection", "close")
            yield commands.SendData(layer.conn, assemble_response(as_mitm(answer)))
        yield commands.CloseConnection(layer.conn)


def bound_buffers() -> None:
    """mitmproxy's own `stream_large_bodies` would send a write before any hook could refuse it."""
    HttpStream.check_body_size = _check_body_size  # type: ignore[method-assign,assignment]
    Http1Connection._handle_event = _handle_within_bound  # type: ignore[method-assign,assignment]
