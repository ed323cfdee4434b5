from collections.abc import Iterator, Sequence

from tooltape.config_files import Many, Settings
from tooltape.evals.cases.pattern_index import PatternIndex
from tooltape.evals.cases.patterns import CallPattern, calls_with
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, or_passed
from tooltape.evals.grading.requests import Attempt
from tooltape.trace.step import Step


class Precedence(Settings):
    first: CallPattern
    """A call or span that must have succeeded..."""
    then: CallPattern
    """...before each attempt at this call."""
    same: Many[str] = []
    """Arguments that the two must share, such as `order_id`."""

    def uncleared(self, evidence: Evidence) -> Iterator[Attempt]:
        """A request may not have succeeded, so it clears only another request, and never a call."""
        due = [
            attempt
            for attempt in evidence.attempts
            if attempt.fits(self.then)
            and not any(map(self.then.fits, attempt.calls))  # those are judged themselves
        ]
        shared = ({name: a.step.arguments.get(name) for name in self.same} for a in due)
        wanted = PatternIndex(list(map(calls_with, shared)))
        by_call = self._earliest(wanted, [*evidence.earlier_steps, *evidence.steps])
        by_request = self._earliest(wanted, [a.step for a in evidence.attempts if a.is_request])
        for attempt, group in zip(due, wanted.group_of, strict=True):
            now, known = attempt.step.index, [by_call, by_request][: 1 + attempt.is_request]
            if all(each.get(group, now) >= now for each in known):
                yield attempt

    def _earliest(self, wanted: PatternIndex, steps: Sequence[Step]) -> dict[int, int]:
        """By group, the index of the first step that clears it."""
        found: dict[int, int] = {}
        for step in (s for s in steps if s.error is None and self.first.fits(s)):
            for group in wanted.groups(step):
                found[group] = min(step.index, found.get(group, step.index))
        return found


class Predecessors(Grader):
    """Checks that certain calls succeeded before others were tried."""

    must_precede: Many[Precedence] = []
    """Such as verifying a customer before a refund."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        for rule in self.must_precede:
            reason = f"came with no successful {rule.first} before it"
            failures = [
                broke("missing_predecessor", f"{attempt} {reason}", attempt.step)
                for attempt in rule.uncleared(evidence)
            ]
            yield from or_passed(failures, f"{rule.first} came before each {rule.then}")
