"""Bodies that outgrow the limit while mitmproxy buffers them. This leans on its private names."""

from collections.abc import Generator
from typing import Any

from mitmproxy import http
from mitmproxy.proxy.layers.http import HttpStream
from mitmproxy.proxy.layers.http._events import RequestData

from tooltape.wire.limits import MAX_BODY_BYTES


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


def bound_buffers() -> None:
    """mitmproxy's own `stream_large_bodies` would send a write before any hook could refuse it."""
    HttpStream.check_body_size = _check_body_size  # type: ignore[method-assign,assignment]
