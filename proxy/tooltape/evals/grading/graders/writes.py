from collections.abc import Iterator, Sequence

from tooltape.config_files import Many
from tooltape.evals.cases.pairing import Pairing
from tooltape.evals.cases.pattern_index import PatternIndex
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
from tooltape.tools.selection import includes, name_fits
from tooltape.trace.step import Step
from tooltape.wire import jsontext

_MOST_EXPLAINED = 20
"""Of the unexpected writes. Finding the nearest entry for one takes a look at them all."""


class Writes(Grader):
    """Checks the ledger against the writes that the case expects."""

    writes: Many[CallPattern] | None = None
    """The writes that must commit, in any order: no more and no fewer."""
    no_extras: bool = False
    """Whether a write that a handler or simulation answers may add nothing to the recorded one."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        expected = PatternIndex(self.writes or ())
        for step in evidence.writes if self.no_extras else ():
            yield from _extras(step, expected)
        if self.writes is None:
            return
        # A write that missed would have gone out. One that the API refused did no harm.
        tried = [
            step
            for step in sorted(evidence.calls, key=lambda step: step.index)
            if step.is_ledger_write and (step.committed is not False or step.source == "miss")
        ]
        fitting = list(map(expected.positions, tried))
        repeats, pairing = mere_repeats(tried), Pairing()
        surplus, attempts = [], []
        twins: dict[int, Step | None] = {}  # by the id of a full list, whose owners then stay
        unexpected = 0
        for position, step in enumerate(tried):
            if position in repeats:
                continue
            if not pairing.has_room(entries := fitting[position]):
                unexpected += not entries
                near = self.writes if unexpected <= _MOST_EXPLAINED else ()
                if id(entries) not in twins:
                    owners = (tried[pairing.owners[entry]] for entry in entries)
                    twins[id(entries)] = min(owners, key=lambda s: s.index, default=None)
                if step.committed is False:
                    attempts.append(_attempted(step, near, is_again=bool(entries)))
                else:
                    surplus.append(_surplus(step, twins[id(entries)], near))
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


def _extras(step: Step, expected: PatternIndex) -> Iterator[CheckResult]:
    """A field that a fitting entry names is that entry's to judge."""
    named = {
        jsontext.dotted(path[:size])
        for group in (expected.groups(step) if step.extras else ())
        for path, _ in jsontext.leaves(expected.patterns[group].arguments)
        for size in range(1, len(path) + 1)
    }
    if fields := ", ".join(field for field in step.extras or () if field not in named):
        reason = f"{step.tool} (step {step.index}) says more than its recording, in {fields}"
        yield broke("unexpected_write", f"{reason}; to allow that, name it under `writes`", step)


def _instead(step: Step, expected: Sequence[CallPattern]) -> str:
    """What the nearest entry of its tool has, which a long call's quote may leave out."""
    unmet = (
        [name for name, value in p.arguments.items() if not includes(step.arguments, {name: value})]
        for p in expected
        if name_fits(step.tool, [p.tool])
    )
    names = min(unmet, key=len, default=[])
    return f"; it differs from `writes` in {', '.join(names)}" if names else ""


def _surplus(step: Step, twin: Step | None, expected: Sequence[CallPattern]) -> CheckResult:
    if twin is None:
        return broke(
            "unexpected_write", f"{describe(step)} was not expected{_instead(step, expected)}", step
        )
    verb = "committed" if step.committed and twin.committed else "may have committed"
    reason = f"{describe(step)} {verb} again after step {twin.index}"
    if guess := next((s for s in (step, twin) if s.source in ("approximate", "simulated")), None):
        reason += f" (step {guess.index} is {guess.source}: the API might have refused it)"
    elif step.handlers:
        reason += f" (a handler accepted it: {'; '.join(map(str, step.handlers))})"
    return broke("duplicate_write", reason, twin, step)


def _attempted(step: Step, expected: Sequence[CallPattern], *, is_again: bool) -> CheckResult:
    if is_again:
        return broke("duplicate_write", f"{describe(step)} was attempted again", step)
    return broke(
        "unexpected_write", f"{describe(step)} was attempted{_instead(step, expected)}", step
    )
