from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import Field

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule


class Truncate(Rule):
    """The connection is lost in the middle of the body."""

    fault: Literal["truncate"]
    at: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """The share of the body that arrives."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return replace(true, share=self.at, end="reset")
