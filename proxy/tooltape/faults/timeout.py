from typing import Literal

from pydantic import PositiveFloat

from tooltape.faults.delivery import LONGEST_SILENCE_S, Delivery
from tooltape.faults.rule import FaultContext, Rule


class Timeout(Rule):
    """Silence, until the client gives up."""

    replaces_answer = True

    fault: Literal["timeout"]
    seconds: PositiveFloat = LONGEST_SILENCE_S
    """When the connection is dropped, for clients that would wait for ever."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return Delivery(response=None, end="hang", hang_s=self.seconds)
