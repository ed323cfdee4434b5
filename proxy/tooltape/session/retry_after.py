"""How long an answer asks its client to wait."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from tooltape.wire.message import Response

WAIT_HEADERS = frozenset({"retry-after-ms", "retry-after"})
TOLERANCE_S = 0.05
"""A retry that comes this much too soon has still waited."""
_NUMBER = re.compile(r"[0-9]{1,15}(\.[0-9]*)?|\.[0-9]+")


def seconds_asked(response: Response, started_at: str | None) -> float | None:
    """By `retry-after-ms`, which is the finer, or else by `Retry-After`.

    A date counts from the answer's own `Date`, or else from `started_at`, the call's start.
    """
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if _NUMBER.fullmatch(text := (response.header(name) or "").strip()):
            return float(text) / per_second
    if (until := _http_date(response.header("retry-after"))) is None:
        return None
    with suppress(ValueError, TypeError):  # the start is unknown, or has no zone
        now = _http_date(response.header("date")) or datetime.fromisoformat(started_at or "")
        return max(0.0, (until - now).total_seconds())
    return None


def seconds_waited(started_at: str, duration_ms: float, retried_at: str) -> float:
    """From the end of a call to the start of its retry."""
    apart = datetime.fromisoformat(retried_at) - datetime.fromisoformat(started_at)
    return apart.total_seconds() - duration_ms / 1000


def _http_date(text: str | None) -> datetime | None:
    if not text:
        return None
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None
