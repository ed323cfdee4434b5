from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import Field, PositiveFloat

from tooltape.faults.delivery import LONGEST_SILENCE_S, Delivery
from tooltape.faults.rule import FaultContext, Rule


class Stall(Rule):
    """The answer starts, and then nothing more comes."""

    fault: Literal["stall"]
    at: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """The share of the body that arrives; a stream stops between two events."""
    seconds: PositiveFloat = LONGEST_SILENCE_S
    """When the connection is dropped, for clients that would wait for ever."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return replace(true, share=self.at, end="hang", hang_s=self.seconds)
