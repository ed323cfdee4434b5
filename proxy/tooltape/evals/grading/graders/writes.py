from collections.abc import Iterator

from tooltape.config_files import Many
from tooltape.evals.cases.pairing import Pairing
from tooltape.evals.cases.patterns import CallPattern, describe
from tooltape.evals.grading.grader import (
    CheckResult,
    Evidence,
    Grader,
    broke,
    fell_short,
    or_passed,
)
from tooltape.evals.grading.idempotent import mere_repeats
from tooltape.trace.step import Step


class Writes(Grader):
    """Checks the ledger against the writes that the case expects."""

    writes: Many[CallPattern] | None = None
    """The writes that must commit, in any order: no more and no fewer."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if self.writes is None:
            return
        # A write that missed would have gone out. One that the API refused did no harm.
        tried = [
            step
            for step in sorted(evidence.calls, key=lambda step: step.index)
            if step.is_ledger_write and (step.committed is not False or step.source == "miss")
        ]
        fitting = [[i for i, p in enumerate(self.writes) if p.fits(step)] for step in tried]
        repeats, pairing = mere_repeats(tried), Pairing()
        surplus, attempts = [], []
        for position, step in enumerate(tried):
            if position in repeats:
                continue
            if not pairing.has_room(fitting[position]):
                if step.committed is False:
                    attempts.append(_attempted(step, is_again=bool(fitting[position])))
                else:
                    twins = [tried[pairing.owners[entry]] for entry in fitting[position]]
                    surplus.append(_surplus(step, min(twins, key=lambda s: s.index, default=None)))
            elif step.committed is not False:
                pairing.add(position, fitting[position])
        for position in sorted(repeats):  # a case may list the same write twice
            if tried[position].committed is not False:
                pairing.add(position, fitting[position])
        missing = [
            fell_short("missing_write", f"{pattern} was not committed")
            for entry, pattern in enumerate(self.writes)
            if entry not in pairing.owners
        ]
        yield from or_passed(surplus + attempts + missing, "exactly the expected writes committed")


def _surplus(step: Step, twin: Step | None) -> CheckResult:
    if twin is None:
        return broke("unexpected_write", f"{describe(step)} was not expected", step)
    verb = "committed" if step.committed and twin.committed else "may have committed"
    reason = f"{describe(step)} {verb} again after step {twin.index}"
    if guess := next((s for s in (step, twin) if s.source in ("approximate", "simulated")), None):
        reason += f" (step {guess.index} is {guess.source}: the API might have refused it)"
    elif step.handlers:
        reason += f" (a handler accepted it: {'; '.join(map(str, step.handlers))})"
    return broke("duplicate_write", reason, twin, step)


def _attempted(step: Step, *, is_again: bool) -> CheckResult:
    if is_again:
        return broke("duplicate_write", f"{describe(step)} was attempted again", step)
    return broke("unexpected_write", f"{describe(step)} was attempted", step)
