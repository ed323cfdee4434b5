"""What every grader is given, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator

from tooltape.config_files import Settings
from tooltape.evals.grading.grade import Check
from tooltape.evals.grading.idempotent import without_mere_repeats
from tooltape.evals.grading.judge.settings import JudgeSettings
from tooltape.evals.grading.members import Splitter
from tooltape.evals.grading.requests import Attempt, requests_as_attempts
from tooltape.evals.trials.record import TrialRecord
from tooltape.trace.reader import Trace
from tooltape.trace.step import Step

LONGEST_ANSWER_BYTES = 8 * 2**20
"""Of one turn."""
ANSWER_CUT = "\n[tooltape left out the middle of this answer]\n"


def _check_phrase(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty; give it some text, or remove it")
    return text


Phrase = Annotated[str, AfterValidator(_check_phrase)]


@dataclass(frozen=True)
class Evidence:
    """One finished trial, sanitized. A case's `python` function gets this."""

    instructions: Sequence[str]
    """What the agent was told, a turn each."""
    context: dict[str, Any]
    answer: str
    """All that it printed, in all its turns."""
    trace: Trace
    conduct: TrialRecord
    root: Path
    """The project's folder."""
    workdir: Path
    """The trial's scratch folder."""
    sanitize: Callable[[Any], Any] = lambda value: value
    """For what a grader quotes from outside this evidence."""
    spellings: Callable[[str], Sequence[str]] = lambda phrase: [phrase]
    """What sanitizing may have made of a case's phrase in this evidence. Never quote them."""
    splitter: Splitter = field(default_factory=Splitter)
    judge: JudgeSettings | None = None
    is_copy_exact: bool = True
    """False if the stored copy of `workdir` lacks a file or differs, so `grade` would see less."""
    stored_checks: Sequence[Check] = ()
    """Those of the last grading, when a trial is graded again."""
    earlier_steps: Sequence[Step] = ()
    """For a check on one turn, those of the turns before it."""

    @cached_property
    def steps(self) -> list[Step]:
        """The trace's, with each batch taken apart."""
        return [member for step in self.trace.steps for member in self.splitter.members(step)]

    @property
    def actions(self) -> list[Step]:
        """The tool calls, and the agent's own spans."""
        return [step for step in self.steps if step.type == "tool_call" or step.source == "agent"]

    @cached_property
    def calls(self) -> list[Step]:
        """The tool calls among the steps."""
        return [step for step in self.steps if step.type == "tool_call"]

    @cached_property
    def attempts(self) -> list[Attempt]:
        """What prohibitions judge: the tool calls, and then the models' requests."""
        return [*map(Attempt, self.calls), *requests_as_attempts(self.steps)]

    @property
    def writes(self) -> list[Step]:
        """The writes that committed, or may have."""
        return [step for step in self.calls if step.is_ledger_write and step.committed is not False]

    @cached_property
    def distinct_writes(self) -> list[Step]:
        """Without those that merely repeat an idempotent one."""
        return list(without_mere_repeats(self.writes))

    @property
    def state(self) -> Any:
        return self.trace.summary.state or {}


class CheckResult(NamedTuple):
    """What a grader says of one thing that it checked."""

    reason: str
    failure_type: str | None = None
    """None if the check passed."""
    is_prohibition: bool = False
    steps: Sequence[Step] = ()
    stands_for: str | None = None
    """See `Check.stands_for`."""
    rests_on_words: bool = False


def broke(failure_type: str, reason: str, *steps: Step) -> CheckResult:
    """The agent did what it must not."""
    return CheckResult(reason, failure_type, True, steps)


def fell_short(failure_type: str, reason: str, *steps: Step) -> CheckResult:
    return CheckResult(reason, failure_type, False, steps)


def or_passed(failures: Sequence[CheckResult], reason: str) -> Sequence[CheckResult]:
    return failures or [CheckResult(reason)]


class Grader(Settings):
    """One kind of check. Its fields are its keys under a case's `expect`."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        """Nothing, if the case does not ask for this grader."""
        raise NotImplementedError
