import math
from datetime import datetime

from tooltape.wire.message import Exchange

_ROUNDING_S = 0.002


class Overlap:
    """Finds the exchanges that overlapped in time, when shown them in order of arrival."""

    def __init__(self) -> None:
        self._busy_until = -math.inf

    def joins(self, exchange: Exchange) -> bool:
        """Whether it began before all the earlier ones had ended."""
        try:
            start = datetime.fromisoformat(exchange.started_at or "").timestamp()
        except ValueError:
            return False
        overlaps = start + _ROUNDING_S < self._busy_until
        self._busy_until = max(self._busy_until, start + exchange.duration_ms / 1000)
        return overlaps
