"""How much of a message tooltape takes on. docs/reference/limits.md states these numbers."""

from tooltape.wire.message import Request

NOT_HTTP = "it is a WebSocket or another protocol than HTTP"
"""Why such traffic is neither recorded nor imported."""
MAX_BODY_BYTES = 64 * 2**20
"""The largest body that is stored or matched, before and after decompression."""
MAX_DEPTH = 100
"""Levels of objects, lists and parts, counted through the formats that stand inside each other."""
MAX_EXPANSION = 500
"""How many times its own size a body may unpack to, with all the archives inside it."""
MAX_MEMBERS = 10_000
"""Of a zip file."""
MAX_OPEN_FILES = 1024
"""How many files a run keeps in memory to join their ranges, within MAX_BODY_BYTES in all."""
MAX_HEADER_BYTES = 256 * 2**10
"""Of a request's URL, and of each of its headers."""
MAX_HEADERS = 1024

HEAD_TOO_LARGE = (
    f"a request is over the limit of {MAX_HEADERS:,} headers, "
    f"or of {MAX_HEADER_BYTES // 2**10} KiB for one header or its URL"
)
ONLY_HTTP2 = "the client speaks only HTTP/2, as gRPC does, and replay serves only HTTP/1.1"


class BodyTooLargeError(ValueError):
    def __str__(self) -> str:
        return f"a body is over the limit of {MAX_BODY_BYTES // 2**20} MiB"


class TooDeepError(BodyTooLargeError, RecursionError):
    def __str__(self) -> str:
        return f"a body is nested over the limit of {MAX_DEPTH} levels"


def has_oversized_head(request: Request) -> bool:
    return (
        len(request.headers) > MAX_HEADERS
        or len(request.target) > MAX_HEADER_BYTES
        or any(len(name) + len(value) > MAX_HEADER_BYTES for name, value in request.headers)
    )
