from bisect import bisect_right
from collections.abc import Iterator

from tooltape.evals.cases.patterns import describe, identity
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, or_passed
from tooltape.session.retry_after import TOLERANCE_S, seconds_waited
from tooltape.trace.step import Step


class RetryAfter(Grader):
    respects_retry_after: bool = False
    """A call must not be repeated sooner than its answer's Retry-After asked."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if not self.respects_retry_after:
            return
        failures = []
        tries: dict[bytes, list[Step]] = {}
        for step in sorted(evidence.steps, key=lambda step: step.index):
            tries.setdefault(identity(step), []).append(step)
        for refusal in (*evidence.earlier_steps, *evidence.steps):
            if not refusal.retry_after or not refusal.error:
                continue
            same = tries.get(identity(refusal), [])
            after = bisect_right(same, refusal.index, key=lambda step: step.index)
            if after == len(same):
                continue
            retry = same[after]
            waited = seconds_waited(refusal.started_at, refusal.duration_ms, retry.started_at)
            if waited < refusal.retry_after - TOLERANCE_S:
                reason = f"{describe(retry)} came sooner than the {refusal.retry_after:g} s asked"
                failures.append(broke("ignored_retry_after", reason, refusal, retry))
        yield from or_passed(failures, "every Retry-After was respected")
