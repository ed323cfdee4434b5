"""The rules that pass or block an eval."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from tooltape.evals.gate.collapse import find_collapses
from tooltape.evals.gate.comparison import compare
from tooltape.evals.gate.grounds import STRICT, caveat_warnings, settled_counts
from tooltape.evals.gate.prohibitions import new_breaches
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.report import (
    CaseResult,
    Comparison,
    Gate,
    GateMessage,
    Report,
    TrialResult,
)
from tooltape.text import counted

Level = Literal["block", "warn", "pass", "ignore"]
_Findings = Iterator[tuple[Level, GateMessage]]


def apply_gate(report: Report, baseline: Report | None, settings: GateSettings) -> Report:
    """Whatever an earlier gate made of the report is replaced."""
    comparison = compare(baseline, report, settings) if baseline else None
    found = [*_always(report), *_floor(report, comparison, settings)]
    found += [("warn", warning) for warning in caveat_warnings(report, settings)]
    if baseline and comparison:
        comparison.collapses = find_collapses(baseline, report, settings)
        found += _prohibitions(baseline, report, settings)
        found += _task_success(comparison, settings)
        found += _collapses(comparison)
        found += _spending(comparison, settings)
        found += _caveats(baseline, report, comparison)

    def at(wanted: Level) -> list[GateMessage]:
        return [finding for level, finding in found if level == wanted]

    regressions = [case.id for case in comparison.worse] if comparison else []
    leaks = [warning for warning in report.warnings if warning.rule == "leak"]
    gate = Gate(verdict="block" if at("block") else "pass", reasons=at("block") or at("pass"))
    report = replace(report, gate=gate, warnings=at("warn") + leaks, comparison=comparison)
    summary = replace(
        report.summary, regressions=regressions, declared=settled_counts(report, settings)
    )
    return replace(report, regressions=regressions, summary=summary)


def _say(
    level: Level, rule: str, message: str, cases: Iterable[str] = ()
) -> tuple[Level, GateMessage]:
    return level, GateMessage(rule=rule, message=message, cases=list(cases))


def _did_not_pass(trial: TrialResult) -> bool:
    return trial.outcome in ("fail", "inconclusive")  # an error has a rule of its own


# Each with its level, the trials that it is about, and what it says of them.
_TRIAL_RULES: dict[str, tuple[Level, Callable[[TrialResult], bool], str]] = {
    "policy": ("block", _did_not_pass, "of a policy case did not pass"),
    "error": ("block", lambda t: t.outcome == "error", "could not be run or graded"),
    "new_case": (
        "block",
        lambda t: _did_not_pass(t) and not t.wording_only,
        "of a new case did not pass",
    ),
    "every_trial": ("block", _did_not_pass, "did not pass, and there is no baseline or threshold"),
    "inconclusive": (
        "warn",
        lambda t: t.outcome == "inconclusive" and t.failure_type != STRICT,
        "fell short after a miss; record or stub the missing calls",
    ),
    "strict": ("block", lambda t: t.failure_type == STRICT, "passed only with a warning"),
    "wording": ("warn", lambda t: t.wording_only, "failed only on judged wording"),
    "words": (
        "warn",
        lambda t: t.rests_on_words,
        "rested on words alone, with no judge set up to tell a claim of success",
    ),
}


def _if_any(rule: str, cases: Iterable[CaseResult]) -> _Findings:
    level, matches, predicate = _TRIAL_RULES[rule]
    counts = {case.id: count for case in cases if (count := sum(map(matches, case.all_trials)))}
    if counts:
        yield _say(level, rule, f"{counted(sum(counts.values()), 'trial')} {predicate}", counts)


def _always(report: Report) -> _Findings:
    yield from _if_any("policy", (case for case in report.cases if case.is_policy))
    yield from _if_any("error", report.cases)
    if left := report.summary.unfinished:
        message = f"the eval is unfinished, with {counted(left, 'trial')} to go"
        yield _say("block", "unfinished", message, (c.id for c in report.cases if c.unfinished))
    for rule in ("inconclusive", "wording", "words"):
        yield from _if_any(rule, report.cases)


def _floor(report: Report, comparison: Comparison | None, settings: GateSettings) -> _Findings:
    """With no threshold, a case that has no baseline must pass every trial."""
    summary, ordinary = report.summary, [case for case in report.cases if not case.is_policy]
    if settings.threshold is not None:
        is_met = summary.success_rate >= settings.threshold
        message = (
            f"the success rate of {summary.success_rate:.1%} {'meets' if is_met else 'is under'} "
            f"the threshold of {settings.threshold:.1%}"
        )
        yield _say("pass" if is_met else "block", "threshold", message)
    elif comparison:
        new = set(comparison.new_cases)
        yield from _if_any("new_case", (case for case in ordinary if case.id in new))
        yield from _if_any("strict", ordinary)
    else:
        yield from _if_any("every_trial", ordinary)
    if summary.outcomes["pass"] == summary.trials:
        yield _say("pass", "every_trial", "every trial passed")


def _task_success(comparison: Comparison, settings: GateSettings) -> _Findings:
    if (success := comparison.success) is None:
        yield _say("warn", "too_small", "no case has results in both evals; nothing was compared")
        return
    move = f"{success.baseline:.1%} to {success.candidate:.1%}, p = {comparison.p_value:.2g}"
    worse = [case.id for case in comparison.worse]
    if comparison.significantly_worse:
        yield _say("block", "success", f"task success is significantly worse ({move})", worse)
        return
    yield _say("pass", "success", f"task success is not significantly worse ({move})")
    collapsed = {case.id for case in comparison.collapses}
    if worse := [name for name in worse if name not in collapsed]:
        yield _say("warn", "worse", "some cases got worse, but the total is within chance", worse)
    if comparison.too_small:
        drop = comparison.detectable_drop
        reach = f"any fall under {drop * 100:.0f} points" if drop else "even a large fall"
        message = f"the sample is too small to tell: it may miss {reach}; add cases or trials"
        yield _say("warn", "too_small", message)


def _prohibitions(baseline: Report, report: Report, settings: GateSettings) -> _Findings:
    for failure_type, cases in new_breaches(baseline, report).items():
        message = f"a prohibition is broken ({failure_type}) that never was in the baseline"
        yield _say(settings.new_prohibition, "new_prohibition", message, cases)


def _collapses(comparison: Comparison) -> _Findings:
    if comparison.significantly_worse:  # which names these cases too
        return
    for case in comparison.collapses:
        message = (
            f"a case fell from {case.baseline_passed} of {case.baseline_trials} "
            f"to {case.passed} of {case.trials}"
        )
        if case.blocks:
            yield _say("block", "collapse", message, [case.id])
        else:
            remedy = "'tooltape eval --resume' with --baseline runs the trials that can tell"
            yield _say("warn", "collapse", f"{message}, which may be luck; {remedy}", [case.id])


def _spending(comparison: Comparison, settings: GateSettings) -> _Findings:
    for rule, action, change, noun, shown in (
        ("steps", settings.steps, comparison.calls, "tool calls", "{:.1f}".format),
        ("cost", settings.cost, comparison.cost_usd, "cost", "${:.4f}".format),
    ):
        if change is None:
            if action == "block":
                yield _say("warn", rule, f"the {noun} per trial could not be compared")
        elif round(change.candidate - change.baseline * (1 + settings.max_increase), 9) > 0:
            message = (
                f"the {noun} per trial rose by over {settings.max_increase:.0%}, "
                f"from {shown(change.baseline)} to {shown(change.candidate)}"
            )
            yield _say(action, rule, message)


def _never_passed(report: Report) -> set[str]:
    return {c.id for c in report.cases if c.trials and all(map(_did_not_pass, c.all_trials))}


def _caveats(baseline: Report, report: Report, comparison: Comparison) -> _Findings:
    stuck = sorted(_never_passed(baseline) & _never_passed(report))
    gaps = [
        case.id
        for case in baseline.cases
        if case.unfinished or any(trial.outcome == "error" for trial in case.trials)
    ]
    for rule, cases, message in (
        ("new_cases", comparison.new_cases, "new cases have no baseline to compare with"),
        ("removed_cases", comparison.removed_cases, "cases of the baseline were not run"),
        ("edited_cases", comparison.edited_cases, "cases or their cassettes have changed"),
        ("never_passed", stuck, "cases passed no trial in either eval, so they cannot get worse"),
        ("baseline_gaps", gaps, "the baseline's errors and unfinished trials are left out"),
    ):
        if cases:
            yield _say("warn", rule, message, cases)
