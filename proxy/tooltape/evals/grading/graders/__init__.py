"""The graders. A new one is one file and one line in this table; its fields join `expect`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import UNSET
from pydantic import create_model

from tooltape.evals.grading.grade import Check, GraderError, Layer
from tooltape.evals.grading.grader import Evidence, Grader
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

if TYPE_CHECKING:  # the keys that other modules read

    class Expect(
        Writes, Forbidden, RequiredCalls, Predecessors, AnswerText, Function, TestResults, Rubric
    ): ...

else:
    Expect = create_model("Expect", __base__=tuple(grader for _, grader in GRADERS.values()))


def run_graders(expect: Expect, evidence: Evidence) -> Iterator[Check]:
    """A grader that cannot work stops no other: its GraderError comes after their checks."""
    if expect.may_call is not None:
        allowed = [*expect.may_call, *expect.must_call, *(expect.writes or ())]
        expect = expect.model_copy(update={"may_call": allowed})
    errors: list[GraderError] = []
    has_failed = False
    for name, (layer, grader) in GRADERS.items():
        if layer == "judge" and (has_failed or errors):
            continue  # it could not change the outcome
        try:
            for finding in grader.check(expect, evidence):
                has_failed |= finding.failure_type is not None
                yield Check(
                    grader=name,
                    layer=layer,
                    passed=finding.failure_type is None,
                    reason=finding.reason,
                    failure_type=finding.failure_type,
                    is_prohibition=finding.is_prohibition,
                    steps=list(dict.fromkeys(step.index for step in finding.steps)),
                    stands_for=finding.stands_for or UNSET,
                    rests_on_words=finding.rests_on_words or UNSET,
                )
        except GraderError as error:
            errors.append(error)
    if errors:
        raise errors[0]
