"""Time as cassettes and traces spell it."""

import time
from dataclasses import dataclass, field
from functools import lru_cache


def now() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_spelled(seconds)}.{milliseconds:03}Z"


@lru_cache(maxsize=1)
def _spelled(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


@dataclass(slots=True)
class Stopwatch:
    """When a call arrived, and how long it has taken."""

    started_at: str = field(default_factory=now)
    start_s: float = field(default_factory=time.monotonic)
    duration_ms: float | None = None
    """Given for a call that is over already, such as one from a cassette."""

    def elapsed_ms(self) -> float:
        running_ms = round((time.monotonic() - self.start_s) * 1000, 1)
        return running_ms if self.duration_ms is None else self.duration_ms
