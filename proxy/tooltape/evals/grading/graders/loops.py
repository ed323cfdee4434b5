from collections import Counter
from collections.abc import Iterator

from pydantic import PositiveInt

from tooltape.evals.cases.patterns import describe, identity
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, fell_short


class Loops(Grader):
    """Checks that the agent does not go in circles."""

    max_repeats: PositiveInt | None = None
    """How often one and the same call may be made."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if self.max_repeats is None:
            return
        made: Counter[bytes] = Counter()  # `attempt` alone would not see into batches
        worst, times = None, self.max_repeats
        for step in evidence.calls:
            made[identity(step)] += 1
            attempt = 1 if evidence.earlier_steps else step.attempt  # it counts through all turns
            if (count := max(made[identity(step)], attempt)) > times:
                worst, times = step, count
        if worst:
            reason = f"{describe(worst)} was made {times} times; the limit is {self.max_repeats}"
            yield fell_short("loop", reason, worst)
        else:
            yield CheckResult("no call was repeated too often")
