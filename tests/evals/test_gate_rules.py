"""What the gate names and counts, beyond its verdict."""

import pytest
from msgspec.structs import astuple

from tests.support.made_evals import made_eval, made_report
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.reporting import build_report


def named(messages):
    return {message.rule: message.cases for message in messages}


def report_of(trials, baseline=None):
    """Each case has one passing trial, with the record that is given for it."""
    made = made_eval(dict.fromkeys(trials, "P"))
    for name, record in trials.items():
        made.trials[name] = made_eval({name: "P"}, **record).trials[name]
    return build_report(made, baseline, GateSettings())


@pytest.mark.parametrize(
    ("before", "after", "reasons"),
    [
        (None, {"a": "PP"}, {"every_trial": []}),
        ({"a": "PF"}, {"a": "PF"}, {"success": []}),
        (None, {"a": "PP", "b": "P"}, {"unfinished": ["b"]}),
        (None, {"policy": "F", "a": "F"}, {"policy": ["policy"], "every_trial": ["a"]}),
    ],
)
def test_a_verdict_gives_its_own_reasons_and_their_cases(before, after, reasons):
    assert named(made_report(after, before and made_report(before)).gate.reasons) == reasons


def test_only_passes_are_warned_of_as_simulated():
    report = made_report({"a": "P", "b": "F"}, simulated=1)
    assert named(report.warnings) == {"simulated": ["a"]}


def test_an_inconclusive_trial_gives_the_miss_and_then_the_failure():
    (trial,) = made_report({"a": "I"}, reason="no refund").cases[0].trials
    assert trial.reason.startswith("a miss")
    assert trial.reason.endswith("no refund")


def test_a_significant_fall_is_not_also_called_chance_or_a_small_sample():
    report = made_report({"a": "FFF"}, made_report({"a": "PPP"}))
    assert (named(report.gate.reasons), report.warnings) == ({"success": ["a"]}, [])
    assert not report.comparison.too_small


def test_a_small_sample_says_what_fall_it_may_miss():
    marks = dict.fromkeys("abcde", "PPP")
    (warning,) = made_report(marks, made_report(marks)).warnings
    assert (warning.rule, "42 points" in warning.message) == ("too_small", True)
    assert made_report(marks, made_report(marks), {"detect_drop": 0.42}).warnings == []


def test_a_case_with_only_errors_is_not_compared_and_the_gate_says_that_nothing_was():
    report = made_report({"a": "EE"}, made_report({"a": "PP"}))
    assert (report.comparison.paired_cases, named(report.warnings)) == (0, {"too_small": []})


def test_a_case_that_moved_shows_its_passes_and_trials_without_errors():
    comparison = made_report({"a": "PFFE"}, made_report({"a": "PPEE"})).comparison
    assert [astuple(case) for case in comparison.worse] == [("a", 2, 2, 1, 3)]


def test_edited_and_removed_cases_and_a_baselines_unfinished_ones_are_named():
    baseline = made_report({"a": "PP", "b": "P"} | dict.fromkeys("zyxwvu", "PP"))
    warnings = named(made_report({"a": "PP"}, baseline, case={"instruction": "Hi"}).warnings)
    assert (warnings["edited_cases"], warnings["baseline_gaps"]) == (["a"], ["b"])
    assert warnings["removed_cases"] == ["b", "u", "v", "w", "x", "y", "z"]


def test_a_rise_of_just_the_allowed_share_does_not_block():
    gate = {"cost": "block", "max_increase": 0.2}
    report = made_report({"a": "P"}, made_report({"a": "P"}, cost_usd=3.0), gate, cost_usd=3.6)
    assert report.gate.verdict == "pass"


def test_a_baseline_of_unknown_cost_is_not_taken_to_be_free():
    report = made_report({"a": "P"}, made_report({"a": "P"}), {"cost": "block"}, cost_usd=1.0)
    assert (report.gate.verdict, report.comparison.cost_usd) == ("pass", None)


def test_a_trial_that_called_no_model_costs_nothing():
    baseline = report_of({"a": {"cost_usd": 0.5}, "b": {}})
    cost = report_of({"a": {"cost_usd": 0.5}, "b": {"cost_usd": 1.0}}, baseline).comparison.cost_usd
    assert (cost.baseline, cost.candidate) == (0.25, 0.75)


def test_the_calls_of_a_trial_that_ended_in_an_error_do_not_count():
    made = made_eval({"a": "PE"}, calls=90)
    made.trials["a"][0] = made_eval({"a": "P"}, calls=2).trials["a"][0]
    report = build_report(made, made_report({"a": "PP"}, calls=2), GateSettings())
    assert report.comparison.calls.candidate == 2


OLD = {"system_prompts": ["Be kind."], "offered_tools": "old"}
NEW = {"system_prompts": ["Be brief."], "offered_tools": "new"}


@pytest.mark.parametrize(
    ("after", "stamps"),
    [
        ({"a": OLD, "b": OLD, "c": NEW}, {"case_set_hash"}),
        ({"a": OLD, "b": NEW}, {"prompt_hash", "tool_schema_hash"}),
        ({"c": NEW}, {"prompt_hash", "tool_schema_hash", "case_set_hash"}),
    ],
    ids=["only a new case", "one old case", "no case in common"],
)
def test_a_prompt_or_tool_that_only_a_new_case_shows_is_no_change(after, stamps):
    comparison = report_of(after, report_of({"a": OLD, "b": OLD})).comparison
    assert {change.stamp for change in comparison.changed_stamps} == stamps


def test_one_changed_schema_among_several_is_a_change():
    baseline = made_report({"a": "P"}, schemas={"look": {}, "refund": {}})
    report = made_report({"a": "P"}, baseline, schemas={"look": {}, "refund": {"required": ["id"]}})
    assert [change.stamp for change in report.comparison.changed_stamps] == ["tool_schema_hash"]
