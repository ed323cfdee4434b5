from itertools import combinations, product
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.made_evals import block_rate, difficulties, drawn_report
from tooltape.evals.gate import statistics
from tooltape.evals.gate.statistics import PassCount, success_interval

tallies = st.integers(1, 3).flatmap(lambda n: st.builds(PassCount, st.integers(0, n), st.just(n)))


def draws(tally, k):
    return list(combinations([True] * tally.passed + [False] * (tally.trials - tally.passed), k))


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_pass_k_is_the_mean_over_every_draw(k):
    cases = [PassCount(passed, 4) for passed in (0, 1, 2, 3, 4, 4)]
    every = [draw for case in cases for draw in draws(case, k)]
    assert statistics.pass_hat_k(cases, k) == pytest.approx(fmean(map(all, every)))
    assert statistics.pass_at_k(cases, k) == pytest.approx(fmean(map(any, every)))


@given(st.lists(st.tuples(tallies, tallies), max_size=3))
def test_the_p_value_is_that_of_every_shuffle_within_cases(pairs):
    shuffles = [map(sum, draws(statistics.pooled(pair), pair[1].trials)) for pair in pairs]
    seen = sum(after.passed for _, after in pairs)
    expected = fmean(sum(passes) <= seen for passes in product(*shuffles))
    assert statistics.p_worse(pairs) == pytest.approx(expected)


@given(st.lists(tallies, min_size=1, max_size=20))
def test_the_interval_holds_the_rate_and_is_never_a_point(cases):
    low, high = success_interval(cases)
    assert 0 <= low <= statistics.pooled(cases).rate <= high <= 1
    assert high - low > 0.05


def test_trials_that_always_agree_count_as_one():
    assert success_interval([PassCount(9, 9)] * 10) == pytest.approx((0.7225, 1), abs=1e-4)
    assert success_interval([PassCount(0, 9)] * 10) == pytest.approx((0, 0.2775), abs=1e-4)
    split = [PassCount(9, 9), PassCount(0, 9)] * 5
    assert success_interval(split) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert success_interval([PassCount(4, 9), PassCount(5, 9)] * 5)[0] > 0.35


def test_the_interval_covers_the_true_rate_when_cases_differ():
    random = Random(0)
    reports = [drawn_report(random, difficulties(random, "varied", 20)) for _ in range(300)]
    intervals = [report.summary.success_interval for report in reports]
    assert fmean(low <= 0.8 <= high for low, high in intervals) > 0.92


def test_p95_is_a_value_that_occurred():
    assert [statistics.percentile(range(1, n + 1), 95) for n in (1, 20, 101)] == [1, 19, 96]


@pytest.mark.parametrize("kind", ["equal", "varied"])
def test_the_gate_spares_an_unchanged_agent_and_blocks_a_fall_to_60_percent(kind):
    assert block_rate(Random(0), kind, 1, rounds=300) <= 0.05
    assert block_rate(Random(0), kind, 0.75, rounds=50) >= 0.8
