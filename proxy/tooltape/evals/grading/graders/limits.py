from collections.abc import Iterator

from pydantic import NonNegativeFloat, NonNegativeInt

from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, fell_short

_REMEDIES = {"tokens": "have the agent ask for usage", "dollars": "see `prices`"}


class Limits(Grader):
    """Checks what a trial spent."""

    max_calls: NonNegativeInt | None = None
    """Tool calls."""
    max_tokens: NonNegativeInt | None = None
    """Of all model calls, input and output."""
    max_cost: NonNegativeFloat | None = None
    """Of all model calls, in US dollars."""
    max_seconds: NonNegativeFloat | None = None
    """From the agent's start to its end."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        record = evidence.conduct
        is_billed = any(step.model and not step.error for step in evidence.steps)
        for limit, used, unit, failure_type in (
            (self.max_calls, len(evidence.calls), "tool calls", "too_many_calls"),
            (self.max_tokens, record.tokens, "tokens", "too_many_tokens"),
            (self.max_cost, record.cost_usd, "dollars", "too_costly"),
            (self.max_seconds, record.duration_s, "seconds", "too_slow"),
        ):
            if limit is None:
                continue
            if used is None and is_billed:
                raise GraderError(
                    f"the {unit} of {', '.join(record.models)} are unknown; {_REMEDIES[unit]}"
                )
            reason = f"{used or 0:,.10g} {unit}; the limit is {limit:,.10g}"
            yield fell_short(failure_type, reason) if (used or 0) > limit else CheckResult(reason)
