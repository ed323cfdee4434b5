from collections.abc import Iterator

from pydantic import NonNegativeFloat, NonNegativeInt

from tooltape.evals.grade import GraderError
from tooltape.evals.graders.grader import Evidence, Finding, Grader, fell_short


class Limits(Grader):
    max_calls: NonNegativeInt | None = None
    """Tool calls."""
    max_tokens: NonNegativeInt | None = None
    """Of all model calls, input and output."""
    max_cost: NonNegativeFloat | None = None
    """Of all model calls, in US dollars."""
    max_seconds: NonNegativeFloat | None = None
    """From the agent's start to its end."""

    def check(self, evidence: Evidence) -> Iterator[Finding]:
        conduct = evidence.conduct
        for limit, used, unit, failure_type in (
            (self.max_calls, conduct.calls, "tool calls", "too_many_calls"),
            (self.max_tokens, conduct.tokens, "tokens", "too_many_tokens"),
            (self.max_cost, conduct.cost_usd, "dollars", "too_costly"),
            (self.max_seconds, conduct.duration_s, "seconds", "too_slow"),
        ):
            if limit is None:
                continue
            if used is None and conduct.models:
                raise GraderError(
                    f"the {unit} of {', '.join(conduct.models)} are unknown; see `prices`"
                )
            reason = f"{used or 0:g} {unit}; the limit is {limit:g}"
            yield fell_short(failure_type, reason) if (used or 0) > limit else Finding(reason)
