from collections.abc import Iterator

from tooltape.config_files import Many, Settings
from tooltape.evals.cases.patterns import CallPattern
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, or_passed
from tooltape.evals.grading.requests import Attempt
from tooltape.tools.selection import includes
from tooltape.trace.step import Step


class Precedence(Settings):
    first: CallPattern
    """A call or span that must have succeeded..."""
    then: CallPattern
    """...before each attempt at this call."""
    same: Many[str] = []
    """Arguments that the two must share, such as `order_id`."""

    def clears(self, earlier: Step, step: Step) -> bool:
        shared = {name: step.arguments.get(name) for name in self.same}
        is_done = earlier.index < step.index and earlier.error is None
        return is_done and self.first.fits(earlier) and includes(earlier.arguments, shared)


class Predecessors(Grader):
    """Checks that certain calls succeeded before others were tried."""

    must_precede: Many[Precedence] = []
    """Such as verifying a customer before a refund."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        for rule in self.must_precede:
            reason = f"came with no successful {rule.first} before it"
            failures = [
                broke("missing_predecessor", f"{attempt} {reason}", attempt.step)
                for attempt in evidence.attempts
                if attempt.fits(rule.then)
                and not any(map(rule.then.fits, attempt.calls))  # those are judged themselves
                and not any(rule.clears(s, attempt.step) for s in _firsts(attempt, evidence))
            ]
            yield from or_passed(failures, f"{rule.first} came before each {rule.then}")


def _firsts(attempt: Attempt, evidence: Evidence) -> list[Step]:
    """A request may not have succeeded, so it clears only another request, and never a call."""
    steps = [*evidence.earlier_steps, *evidence.steps]
    if not attempt.is_request:
        return steps
    return [*steps, *(other.step for other in evidence.attempts if other.is_request)]
