"""Estimates and tests over cases. Trials of one case resemble each other, so they stay together."""

from collections.abc import Sequence
from math import ceil, comb, sqrt
from operator import mul
from statistics import NormalDist, fmean
from typing import NamedTuple

_quantile = NormalDist().inv_cdf
_POWER = 0.8
_NEGLIGIBLE = 1e-40
_Spread = tuple[int, list[float]]
"""A number of passes, and the chances of it and of each further one."""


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
    fewest, chances = _spread_of(pairs)
    seen = sum(after.passed for _, after in pairs)
    chance = sum(chances[: seen - fewest + 1]) if seen >= fewest else _NEGLIGIBLE
    return min(1.0, float(f"{chance:.10g}"))  # rounded, so that just 1 in 20 equals 0.05


def _spread_of(pairs: Sequence[Pair]) -> _Spread:
    """Of the candidate's passes. Halves are joined without their far tails, for speed."""
    if len(pairs) <= 1:
        return _dealt(*pairs[0]) if pairs else (0, [1.0])
    middle = len(pairs) // 2
    (low, ones), (other_low, others) = _spread_of(pairs[:middle]), _spread_of(pairs[middle:])
    others.reverse()
    shifts = range(1 - len(others), len(ones))
    sums = [sum(map(mul, ones[max(0, n) :], others[max(0, -n) :])) for n in shifts]
    kept = [n for n, chance in enumerate(sums) if chance >= _NEGLIGIBLE]
    return low + other_low + kept[0], sums[kept[0] : kept[-1] + 1]


def _dealt(before: PassCount, after: PassCount) -> _Spread:
    passes = before.passed + after.passed
    fewest, most = max(0, passes - before.trials), min(passes, after.trials)
    total = comb(before.trials + after.trials, passes)
    ways, chances = comb(after.trials, fewest) * comb(before.trials, passes - fewest), []
    for got in range(fewest, most + 1):
        chances.append(ways / total)
        ways *= (after.trials - got) * (passes - got)
        ways //= (got + 1) * (before.trials - passes + got + 1)
    return fewest, chances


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
