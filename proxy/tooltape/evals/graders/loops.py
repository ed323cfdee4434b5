from collections.abc import Iterator

from pydantic import PositiveInt

from tooltape.evals.graders.grader import Evidence, Finding, Grader, fell_short
from tooltape.evals.patterns import describe


class Loops(Grader):
    max_repeats: PositiveInt | None = None
    """How often one and the same call may be made."""

    def check(self, evidence: Evidence) -> Iterator[Finding]:
        if self.max_repeats is None:
            return
        worst = max(evidence.calls, key=lambda step: step.attempt, default=None)
        if worst and worst.attempt > self.max_repeats:
            reason = (
                f"{describe(worst)} was made {worst.attempt} times; the limit is {self.max_repeats}"
            )
            yield fell_short("loop", reason, worst)
        else:
            yield Finding("no call was repeated too often")
