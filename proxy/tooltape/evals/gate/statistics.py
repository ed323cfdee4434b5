"""Estimates and tests over cases. Trials of one case resemble each other, so they stay together."""

from collections.abc import Sequence
from math import ceil, comb, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

_quantile = NormalDist().inv_cdf
_POWER = 0.8


class PassCount(NamedTuple):
    """How many of one case's trials passed. It has one trial at least."""

    passed: int
    trials: int

    @property
    def rate(self) -> float:
        return self.passed / self.trials


Pair = tuple[PassCount, PassCount]
"""A case in the baseline and in the candidate."""


def pooled(tallies: Sequence[PassCount]) -> PassCount:
    return PassCount(sum(t.passed for t in tallies), sum(t.trials for t in tallies))


def pass_hat_k(tallies: Sequence[PassCount], k: int) -> float:
    """The chance that all of k trials pass, from all ways to draw k of a case's trials."""
    return fmean(comb(t.passed, k) / comb(t.trials, k) for t in tallies)


def pass_at_k(tallies: Sequence[PassCount], k: int) -> float:
    """The chance that at least one of k trials passes."""
    return fmean(1 - comb(t.trials - t.passed, k) / comb(t.trials, k) for t in tallies)


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is a value that occurred."""
    return sorted(values)[ceil(percent * len(values) / 100) - 1]


def success_interval(tallies: Sequence[PassCount]) -> tuple[float, float]:
    """Wilson's 95% interval, for the number of independent trials that these are worth."""
    if not tallies:
        return 0.0, 1.0
    rate, trials = pooled(tallies).rate, pooled(tallies).trials
    spread = _quantile(0.975) ** 2 * _design_effect(tallies) / trials
    centre = (rate + spread / 2) / (1 + spread)
    half = sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return (centre - half if rate > 0 else 0.0), (centre + half if rate < 1 else 1.0)


def _design_effect(tallies: Sequence[PassCount]) -> float:
    """How many trials are worth one independent trial."""
    total, cases = pooled(tallies), len(tallies)
    worst = sum(t.trials**2 for t in tallies) / total.trials  # a case's trials always agree
    if cases == 1 or total.passed in (0, total.trials):
        return worst
    scatter = sum((t.passed - total.rate * t.trials) ** 2 for t in tallies) * cases / (cases - 1)
    seen = min(max(scatter / (total.passed * (1 - total.rate)), 1.0), worst)
    return (seen * (cases - 1) + worst) / cases  # few cases say little, so lean to the worst


def p_worse(pairs: Sequence[Pair]) -> float:
    """One-sided and exact: Fisher's test, stratified by case.

    If the agent is unchanged, a case's passes fall on its baseline and candidate trials at random.
    This is the chance that the candidate then gets, over all cases, as few as it did or fewer.
    """
    chances, seen = [1.0], 0  # both count the passes beyond the fewest that it could have got
    for before, after in pairs:
        passes = before.passed + after.passed
        fewest, most = max(0, passes - before.trials), min(passes, after.trials)
        if fewest == most:
            continue
        seen += after.passed - fewest
        ways = comb(before.trials + after.trials, passes)
        sums = [0.0] * (len(chances) + most - fewest)
        for got in range(fewest, most + 1):
            share = comb(after.trials, got) * comb(before.trials, passes - got) / ways
            for index, chance in enumerate(chances, got - fewest):
                sums[index] += chance * share
        chances = sums
    # Rounded, so that a chance of just 1 in 20 equals 0.05.
    return min(1.0, float(f"{sum(chances[: seen + 1]):.10g}"))


def detectable_drop(pairs: Sequence[Pair], alpha: float) -> float | None:
    """The smallest even fall that `p_worse` finds four times in five, by normal approximation."""
    if not pairs:
        return None
    before, after = pooled([p[0] for p in pairs]), pooled([p[1] for p in pairs])
    scale = 1 / before.trials + 1 / after.trials
    for points in range(1, int(before.rate * 100) + 1):
        drop = points / 100
        fallen = max(0.0, before.rate - drop)
        mean = (before.passed + fallen * after.trials) / (before.trials + after.trials)
        by_chance = sqrt(mean * (1 - mean) * scale)
        noise = sqrt(
            before.rate * (1 - before.rate) / before.trials + fallen * (1 - fallen) / after.trials
        )
        if drop >= _quantile(1 - alpha) * by_chance + _quantile(_POWER) * noise + scale / 2:
            return drop
    return None
