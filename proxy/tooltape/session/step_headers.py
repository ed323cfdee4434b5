"""The headers that a step keeps: those that can tell one call or answer from another."""

from msgspec import UNSET, UnsetType

from tooltape.wire.message import Headers

_NOISE = frozenset(
    {"host", "connection", "keep-alive", "proxy-connection", "transfer-encoding", "te", "expect"}
    | {"accept-encoding", "content-encoding", "content-length", "date", "server", "user-agent"}
    | {"traceparent", "tracestate"}
)
_USUAL = frozenset({("accept", "*/*"), ("content-type", "application/json")})


def telling(headers: Headers) -> dict[str, str] | UnsetType:
    """By name in lower case. The values of a repeated header are joined by commas."""
    kept: dict[str, str] = {}
    for spelled, value in headers:
        name = spelled.lower()
        if name not in _NOISE and (name, value) not in _USUAL:
            kept[name] = f"{kept[name]}, {value}" if name in kept else value
    return kept or UNSET
