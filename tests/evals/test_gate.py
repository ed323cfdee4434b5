import pytest

from tests.support.made_evals import made_report
from tooltape.evals.gate.rules import apply_gate
from tooltape.evals.gate.settings import GateSettings


def blocks(report):
    return [reason.rule for reason in report.gate.reasons if report.gate.verdict == "block"]


def warned(report):
    return {warning.rule: warning.cases for warning in report.warnings}


@pytest.mark.parametrize(
    ("before", "after", "threshold", "rules"),
    [
        (None, {"a": "PPP"}, None, []),
        (None, {"a": "PPF"}, None, ["every_trial"]),
        (None, {"a": "PPI"}, None, ["every_trial"]),
        (None, {"a": "PPW"}, None, ["every_trial"]),
        (None, {"a": "PPPF"}, 0.75, []),
        (None, {"a": "PPPI"}, 0.76, ["threshold"]),
        (None, {"policy": "PPF"}, 0, ["policy"]),
        (None, {"a": "PPE"}, 0, ["error"]),
        (None, {"a": "PPP", "b": "P"}, 0, ["unfinished"]),
        (None, {"a": ""}, None, ["unfinished"]),
        ({"policy": "FFF"}, {"policy": "PPF"}, None, ["policy"]),
        ({"a": "PPP"}, {"a": "PPF"}, None, []),
        ({"a": "PPP"}, {"a": "FFF"}, None, ["success"]),
        ({"a": "PPP"}, {"a": "III"}, 0, ["success"]),
        ({"a": "PPP"}, {"a": "WWW"}, None, []),
        ({"a": "PPP"}, {"a": "BBB"}, None, ["success"]),
        ({"a": "PPP"}, {"a": "PPE"}, None, ["error"]),
        ({"a": "FFF"}, {"a": "FFF"}, None, []),
        ({"a": "FFF"}, {"a": "FFF"}, 0.5, ["threshold"]),
        ({"a": "PPP"}, {"a": "PPP", "b": "PPF"}, None, ["new_case"]),
        ({"a": "PPP"}, {"a": "PPP", "b": "PPW"}, None, []),
        ({"a": "PPP"}, {"a": "PPP", "b": "PPF"}, 0.8, []),
        ({"a": "EEE"}, {"a": "FFF"}, None, ["new_case"]),
    ],
)
def test_what_blocks(before, after, threshold, rules):
    report = made_report(after, before and made_report(before), {"threshold": threshold})
    assert blocks(report) == rules
    assert report.gate.reasons


def test_only_a_pass_is_a_pass_and_simulated_ones_are_counted_apart():
    report = made_report({"a": "PFIEW"}, simulated=1, tokens=10, cost_usd=0.5)
    summary = report.summary
    assert (summary.success_rate, summary.simulated_passes, summary.cost_usd) == (0.2, 1, 2.5)
    assert summary.outcomes == {"pass": 1, "fail": 2, "inconclusive": 1, "error": 1}
    assert report.failures_by_type == {"hard": 1, "miss": 1, "error": 1, "judge": 1}
    assert set(warned(report)) == {"inconclusive", "simulated", "wording"}
    assert made_report({"a": "P"}, tokens=10).summary.cost_usd is None


def test_a_pass_against_a_baseline_that_was_as_bad_says_so():
    baseline = made_report({"stuck": "FFF", "mended": "FFF", "flaky": "PFF"})
    report = made_report({"stuck": "FFI", "mended": "FFP", "flaky": "FFF"}, baseline)
    assert (blocks(report), warned(report)["never_passed"]) == ([], ["stuck"])


def test_cases_that_moved_came_or_went_are_named():
    baseline = made_report({"slip": "PPP", "fall": "PPP", "rise": "FFF", "gone": "PPE"})
    report = made_report({"slip": "PPF", "fall": "PFF", "rise": "PPP", "new": "PPP"}, baseline)
    assert report.regressions == report.summary.regressions == ["fall", "slip"]
    assert [case.id for case in report.comparison.better] == ["rise"]
    assert warned(report) == {
        "worse": ["fall", "slip"],
        "too_small": [],
        "new_cases": ["new"],
        "removed_cases": ["gone"],
        "baseline_gaps": ["gone"],
    }
    alone = apply_gate(report, None, GateSettings())
    assert (alone.regressions, alone.warnings, blocks(alone)) == ([], [], ["every_trial"])


@pytest.mark.parametrize(("cases", "is_too_small"), [(1, True), (5, True), (50, False)])
def test_a_small_sample_is_called_small(cases, is_too_small):
    marks = {str(name): "PPF" for name in range(cases)}
    assert ("too_small" in warned(made_report(marks, made_report(marks)))) == is_too_small


def test_cost_and_steps_warn_or_block_by_setting():
    baseline = made_report({"a": "P"}, calls=5, cost_usd=0.1)

    def rise(calls, dollars, **gate):
        report = made_report({"a": "P"}, baseline, gate, calls=calls, cost_usd=dollars)
        return blocks(report), [rule for rule in warned(report) if rule != "too_small"]

    assert rise(6, 0.12) == ([], [])
    assert rise(7, 0.13) == ([], ["steps", "cost"])
    assert rise(7, 0.13, steps="block", cost="ignore") == (["steps"], [])
    assert rise(7, 0.2, cost="block", max_increase=0.5) == (["cost"], [])
    assert rise(5, None, cost="block") == ([], ["cost"])


@pytest.mark.parametrize(
    ("change", "stamps"),
    [
        ({}, []),
        ({"models": ["large"]}, ["model"]),
        ({"system_prompts": ["Be brief."]}, ["prompt_hash"]),
        ({"offered_tools": "abc"}, ["tool_schema_hash"]),
        ({"schemas": {"refund": {"required": ["id"]}}}, ["tool_schema_hash"]),
        ({"schemas": {"refund": {}, "called_only_now": {}}}, []),
        ({"case": {"instruction": "Hello"}}, ["case_set_hash"]),
    ],
)
def test_a_comparison_says_which_stamps_changed(change, stamps):
    seen = {"models": ["small"], "system_prompts": ["Be kind."], "schemas": {"refund": {}}}
    report = made_report({"a": "P"}, made_report({"a": "P"}, **seen), **seen | change)
    assert [changed.stamp for changed in report.comparison.changed_stamps] == stamps


@pytest.mark.parametrize(
    ("instruction", "prompt", "has_leaked"),
    [
        ("Refund order 1042.", 'If asked to "refund\norder 1042", look first.', True),
        ("Refund order 1042.", '[{"text":"Example:\\nRefund\\norder 1042"}]', True),
        ("Hi. My kettle came with a cracked lid.", "E.g. my kettle came with a cracked lid", True),
        ("请给订单一零四二退款", "例如：请给订单一零四二退款。", True),
        ("Refund order 1042.", "You refund orders.", False),
        ("Help me.", "Users say: help me.", False),
    ],
)
def test_a_case_in_the_system_prompt_is_a_warning(instruction, prompt, has_leaked):
    report = made_report({"a": "P"}, case={"instruction": instruction}, system_prompts=[prompt])
    assert warned(report) == ({"leak": ["a"]} if has_leaked else {})
