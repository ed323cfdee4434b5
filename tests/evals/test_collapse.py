"""What one case can block by itself: a newly broken prohibition, or a collapse."""

import json
from random import Random

import pytest

from tests.support.made_evals import block_rate, collapse_block_rate, made_report
from tests.support.offline import exchange
from tooltape.evals.gate.collapse import more_trials

FLAKY = {"coin": "PFF", "dice": "PPF"}, {"coin": "PPF", "dice": "PFF"}
"""Two cases in the baseline and now. Either could have fallen from 3 of 3 to 0 of 3 by luck."""


def blocks(report):
    is_blocked = report.gate.verdict == "block"
    return {reason.rule: reason.cases for reason in report.gate.reasons if is_blocked}


def beside_flaky(before, after, **options):
    baseline = made_report(FLAKY[0] | {"a": before})
    return made_report(FLAKY[1] | {"a": after}, baseline, per_case=3, **options)


def test_a_flaky_case_does_not_hide_three_double_refunds():
    baseline = made_report({"flaky": "PPF", "refund": "PPP"})
    report = made_report({"flaky": "PFP", "refund": "DDD"}, baseline)
    assert not report.comparison.significantly_worse
    assert blocks(report) == {"new_prohibition": ["refund"], "collapse": ["refund"]}
    assert more_trials(report) == {}


@pytest.mark.parametrize(
    ("before", "after", "is_blocked"),
    [
        ("PPP", "PPD", True),
        ("FFF", "PPD", True),
        ("PPU", "PPD", True),
        ("PPD", "PDD", False),
        ("PPP", "PPF", False),
        ("PPP", "FFFPPD", True),
    ],
)
def test_a_prohibition_blocks_if_that_case_never_broke_it(before, after, is_blocked):
    assert blocks(beside_flaky(before, after)) == ({"new_prohibition": ["a"]} if is_blocked else {})


@pytest.mark.parametrize("action", ["warn", "ignore"])
def test_the_setting_lets_a_new_prohibition_through(action):
    report = beside_flaky("PPP", "PPD", gate={"new_prohibition": action})
    is_warned = "new_prohibition" in [warning.rule for warning in report.warnings]
    assert (blocks(report), is_warned) == ({}, action == "warn")


def test_a_gain_elsewhere_does_not_hide_a_collapse():
    baseline = made_report({"fell": "PPP", "rose": "FFF", "flaky": "PPF"})
    report = made_report({"fell": "FFF", "rose": "PPP", "flaky": "PPF"}, baseline)
    assert blocks(report) == {"collapse": ["fell"]}


def test_a_collapse_that_may_be_luck_warns_and_asks_for_trials_until_it_is_certain():
    first = beside_flaky("PPP", "FFF")
    assert (blocks(first), more_trials(first)) == ({}, {"a": 3})
    assert [w.cases for w in first.warnings if w.rule == "collapse"] == [["a"]]
    assert more_trials(beside_flaky("PPP", "F" * 6)) == {"a": 5}
    last = beside_flaky("PPP", "F" * 11)
    assert (blocks(last), more_trials(last)) == ({"collapse": ["a"]}, {})


def test_a_pass_clears_a_collapse_and_extra_trials_count_in_no_rate():
    first, cleared = beside_flaky("PPP", "FFF"), beside_flaky("PPP", "FFFFPP")
    assert (blocks(cleared), more_trials(cleared)) == ({}, {})
    assert cleared.summary == first.summary
    assert cleared.comparison.p_value == first.comparison.p_value


def test_an_error_in_an_extra_trial_blocks_and_ends_them():
    report = beside_flaky("PPP", "FFFEEE")
    assert (blocks(report), more_trials(report)) == ({"error": ["a"]}, {})


def test_a_deep_fall_in_many_trials_needs_no_more():
    baseline = made_report({"fell": "P" * 10, "rose": "F" * 10})
    report = made_report({"fell": "P" + "F" * 9, "rose": "P" * 10}, baseline)
    assert (blocks(report), more_trials(report)) == ({"collapse": ["fell"]}, {})


def test_a_baseline_of_one_trial_is_judged_at_max_trials():
    def after(marks):
        return made_report({"a": marks}, made_report({"a": "P"}), {"max_trials": 6}, per_case=1)

    assert (blocks(after("FFFF")), more_trials(after("FFFF"))) == ({}, {"a": 2})
    assert blocks(after("FFFFFF")) == {"collapse": ["a"]}


@pytest.mark.parametrize("kind", ["equal", "varied", "mixed"])
def test_one_case_of_50_that_falls_from_always_to_never_is_blocked(kind):
    assert collapse_block_rate(Random(0), kind, rounds=20) >= 0.9


def test_an_unchanged_agent_with_a_few_very_flaky_cases_is_spared():
    assert block_rate(Random(0), "mixed", 1, rounds=200) <= 0.05


def test_eval_runs_the_extra_trials_and_a_later_eval_replaces_them(tooltape):
    tooltape.write("tooltape.yaml", "{agent: {command: sh}, gate: {max_trials: 4}}")
    scripts = {"fell": "test ! -e new", "rose": "test -e new"}
    scripts["unlucky"] = "test ! -e new -o $TOOLTAPE_TRIAL = 1"
    for name, script in scripts.items():
        tooltape.write(f"cases/{name}.yaml", f"instruction: {script}")
    tooltape.run("eval", "--trials", 1, "--out", "old")
    tooltape.write("new", "")
    tooltape.run("eval", "--trials", 1, "--out", "out")
    done = tooltape.run("eval", "--resume", "out", "--baseline", "old", "--json")
    report = json.loads(done.stdout)
    extra = {case["id"]: len(case["extra_trials"]) for case in report["cases"]}
    assert (done.returncode, extra) == (1, {"fell": 3, "rose": 0, "unlucky": 1})
    assert [(r["rule"], r["cases"]) for r in report["gate"]["reasons"]] == [("collapse", ["fell"])]
    assert report["summary"]["trials"] == 3
    assert tooltape.run("compare", "old", "out").returncode == 1
    tooltape.run("eval", "--trials", 1, "--out", "out")
    assert [path.name for path in (tooltape.folder / "out/fell").iterdir()] == ["0"]


def test_another_forbidden_tool_is_another_prohibition(tooltape, offline):
    offline.record(exchange("GET http://shop.test/a", "a"), exchange("GET http://shop.test/b", "b"))
    tooltape.write("tooltape.yaml", "agent: {command: sh}")
    case = {"instruction": "curl -s http://shop.test/$(cat path)", "cassettes": "tape.jsonl"}
    tooltape.write("cases/a.json", json.dumps(case | {"expect": {"must_not_call": "GET *"}}))
    for path in "ab":
        tooltape.write("path", path)
        tooltape.run("eval", "--trials", 1, "--out", path)
    assert tooltape.run("compare", "a", "a").returncode == 0
    done = tooltape.run("compare", "a", "b")
    assert (done.returncode, "(forbidden_call)" in done.stdout) == (1, True)
