"""What all fault rules share: which calls they pick, and what they are given to work on."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from random import Random
from typing import Annotated

from pydantic import Field, PositiveInt

from tooltape.faults.delivery import Delivery
from tooltape.handwritten import Many, Settings
from tooltape.tools.call import ToolCall
from tooltape.tools.settings import Effect


@dataclass(frozen=True)
class Scene:
    call: ToolCall
    delivery: Delivery
    """What would happen with no fault; empty when the fault takes the call's place."""
    random: Random
    """Seeded by the run's seed, the rule, the request and its attempt."""


class Rule(Settings):
    fault: str
    """The kind of fault."""
    tool: Many[str] = []
    """Tool names, with `*` wildcards."""
    effect: Effect | None = None
    """Only reads, or only writes."""
    calls: Many[PositiveInt] = []
    """Which of a tool's calls, counted from 1 as they arrive."""
    attempts: Many[PositiveInt] = []
    """Which repeats of one request, counted from 1."""
    rate: Annotated[float, Field(ge=0, le=1)] = 1.0
    """The share of the selected calls that get the fault."""

    def selects(self, call: ToolCall, number: int, attempt: int) -> bool:
        is_named = any(name == call.name or fnmatchcase(call.name, name) for name in self.tool)
        if call.type != "tool_call":  # only a rule that names it reaches what is no tool
            is_named = is_named and self.tool != ["*"]
        return (
            (is_named or (not self.tool and call.type == "tool_call"))
            and self.effect in (None, call.effect)
            and (not self.calls or number in self.calls)
            and (not self.attempts or attempt in self.attempts)
        )

    @property
    def replaces_answer(self) -> bool:
        """Whether the agent gets nothing of the true answer."""
        return False

    @property
    def reaches_api(self) -> bool:
        """Whether the call still uses up its recording and, as a write, commits."""
        return True

    def deliver(self, scene: Scene) -> Delivery:
        raise NotImplementedError


class Replacing(Rule):
    """A fault that stands where the answer would."""

    commit: bool = False
    """The API did the work, and only its answer was lost."""

    @property
    def replaces_answer(self) -> bool:
        return True

    @property
    def reaches_api(self) -> bool:
        return self.commit
