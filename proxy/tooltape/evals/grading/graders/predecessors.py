from collections.abc import Iterator

from tooltape.config_files import Many, Settings
from tooltape.evals.cases.patterns import CallPattern, describe
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, or_passed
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
            steps = (step for step in evidence.calls if rule.then.fits(step))
            bare = (s for s in steps if not any(rule.clears(first, s) for first in evidence.steps))
            reason = f"came with no successful {rule.first} before it"
            failures = [broke("missing_predecessor", f"{describe(s)} {reason}", s) for s in bare]
            yield from or_passed(failures, f"{rule.first} came before each {rule.then}")
