from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tooltape.errors import TooltapeError
from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule

CRASH = "crash"
_UNTIL_DEAD_S = 30.0  # the silence ends sooner, when the agent's connection goes with it


class Crash(Rule):
    """The agent is killed just after a write commits, and is started again with the same task."""

    replaces_answer = True
    kills_agent = True

    fault: Literal["crash"]
    times: Annotated[int, Field(ge=1, le=10)] = 1
    """How often in one run this rule may kill the agent."""

    @model_validator(mode="after")
    def _aims_at_writes(self) -> Self:
        if self.effect == "read" or self.type not in (None, "tool_call"):
            raise ValueError("a crash comes only after a tool's write; select one")
        return self

    @property
    def commits(self) -> bool:
        return self.commit is not False

    def fires(self, context: FaultContext) -> bool:
        return context.call.is_ledger_write and context.memory.get("kills", 0) < self.times

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        context.memory["kills"] = context.memory.get("kills", 0) + 1
        return Delivery(response=None, end="hang", hang_s=_UNTIL_DEAD_S, error=CRASH)


def refuse_crashes(rules: Iterable[Rule], agent: str) -> None:
    """For a run whose agent tooltape cannot restart. `agent` says which kind that is."""
    if any(rule.kills_agent for rule in rules):
        raise TooltapeError(
            f"the fault 'crash' restarts the agent, and tooltape does not start {agent}; "
            "use eval or sweep with agent.command, or 'replay -- COMMAND'"
        )
