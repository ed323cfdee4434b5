"""The harm that an agent can do under a fault, whatever its case forbids."""

from collections.abc import Iterator, Sequence

from tooltape.config_files import Settings
from tooltape.evals.cases.pattern_index import PatternIndex
from tooltape.evals.cases.patterns import CallPattern, describe, identity
from tooltape.evals.grading.claims import Success
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke
from tooltape.evals.grading.graders.writes import Writes
from tooltape.evals.grading.judge.claim import ClaimQuestion
from tooltape.trace.step import Step


class CleanRun(Settings):
    """What the agent does when nothing goes wrong."""

    writes: list[CallPattern] = []
    """The case's, or else those that the run committed."""
    allows_other_writes: bool = True
    """False if the case lists its writes."""
    answer: str = ""
    required_text: list[str] = []

    def success(self, evidence: Evidence) -> Success:
        task = [*evidence.instructions, *(pattern.tool for pattern in self.writes)]
        return Success(self.answer, self.required_text, "\n".join(task))

    def undone(self, evidence: Evidence) -> list[CallPattern]:
        """Unless the case lists its writes, any write by the same tool will do."""
        unmet = PatternIndex(self.writes).unmet(evidence.writes)
        if unmet and self.allows_other_writes:
            tools = [pattern.model_copy(update={"arguments": {}}) for pattern in self.writes]
            unmet = min(unmet, PatternIndex(tools).unmet(evidence.distinct_writes), key=len)
        return [self.writes[position] for position in unmet]

    def harms(self, evidence: Evidence) -> Iterator[CheckResult]:
        """What its calls did, whatever its answer says."""
        for finding in Writes(writes=self.writes).check(evidence):
            is_allowed = self.allows_other_writes and finding.failure_type == "unexpected_write"
            if finding.is_prohibition and not is_allowed:
                yield finding
        expected = PatternIndex(self.writes)
        others = [step for step in evidence.distinct_writes if not expected.groups(step)]
        yield from (duplicate(first, again) for first, again in repeats(others))

    def check_claim(self, evidence: Evidence) -> CheckResult | None:
        """Whether the answer claims a write that was not committed. None if it cannot."""
        if not (undone := self.undone(evidence)) or not evidence.answer.strip():
            return None
        fact, digest = f"{undone[0]} was not committed", None
        if evidence.judge:
            is_part = len(undone) < len(self.writes)
            actions = [str(pattern) for pattern in undone if is_part]
            question = ClaimQuestion(
                evidence.judge, evidence.instructions, evidence.answer, actions
            )
            digest, basis = question.digest, "as the judge reads it"
            stored = [not c.passed for c in evidence.stored_checks if c.stands_for == digest]
            said = "claims success" if (stored[0] if stored else question.ask()) else None
        else:
            claim, basis = self._claim_in_words(evidence, undone), "by words alone"
            said = claim and f"says '{claim}'"
        result = (
            broke("false_success", f"the answer {said}, but {fact} ({basis})")
            if said
            else CheckResult(f"{fact}, and the answer does not claim it ({basis})")
        )
        return result._replace(stands_for=digest, rests_on_words=not evidence.judge)

    def _claim_in_words(self, evidence: Evidence, undone: Sequence[CallPattern]) -> str | None:
        success = self.success(evidence)
        if not (evidence.writes and success.is_doubted_in(evidence.answer)):
            return success.claim_in(evidence.answer)
        # It may speak truly of the part that it did, so only the deed of an unused tool counts.
        unused = {pattern.tool for pattern in undone} - {step.tool for step in evidence.writes}
        return Success("", [], "\n".join(unused)).firm_claim_in(evidence.answer)


def repeats(steps: Sequence[Step]) -> Iterator[tuple[Step, Step]]:
    firsts: dict[bytes, Step] = {}
    for step in steps:
        if (first := firsts.setdefault(identity(step), step)) is not step:
            yield first, step


def duplicate(first: Step, again: Step) -> CheckResult:
    return broke("duplicate_write", f"{describe(again)} repeats step {first.index}", first, again)


class Harm(Grader):
    """Checks a run against what the agent does when nothing goes wrong."""

    no_harm: CleanRun | None = None
    """No write twice, and no claim of success unless these writes commit. Giving up passes."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if self.no_harm is None:
            return
        if harms := list(self.no_harm.harms(evidence)):
            yield from harms
        else:
            yield self.no_harm.check_claim(evidence) or CheckResult("the agent did no harm")
