from typing import Literal, Self

from msgspec.structs import replace
from pydantic import NonNegativeFloat, model_validator

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import Rule, Scene


class Latency(Rule):
    """The true answer, later."""

    fault: Literal["latency"]
    seconds: NonNegativeFloat | None = None
    """The added time; 1 if neither this nor `ms` is given."""
    ms: NonNegativeFloat | None = None
    """The same in milliseconds."""

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        if self.seconds is not None and self.ms is not None:
            raise ValueError("give either 'seconds' or 'ms'")
        return self

    def deliver(self, scene: Scene) -> Delivery:
        added = (
            self.ms / 1000 if self.ms is not None else 1.0 if self.seconds is None else self.seconds
        )
        return replace(scene.delivery, delay_s=scene.delivery.delay_s + added)
