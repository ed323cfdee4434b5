"""Time as cassettes and traces spell it."""

import time
from functools import lru_cache


def now() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_spelled(seconds)}.{milliseconds:03}Z"


@lru_cache(maxsize=1)
def _spelled(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


class Stopwatch:
    def __init__(self) -> None:
        self.started_at = now()
        self._start = time.monotonic()

    def elapsed_ms(self) -> float:
        return round((time.monotonic() - self._start) * 1000, 1)
