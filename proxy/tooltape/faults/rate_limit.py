import math
from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule
from tooltape.faults.status import error_response


class RateLimit(Rule):
    """A quota that the selected calls share: past it, 429 until the window ends."""

    replaces_answer = True

    fault: Literal["rate_limit"]
    limit: NonNegativeInt = 3
    """How many calls get through in each window."""
    seconds: PositiveFloat = 1.0
    """The window's length. It opens with the first call after the last one closed."""

    def fires(self, context: FaultContext) -> bool:
        window = context.memory
        if context.now_s >= window.get("ends", -math.inf):
            window.update(ends=context.now_s + self.seconds, used=0)
        window["used"] += 1
        return window["used"] > self.limit

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        wait = max(1, math.ceil(context.memory["ends"] - context.now_s - 1e-6))
        return Delivery(response=error_response(context, 429).with_header("Retry-After", str(wait)))
