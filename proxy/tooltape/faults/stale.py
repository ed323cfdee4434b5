from typing import Literal

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule


class Stale(Rule):
    """A read gets the answer from before the last related write, as from a lagging replica."""

    replaces_answer = True

    fault: Literal["stale"]

    def fires(self, context: FaultContext) -> bool:
        return (
            context.call.effect == "read"
            and context.others.before_last_write(context.call) is not None
        )

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return Delivery(response=context.others.before_last_write(context.call))
