from typing import Literal

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule


class Reset(Rule):
    """The connection is reset before any answer."""

    replaces_answer = True

    fault: Literal["reset"]

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return Delivery(response=None, end="reset")
