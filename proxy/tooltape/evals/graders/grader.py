"""What every grader is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tooltape.evals.conduct import Conduct
from tooltape.handwritten import Settings
from tooltape.trace.reader import Trace
from tooltape.trace.step import Step


@dataclass(frozen=True)
class Evidence:
    """One finished trial, sanitized. A case's `python` function gets this."""

    instructions: Sequence[str]
    """What the agent was told, a turn each."""
    context: dict[str, Any]
    answer: str
    """All that it printed, in all its turns."""
    trace: Trace
    conduct: Conduct
    root: Path
    """The project's folder."""
    workdir: Path
    """The trial's scratch folder."""

    @property
    def steps(self) -> list[Step]:
        return self.trace.steps

    @cached_property
    def calls(self) -> list[Step]:
        """The tool calls among the steps."""
        return [step for step in self.steps if step.type == "tool_call"]

    @property
    def writes(self) -> list[Step]:
        """The writes that committed, or may have."""
        return [step for step in self.calls if step.is_ledger_write and step.committed is not False]

    @property
    def state(self) -> Any:
        return self.trace.summary.state or {}


class Finding(NamedTuple):
    reason: str
    failure_type: str | None = None
    """None if the check passed."""
    is_prohibition: bool = False
    steps: Sequence[Step] = ()


def broke(failure_type: str, reason: str, *steps: Step) -> Finding:
    """The agent did what it must not."""
    return Finding(reason, failure_type, True, steps)


def fell_short(failure_type: str, reason: str, *steps: Step) -> Finding:
    return Finding(reason, failure_type, False, steps)


def or_passed(failures: Sequence[Finding], reason: str) -> Sequence[Finding]:
    return failures or [Finding(reason)]


class Grader(Settings):
    """Its fields are its keys under a case's `expect`."""

    def check(self, evidence: Evidence) -> Iterator[Finding]:
        """Nothing, if the case does not ask for this grader."""
        raise NotImplementedError
