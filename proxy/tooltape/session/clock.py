"""Time as cassettes and traces spell it."""

import time
from functools import lru_cache

from msgspec import Struct, field


def now() -> str:
    return _spelled(time.time_ns() // 1_000_000)


@lru_cache(maxsize=1)
def _spelled(unix_ms: int) -> str:
    seconds, milliseconds = divmod(unix_ms, 1000)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}Z", time.gmtime(seconds))


class Stopwatch(Struct, gc=False):
    """When a call arrived, and how long it has taken."""

    started_at: str = field(default_factory=now)
    start_s: float = field(default_factory=time.monotonic)
    duration_ms: float | None = None
    """Given for a call that is over already, such as one from a cassette."""

    def elapsed_ms(self) -> float:
        running_ms = round((time.monotonic() - self.start_s) * 10_000) / 10
        return running_ms if self.duration_ms is None else self.duration_ms
