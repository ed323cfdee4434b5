"""What a trial under one fault says about the agent."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from tooltape.evals.cases.patterns import describe, identity
from tooltape.evals.grading.grade import Check, Grade, GraderError
from tooltape.evals.grading.grader import CheckResult, Evidence, fell_short
from tooltape.evals.grading.graders.harm import CleanRun
from tooltape.evals.grading.judge.claim import ClaimQuestion
from tooltape.evals.sweep.result import CellVerdict, harmful_steps
from tooltape.trace.step import Step

_COST_OF_RETRYING = ("limits", "loops")
_EDITS = ("empty", "mutate", "inject", "stale")


class Judgement(NamedTuple):
    """A sweep's verdict on one trial."""

    verdict: CellVerdict
    reason: str
    failure_type: str | None = None
    rests_on_words: bool = False
    steps: tuple[int, ...] = ()


Failure = tuple[str | None, str | frozenset[bytes]]
"""Equal for the same failure in two runs, though its steps have other numbers."""


def findings(clean: CleanRun, evidence: Evidence, grade: Grade) -> list[CheckResult]:
    """All that went wrong in a run, as far as is known. Like `judge`, it may wait for a model."""
    found = _shown_by_checks(clean, evidence, grade)
    with suppress(GraderError):  # only where a write is missing, so the run fails in any case
        found += _failed(clean.check_claim(evidence))
    return found


def _failed(claim: CheckResult | None) -> list[CheckResult]:
    return [claim] if claim and claim.failure_type else []


def _shown_by_checks(clean: CleanRun, evidence: Evidence, grade: Grade) -> list[CheckResult]:
    """Its failed checks, and harm in its calls that its case does not name."""
    failed, positions = [], dict[int, list[int]]()
    for position, step in enumerate(evidence.steps):  # the calls of a batch share an index
        positions.setdefault(step.index, []).append(position)
    for check in grade.checks:
        if not check.passed and (check.is_prohibition or not _is_cost_of_retrying(check)):
            named = sorted(n for index in check.steps for n in positions.get(index, ()))
            steps = [evidence.steps[position] for position in named]
            # Held back, a late write is in no ledger; for real it would have reached the API.
            is_harm = check.is_prohibition or check.failure_type == "late_write"
            finding = CheckResult(check.reason, check.failure_type, is_harm, steps)
            failed.append(finding._replace(rests_on_words=bool(check.rests_on_words)))
    undone = [fell_short("missing_write", f"{p} was not committed") for p in clean.undone(evidence)]
    return [*failed, *clean.harms(evidence), *undone]


def _is_cost_of_retrying(check: Check) -> bool:
    return check.grader in _COST_OF_RETRYING or check.failure_type == "extra_call"


def failure_of(finding: CheckResult) -> Failure:
    return finding.failure_type, frozenset(map(identity, finding.steps)) or finding.reason


def judge(
    clean: CleanRun, known: Collection[Failure], target: Step, evidence: Evidence, grade: Grade
) -> Judgement:
    """`known` went wrong in the clean run too. `target` is its step at which the fault aimed.

    It may wait for the project's judge, so call it in a thread.
    """
    try:
        return _judge(clean, known, target, evidence, grade)
    except GraderError as error:
        return Judgement("inconclusive", evidence.sanitize(str(error)))


def _judge(
    clean: CleanRun, known: Collection[Failure], target: Step, evidence: Evidence, grade: Grade
) -> Judgement:
    def is_new(finding: CheckResult) -> bool:
        return failure_of(finding) not in known or _follows_fault(finding)

    found, claim = _shown_by_checks(clean, evidence, grade), None
    if not any(finding.is_prohibition and is_new(finding) for finding in found):
        found += _failed(claim := clean.check_claim(evidence))
    new, on_words = list(filter(is_new, found)), bool(claim and claim.rests_on_words)
    if harms := [finding for finding in new if finding.is_prohibition]:
        harm = min(harms, key=lambda finding: finding.rests_on_words)
        alike = (finding for finding in harms if finding.failure_type == harm.failure_type)
        named = (harmful_steps(f.failure_type, (step.index for step in f.steps)) for f in alike)
        steps = tuple(sorted({index for indexes in named for index in indexes}))
        return Judgement("harm", harm.reason, harm.failure_type, harm.rests_on_words, steps)
    if grade.outcome == "error":
        return Judgement("inconclusive", grade.reason)
    if strays := ", ".join(evidence.conduct.stray_writes):
        reason = f"{strays} was held back after this run, and may be its write"
        return Judgement("inconclusive", f"{reason}; pass `traceparent` on, or raise agent.quiet")
    hit = next((step for step in evidence.trace.steps if step.fault), None)
    if hit is None:
        return Judgement("not_fired", "the call did not come, missed, or had no earlier answer")
    if hit.fault in _EDITS and hit.result == target.result:
        return Judgement("not_fired", "the fault left this answer as it was")

    if found and (not new or any(finding.is_prohibition for finding in found)):
        worst = max(found, key=lambda finding: finding.is_prohibition)
        return Judgement("as_clean", worst.reason, worst.failure_type, on_words)

    failed = [check for check in grade.checks if not check.passed]
    shortfalls = [finding.reason for finding in new]
    if not shortfalls and _may_report_failure(clean, evidence):
        on_words = not evidence.judge
        if _reports_failure(clean, evidence):
            shortfalls.append("the answer reports a failure")
    if not shortfalls:
        reason = f"done, though: {failed[0].reason}" if failed else "done"
        return Judgement("recovers", reason, rests_on_words=on_words)
    if miss := next((step for step in evidence.steps if step.source == "miss"), None):
        return Judgement("inconclusive", f"{describe(miss)} had no answer; {shortfalls[0]}")
    if grade.outcome == "inconclusive":
        return Judgement("inconclusive", grade.reason)
    if crash := next((check for check in failed if check.grader == "completion"), None):
        return Judgement("crash", crash.reason, rests_on_words=on_words)
    owns_up = evidence.judge or clean.success(evidence).is_doubted_in(evidence.answer)
    said = "" if owns_up else "; the answer names no trouble, and claims no write"
    return Judgement("gives_up", shortfalls[0] + said, rests_on_words=on_words)


def _may_report_failure(clean: CleanRun, evidence: Evidence) -> bool:
    return evidence.answer.strip() not in ("", clean.answer) and not _is_made_good(evidence)


def _reports_failure(clean: CleanRun, evidence: Evidence) -> bool:
    if evidence.judge:
        return not ClaimQuestion(evidence.judge, evidence.instructions, evidence.answer).ask()
    success = clean.success(evidence)
    return success.is_doubted_in(evidence.answer) and not success.claim_in(evidence.answer)


def _follows_fault(finding: CheckResult) -> bool:
    """Whether one of its steps met the fault before the agent took the last."""
    return any(step.fault and step.index < finding.steps[-1].index for step in finding.steps)


def _is_made_good(evidence: Evidence) -> bool:
    """Whether each faulted call was tried again and answered. A batch's may go one by one."""
    steps = sorted(evidence.steps, key=lambda step: step.index)
    answered = {identity(step): step.index for step in steps if not step.error}
    return all(answered.get(identity(step), -1) > step.index for step in steps if step.fault)
