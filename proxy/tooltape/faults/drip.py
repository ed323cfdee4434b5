from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import Field, PositiveFloat

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule


class Drip(Rule):
    """The body comes a little at a time, which a timeout for each read never catches."""

    fault: Literal["drip"]
    seconds: PositiveFloat = 5.0
    """How long the whole body takes."""
    pieces: Annotated[int, Field(ge=2, le=10_000)] = 20
    """In how many pieces it comes."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return replace(true, pieces=self.pieces, gaps_s=(self.seconds / self.pieces,) * self.pieces)
