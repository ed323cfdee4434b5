import math
from random import Random
from typing import Literal, Self

from msgspec.structs import replace
from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from tooltape.faults.delivery import LONGEST_SILENCE_S, Delivery
from tooltape.faults.rule import FaultContext, Rule

Time = NonNegativeFloat | tuple[NonNegativeFloat, NonNegativeFloat]
_Z_OF_P99 = 2.3263


class Latency(Rule):
    """The true answer, later: by one second unless a time is given."""

    fault: Literal["latency"]
    seconds: Time | None = None
    """A fixed time, or a range as `[least, most]`."""
    ms: Time | None = None
    """The same in milliseconds."""
    median: PositiveFloat | None = None
    """In seconds, of a log-normal distribution."""
    p99: PositiveFloat | None = None
    """Its 99th percentile; five times the median by default."""

    @model_validator(mode="after")
    def _one_time(self) -> Self:
        if sum(time is not None for time in (self.seconds, self.ms, self.median)) > 1:
            raise ValueError("give only one of 'seconds', 'ms' and 'median'")
        if self.p99 and not (self.median and self.median <= self.p99):
            raise ValueError("'p99' needs a 'median' that is no larger")
        return self

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return replace(true, delay_s=true.delay_s + self._draw(context.random))

    def _draw(self, random: Random) -> float:
        if self.median:
            sigma = math.log(self.p99 / self.median if self.p99 else 5) / _Z_OF_P99
            return min(random.lognormvariate(math.log(self.median), sigma), LONGEST_SILENCE_S)
        time, unit = (self.seconds, 1.0) if self.ms is None else (self.ms, 0.001)
        if time is None:
            return 1.0
        return unit * (random.uniform(*time) if isinstance(time, tuple) else time)
