from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from tooltape.config_files import Many, Settings

Action = Literal["warn", "block", "ignore"]


class Accepted(Settings):
    """Tools, with `*` wildcards, on which a pass may rest without a warning."""

    approximate: Many[str] = []
    """Their approximate answers will do."""
    handler: Many[str] = []
    """The answers that handlers give for them will do."""
    simulated: Many[str] = []
    """Their simulated answers will do."""
    unseen_tool: Many[str] = []
    """A model may ask for them, and they run where tooltape cannot see."""
    unknown_commit: Many[str] = []
    """Their recordings need not show whether a write committed."""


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
    strict: bool = False
    """Whether a pass that rests on a miss, a guess or an unseen tool is inconclusive."""
    accept: Accepted = Accepted()
    """What a pass may rest on all the same."""
    cost: Action = "warn"
    """When the cost of a trial rises by more than `max_increase`."""
    steps: Action = "warn"
    """When the tool calls of a trial do."""
    max_increase: NonNegativeFloat = 0.2
    """As a share of the baseline's mean."""

    def with_threshold(self, threshold: float | None) -> "GateSettings":
        return self if threshold is None else self.model_copy(update={"threshold": threshold})

    def with_strict(self, strict: bool) -> "GateSettings":
        return self.model_copy(update={"strict": self.strict or strict})
