"""Cases that stopped passing, each judged on its own trials.

A case passed 3 of 3 trials in the baseline and now passes 0 of 3. Luck does that to one of fifty
flaky cases in about every fifth eval, so it is not yet proof. If the case goes on to fail 30 of
30, luck is no explanation, whatever the other cases did. One pass on the way clears it.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache

from tooltape.evals.gate.comparison import COLLAPSE_SHARE, paired_cases, task_success
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.gate.statistics import Pair, PassCount, p_worse
from tooltape.evals.results.report import Collapse, Report


def find_collapses(baseline: Report, candidate: Report, settings: GateSettings) -> list[Collapse]:
    pairs = {
        new.id: (task_success(old.trials), task_success(new.all_trials))
        for old, new in paired_cases(baseline, candidate)
    }
    return list(_collapses(pairs, settings))


def _collapses(pairs: Mapping[str, Pair], settings: GateSettings) -> Iterator[Collapse]:
    # Many cases have the same counts, so each question is asked once.
    alike, failures_needed = Counter(pairs.values()), cache(_failures_needed)
    at_worst = {pair: _chance_at_worst(pair) for pair in alike}

    @cache
    def rivals(own: Pair, chance: float) -> int:
        """The other flaky cases whose passes, dealt out anew, could look as bad as that."""
        return sum(n - (pair == own) for pair, n in alike.items() if at_worst[pair] <= chance)

    for name, (before, after) in pairs.items():
        if after.rate >= before.rate:
            continue
        level = settings.alpha * COLLAPSE_SHARE / len(pairs)
        chance = p_worse([(before, after)])
        needed = after.trials if chance <= level else None
        if not needed and not after.passed:
            needed = failures_needed(before, level, settings.max_trials)
        if needed:
            suspects = 1 + rivals((before, after), chance)
            yield Collapse(
                id=name,
                baseline_passed=before.passed,
                baseline_trials=before.trials,
                passed=after.passed,
                trials=after.trials,
                lacking_trials=max(0, needed - after.trials),
                blocks=after.trials >= needed or chance * suspects <= settings.alpha,
            )


def _failures_needed(before: PassCount, level: float, most: int) -> int | None:
    """In a row. A short baseline cannot make any number enough, but "always" to "never" counts."""
    enough = (n for n in range(1, most + 1) if p_worse([(before, PassCount(0, n))]) <= level)
    return next(enough, most if before.rate == 1 else None)


def _chance_at_worst(pair: Pair) -> float:
    """If its passes had all come in the baseline. A case that is not flaky has none."""
    before, after = pair
    passes = before.passed + after.passed
    early = min(passes, before.trials)
    worst = PassCount(early, before.trials), PassCount(passes - early, after.trials)
    return p_worse([worst]) if any(0 < count.rate < 1 for count in pair) else math.inf


def more_trials(report: Report) -> dict[str, int]:
    """By case, how many to run next. They double, since luck mostly shows within a few."""
    is_decided = report.gate.verdict == "block" and any(
        reason.rule != "collapse" for reason in report.gate.reasons
    )
    collapses = report.comparison.collapses if report.comparison else []
    if is_decided or any(not collapse.lacking_trials for collapse in collapses):
        return {}
    return {case.id: min(case.trials, case.lacking_trials) for case in collapses}
