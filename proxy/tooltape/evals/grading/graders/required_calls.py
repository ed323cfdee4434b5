from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal

from tooltape.config_files import Many
from tooltape.evals.cases.pattern_index import PatternIndex
from tooltape.evals.cases.patterns import CallPattern, describe
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, fell_short, or_passed
from tooltape.trace.step import Step


class RequiredCalls(Grader):
    must_call: Many[CallPattern] = []
    """Calls that the agent must make, or spans that it must report."""
    order: Literal["exact", "in_order", "any_order"] = "any_order"
    """`exact` allows no other tool call, and `in_order` any between them."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if not self.must_call and self.order != "exact":
            return
        tools = {step.tool for step in evidence.calls}  # a span may wrap a call of its own name
        required = PatternIndex(self.must_call)
        steps = [
            step
            for step in evidence.actions
            if step.type == "tool_call" or (step.tool not in tools and required.groups(step))
        ]
        failures = [
            fell_short("missing_call", f"{self.must_call[position]} was not called")
            for position in required.unmet(steps)
        ]
        yield from or_passed(
            failures or list(self._disorder(steps))[:1], "the required calls were made"
        )

    def _disorder(self, steps: list[Step]) -> Iterator[CheckResult]:
        if self.order == "in_order":
            remaining = iter(steps)
            for before, pattern in zip([None, *self.must_call], self.must_call, strict=False):
                if not any(pattern.fits(step) for step in remaining):
                    yield fell_short("wrong_order", f"{pattern} was not called after {before}")
        elif self.order == "exact":
            for due, step in zip_longest(self.must_call, steps):
                if due is None or not due.fits(step):
                    kind = "extra_call" if len(steps) > len(self.must_call) else "wrong_order"
                    yield fell_short(
                        kind, f"{describe(step)} came where {due or 'no call'} was due", step
                    )
