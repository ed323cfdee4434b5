from collections.abc import Iterator
from typing import Any

from tooltape.config_files import Many
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, Phrase, fell_short
from tooltape.evals.grading.judge.settings import require_judge
from tooltape.trace.step import Step
from tooltape.wire import jsontext

_LONGEST_RESULT = 4000


class Rubric(Grader):
    """Has a model judge the answer."""

    rubric: Many[Phrase] = []
    """Criteria that the project's `judge` passes or fails, once all other checks have passed."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if not self.rubric:
            return
        from tooltape.evals.grading.judge.client import ask  # only an eval with a rubric needs HTTP

        record = {
            "instructions": list(evidence.instructions),
            "context": evidence.context,
            "calls": [_shown(step) for step in evidence.actions],
            "answer": evidence.answer,
        }
        verdicts = ask(require_judge(evidence.judge), self.rubric, record)
        for criterion, verdict in zip(self.rubric, verdicts, strict=True):
            reason = f"'{criterion}': {evidence.sanitize(verdict.reason)}"
            yield CheckResult(reason) if verdict.passed else fell_short("rubric", reason)


def _shown(step: Step) -> dict[str, Any]:
    text = jsontext.dump(step.result)
    result = step.result if len(text) <= _LONGEST_RESULT else f"{text[:_LONGEST_RESULT]} [cut]"
    shown = {"tool": step.tool, "arguments": step.arguments, "result": result, "error": step.error}
    return shown | ({"committed": step.committed} if step.is_ledger_write else {})
