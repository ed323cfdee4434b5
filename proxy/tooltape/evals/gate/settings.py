from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from tooltape.config_files import Settings

Action = Literal["warn", "block", "ignore"]


class GateSettings(Settings):
    """The `gate` part of tooltape.yaml: what blocks an eval."""

    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    """The lowest success rate that passes."""
    alpha: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    """How often, at most, luck in passing may block an unchanged agent."""
    detect_drop: Annotated[float, Field(gt=0, le=1)] = 0.2
    """A sample that would often miss a fall of this size is called too small."""
    new_prohibition: Action = "block"
    """When a case breaks a prohibition that it never broke in the baseline."""
    max_trials: PositiveInt = 40
    """For a case that stopped passing. One that always passed and fails this many blocks."""
    cost: Action = "warn"
    """When the cost of a trial rises by more than `max_increase`."""
    steps: Action = "warn"
    """When the tool calls of a trial do."""
    max_increase: NonNegativeFloat = 0.2
    """As a share of the baseline's mean."""

    def with_threshold(self, threshold: float | None) -> "GateSettings":
        return self if threshold is None else self.model_copy(update={"threshold": threshold})
