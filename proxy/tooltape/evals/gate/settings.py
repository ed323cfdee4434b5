from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat

from tooltape.config_files import Settings

Action = Literal["warn", "block", "ignore"]


class GateSettings(Settings):
    """The `gate` part of tooltape.yaml: what blocks an eval."""

    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    """The lowest success rate that passes."""
    alpha: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    """How often, at most, the paired test may block an unchanged agent."""
    detect_drop: Annotated[float, Field(gt=0, le=1)] = 0.2
    """A sample that would often miss a fall of this size is called too small."""
    cost: Action = "warn"
    """When the cost of a trial rises by more than `max_increase`."""
    steps: Action = "warn"
    """When the tool calls of a trial do."""
    max_increase: NonNegativeFloat = 0.2
    """As a share of the baseline's mean."""

    def with_threshold(self, threshold: float | None) -> "GateSettings":
        return self if threshold is None else self.model_copy(update={"threshold": threshold})
