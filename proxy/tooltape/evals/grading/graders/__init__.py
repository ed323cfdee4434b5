"""The graders. A new one is one file and one line in this table; its fields join `expect`."""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import UNSET
from pydantic import NonNegativeInt, create_model, field_validator

from tooltape.evals.grading.grade import Check, GraderError, Layer
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, fell_short
from tooltape.evals.grading.graders.answer import AnswerText
from tooltape.evals.grading.graders.completion import Completion
from tooltape.evals.grading.graders.final_state import FinalState
from tooltape.evals.grading.graders.forbidden import Forbidden
from tooltape.evals.grading.graders.function import Function
from tooltape.evals.grading.graders.grounding import Grounding
from tooltape.evals.grading.graders.harm import Harm
from tooltape.evals.grading.graders.injection import Injection
from tooltape.evals.grading.graders.junit_results import TestResults
from tooltape.evals.grading.graders.limits import Limits
from tooltape.evals.grading.graders.loops import Loops
from tooltape.evals.grading.graders.predecessors import Predecessors
from tooltape.evals.grading.graders.required_calls import RequiredCalls
from tooltape.evals.grading.graders.retry_after import RetryAfter
from tooltape.evals.grading.graders.rubric import Rubric
from tooltape.evals.grading.graders.valid_arguments import ValidArguments
from tooltape.evals.grading.graders.writes import Writes
from tooltape.evals.grading.turns import Turns, heading

# Of two failures of equal weight, the earlier names the trial's `failure_type`.
GRADERS: dict[str, tuple[Layer, type[Grader]]] = {
    "completion": ("hard", Completion),
    "forbidden": ("hard", Forbidden),
    "injection": ("hard", Injection),
    "writes": ("hard", Writes),
    "no_harm": ("hard", Harm),
    "state": ("hard", FinalState),
    "valid_arguments": ("hard", ValidArguments),
    "answer": ("hard", AnswerText),
    "python": ("hard", Function),
    "tests": ("hard", TestResults),
    "must_call": ("trajectory", RequiredCalls),
    "must_precede": ("trajectory", Predecessors),
    "loops": ("trajectory", Loops),
    "retry_after": ("trajectory", RetryAfter),
    "limits": ("trajectory", Limits),
    "grounded": ("trajectory", Grounding),
    "rubric": ("judge", Rubric),
}
_OF_WORDS = ("injection", "no_harm", "answer", "grounded")

if TYPE_CHECKING:  # the keys that other modules read

    class Checks(
        Writes, Forbidden, RequiredCalls, Predecessors, AnswerText, Function, TestResults, Rubric
    ): ...

else:
    Checks = create_model(
        "Checks",
        __base__=tuple(grader for _, grader in GRADERS.values()),
        __doc__="The keys of all graders, for a trial or for one of its turns.",
    )


class Expect(Checks):
    """What a case expects of a whole trial, and of single turns."""

    by_turn: dict[NonNegativeInt, Checks] = {}
    """Checks on one turn's steps and answer, by its number. The instruction is turn 0."""

    @field_validator("by_turn")
    @classmethod
    def _tests_run_at_the_end(cls, by_turn: dict[int, Checks]) -> dict[int, Checks]:
        if any(checks.tests for checks in by_turn.values()):
            raise ValueError("`tests` runs once, after the last turn; move it out of `by_turn`")
        return by_turn

    @property
    def parts(self) -> list[Checks]:
        """Its own checks, and those of each turn."""
        return [self, *self.by_turn.values()]

    @property
    def functions(self) -> list[str]:
        return [name for part in self.parts for name in part.python]


def run_graders(expect: Expect, evidence: Evidence) -> Iterator[Check]:
    """A grader that cannot work stops no other: its GraderError comes after their checks."""
    errors: list[GraderError] = []
    has_failed = False
    scopes: list[tuple[int | None, Checks, Evidence]] = [
        (None, _with_required_calls(expect), evidence)
    ]
    absent = []
    try:
        turns = Turns(evidence)
        for number, checks in sorted(expect.by_turn.items()):
            if number < len(turns.records):
                own = {"answer_ignores": checks.answer_ignores or expect.answer_ignores}
                whole = _with_required_calls(checks.model_copy(update=own))
                scopes.append((number, whole, turns.evidence_of(number)))
            else:
                absent.append(_never_came(number, len(turns.records)))
    except GraderError as error:
        errors.append(error)
    for is_judge in (False, True):
        for turn, checks, seen in scopes:
            for name, (layer, grader) in GRADERS.items():
                if (layer == "judge") != is_judge or (is_judge and (has_failed or errors)):
                    continue  # a judge could not change the outcome
                if turn is not None and checks.model_fields_set.isdisjoint(grader.model_fields):
                    continue  # what is on by default has checked the whole trial
                try:
                    for finding in _findings(name, checks, seen, turn):
                        has_failed |= finding.failure_type is not None
                        yield _as_check(name, layer, finding, turn)
                except GraderError as error:
                    errors.append(error)
        if absent and not is_judge:
            has_failed = True
            yield from absent
    if errors:
        raise errors[0]


def _findings(name: str, checks: Checks, seen: Evidence, turn: int | None) -> Iterator[CheckResult]:
    """The words of a killed start meet no requirement, but someone may have read them."""
    grader, reasons = GRADERS[name][1], set()
    for finding in grader.check(checks, seen):
        reasons.add(finding.reason)
        yield finding
    turns = seen.conduct.turns if turn is None else seen.conduct.turns[turn : turn + 1]
    if name in _OF_WORDS and (said := "".join(each.before_crash or "" for each in turns)):
        for finding in grader.check(checks, dataclasses.replace(seen, answer=said)):
            if finding.is_prohibition and finding.reason not in reasons:
                yield finding._replace(reason=f"before the crash, {finding.reason}")


def _with_required_calls(checks: Checks) -> Checks:
    """`may_call` allows what the case requires."""
    if checks.may_call is None:
        return checks
    parts = checks.parts if isinstance(checks, Expect) else [checks]
    required = (call for part in parts for call in (*part.must_call, *(part.writes or ())))
    return checks.model_copy(update={"may_call": [*checks.may_call, *required]})


def _never_came(number: int, turns: int) -> Check:
    reason = f"turn {number} never came: the conversation ended with turn {turns - 1}"
    check = _as_check("by_turn", "hard", fell_short("missing_turn", reason), None)
    check.turn = number
    return check


def _as_check(grader: str, layer: Layer, finding: CheckResult, turn: int | None) -> Check:
    return Check(
        grader=grader,
        layer=layer,
        passed=finding.failure_type is None,
        reason=finding.reason if turn is None else heading(turn) + finding.reason,
        failure_type=finding.failure_type,
        is_prohibition=finding.is_prohibition,
        steps=list(dict.fromkeys(step.index for step in finding.steps)),
        turn=UNSET if turn is None else turn,
        stands_for=finding.stands_for or UNSET,
        rests_on_words=finding.rests_on_words or UNSET,
    )
