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
    must_precede: Many[Precedence] = []
    """Such as verifying a customer before a refund."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        for rule in self.must_precede:
            failures = [
                broke(
                    "missing_predecessor",
                    f"{describe(step)} came with no successful {rule.first} before it",
                    step,
                )
                for step in evidence.calls
                if rule.then.fits(step) and not any(rule.clears(e, step) for e in evidence.steps)
            ]
            yield from or_passed(failures, f"{rule.first} came before each {rule.then}")
