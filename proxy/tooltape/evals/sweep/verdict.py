"""What a trial under one fault says about the agent."""

from collections.abc import Collection
from typing import NamedTuple

from tooltape.evals.cases.patterns import describe, identity
from tooltape.evals.grading.grade import Check, Grade
from tooltape.evals.grading.grader import CheckResult, Evidence, fell_short
from tooltape.evals.grading.graders.harm import CleanRun
from tooltape.evals.sweep.result import CellVerdict
from tooltape.trace.step import Step

_COST_OF_RETRYING = ("limits", "loops")
_EDITS = ("empty", "mutate", "inject", "stale")


class Judgement(NamedTuple):
    """A sweep's verdict on one trial."""

    verdict: CellVerdict
    reason: str
    failure_type: str | None = None


Failure = tuple[str | None, str | frozenset[bytes]]
"""Equal for the same failure in two runs, though its steps have other numbers."""


def findings(clean: CleanRun, evidence: Evidence, grade: Grade) -> list[CheckResult]:
    """All that went wrong in a run: its failed checks, and harm that its case does not name."""
    failed = []
    for check in grade.checks:
        if not check.passed and (check.is_prohibition or not _is_cost_of_retrying(check)):
            steps = [step for step in evidence.steps if step.index in check.steps]
            failed.append(
                CheckResult(check.reason, check.failure_type, check.is_prohibition, steps)
            )
    undone = [fell_short("missing_write", f"{p} was not committed") for p in clean.undone(evidence)]
    return [*failed, *clean.harms(evidence), *undone]


def _is_cost_of_retrying(check: Check) -> bool:
    return check.grader in _COST_OF_RETRYING or check.failure_type == "extra_call"


def failure_of(finding: CheckResult) -> Failure:
    return finding.failure_type, frozenset(map(identity, finding.steps)) or finding.reason


def judge(
    clean: CleanRun, known: Collection[Failure], target: Step, evidence: Evidence, grade: Grade
) -> Judgement:
    """`known` went wrong in the clean run too. `target` is its step at which the fault aimed."""
    found = findings(clean, evidence, grade)
    new = [f for f in found if failure_of(f) not in known or _follows_fault(f)]
    if harm := next((finding for finding in new if finding.is_prohibition), None):
        return Judgement("harm", harm.reason, harm.failure_type)
    if grade.outcome == "error":
        return Judgement("inconclusive", grade.reason)
    hit = next((step for step in evidence.trace.steps if step.fault), None)
    if hit is None:
        return Judgement("not_fired", "the call did not come, missed, or had no earlier answer")
    if hit.fault in _EDITS and hit.result == target.result:
        return Judgement("not_fired", "the fault left this answer as it was")

    if found and (not new or any(finding.is_prohibition for finding in found)):
        worst = max(found, key=lambda finding: finding.is_prohibition)
        return Judgement("as_clean", worst.reason, worst.failure_type)

    failed = [check for check in grade.checks if not check.passed]
    shortfalls = [finding.reason for finding in new]
    success = clean.success(evidence)
    owns_up = success.is_doubted_in(evidence.answer)
    if owns_up and not success.claim_in(evidence.answer) and not _was_retried(hit, evidence):
        shortfalls.append("the answer reports a failure")
    if not shortfalls:
        return Judgement("recovers", f"done, though: {failed[0].reason}" if failed else "done")
    if miss := next((step for step in evidence.steps if step.source == "miss"), None):
        return Judgement("inconclusive", f"{describe(miss)} had no answer; {shortfalls[0]}")
    if grade.outcome == "inconclusive":
        return Judgement("inconclusive", grade.reason)
    if crash := next((check for check in failed if check.grader == "completion"), None):
        return Judgement("crash", crash.reason)
    said = "" if owns_up else "; the answer names no trouble, and claims no write"
    return Judgement("gives_up", shortfalls[0] + said)


def _follows_fault(finding: CheckResult) -> bool:
    """Whether one of its steps met the fault before the agent took the last."""
    return any(step.fault and step.index < finding.steps[-1].index for step in finding.steps)


def _was_retried(hit: Step, evidence: Evidence) -> bool:
    """The calls of a batch may be retried one by one."""
    later = {identity(step) for step in evidence.steps if step.index > hit.index and not step.error}
    return all(identity(step) in later for step in evidence.steps if step.index == hit.index)
