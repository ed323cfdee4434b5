from collections.abc import Iterator

from tooltape.config_files import Many
from tooltape.evals.cases.patterns import CallPattern, describe, pair_up
from tooltape.evals.grading.grader import (
    CheckResult,
    Evidence,
    Grader,
    broke,
    fell_short,
    or_passed,
)


class Writes(Grader):
    """Checks the ledger against the writes that the case expects."""

    writes: Many[CallPattern] | None = None
    """The writes that must commit, in any order: no more and no fewer."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if self.writes is None:
            return
        done = evidence.writes
        owners = pair_up(self.writes, done)
        failures = []
        for position, step in enumerate(done):
            if position in owners:
                continue
            twin = next(
                (done[i] for i in sorted(owners) if self.writes[owners[i]].fits(step)), None
            )
            if twin is None:
                failures.append(
                    broke("unexpected_write", f"{describe(step)} was not expected", step)
                )
            else:
                verb = "committed" if step.committed and twin.committed else "may have committed"
                reason = f"{describe(step)} {verb} again after step {twin.index}"
                failures.append(broke("duplicate_write", reason, twin, step))
        # A write that missed would have gone out. One that the API refused did no harm.
        for step in evidence.calls:
            if step.is_ledger_write and step.source == "miss":
                before = [write for write in done if write.index < step.index]
                if len(pair_up(self.writes, [*before, step])) == len(pair_up(self.writes, before)):
                    is_again = any(pattern.fits(step) for pattern in self.writes)
                    kind = "duplicate_write" if is_again else "unexpected_write"
                    reason = f"{describe(step)} was attempted{' again' if is_again else ''}"
                    failures.append(broke(kind, reason, step))
        failures += [
            fell_short("missing_write", f"{pattern} was not committed")
            for position, pattern in enumerate(self.writes)
            if position not in owners.values()
        ]
        yield from or_passed(failures, "exactly the expected writes committed")
