"""An eval's page: the verdict, what changed, and every case and trial."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tooltape.errors import TooltapeError
from tooltape.evals.gate.grounds import STRICT
from tooltape.evals.results import store
from tooltape.evals.results.report import CaseResult, Report, TrialResult
from tooltape.evals.results.reporting import readable_steps, with_calls
from tooltape.report import outline
from tooltape.report.commands import repeat_trial
from tooltape.report.html import eval_filters
from tooltape.report.html.eval_filters import Facts, Finder
from tooltape.report.html.links import IN_A_FILE
from tooltape.report.html.rendering import render_page
from tooltape.report.html.trials import ShownTrial, render_trials
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.files import write_file


def write_eval_page(page: Path, report: Clean[Report], source: Path, baseline: Path | None) -> Path:
    """`source` and `baseline` are each an eval's folder or its report.json."""
    write_file(page, report.map(lambda report: _render(report, source, baseline)))
    return page


def in_order(report: Report) -> tuple[list[CaseResult], dict[str, outline.Trouble]]:
    """The cases, failures first, and what troubles each of those."""
    troubles = {trouble.case: trouble for trouble in outline.troubles(report)}
    rank = {case_id: place for place, case_id in enumerate(troubles)}
    return sorted(report.cases, key=lambda case: rank.get(case.id, len(rank))), troubles


def overview(
    report: Report, planned: Mapping[str, Mapping[str, Any]], words: Mapping[str, str]
) -> dict[str, Any]:
    """What eval.html needs, in a file and in the viewer alike."""
    cases, troubles = in_order(report)
    finder = Finder(report, planned)

    def facts_of(it: CaseResult | TrialResult) -> Facts:
        return eval_filters.as_shown(
            finder.case_facts(it) if isinstance(it, CaseResult) else eval_filters.trial_facts(it)
        )

    return {
        "report": report,
        "verdict": outline.VERDICTS[report.gate.verdict],
        "advice": outline.advice,
        "declared": outline.declared(report.summary),
        "ids": {case.id for case in cases},
        "trial_count": sum(len(case.all_trials) for case in cases),
        "troubles": troubles,
        "cases_by_failure": _cases_by_failure(cases),
        "planned": planned,
        "labels": eval_filters.FILTERS,
        "choices": finder.choices(),
        "filters": eval_filters.asked(words),
        "found": finder.matching(cases, words),
        "facts_of": facts_of,
        "problems": (),
        "progress": None,
        "against": None,
    }


def with_traces_read(report: Report, fill: Callable[[str, TrialResult], TrialResult]) -> Report:
    """An earlier release's report lacks each trial's tools and sources, which `fill` adds."""

    def filled(case_id: str, trials: Sequence[TrialResult]) -> list[TrialResult]:
        return [fill(case_id, trial) if trial.tools is None else trial for trial in trials]

    cases = [
        replace(c, trials=filled(c.id, c.trials), extra_trials=filled(c.id, c.extra_trials))
        for c in report.cases
    ]
    return replace(report, cases=cases)


def shown_trial(
    report: Report,
    trial: store.Trial,
    manifest: store.Manifest | None,
    keys: Mapping[str, Any],
    baseline: store.Trial | None,
) -> ShownTrial:
    case_id, number = trial.record.case_id, trial.record.trial
    strict = STRICT in report.failures_by_type
    return ShownTrial(
        trial,
        {"case": case_id, "trial": number},
        f"{case_id}/{number}",
        baseline,
        command=repeat_trial(manifest, case_id, number, strict=strict) if manifest else None,
        messages=eval_filters.messages_of(keys) if keys.get("instruction") else (),
    )


def _render(report: Report, source: Path, baseline: Path | None) -> str:
    stored = _stored(source, report.id)
    comparison = report.comparison
    earlier = _stored(baseline, comparison.baseline_id) if baseline and comparison else None
    planned = {case.id: case.case for case in stored.manifest.cases} if stored else {}
    shown = _by_priority(report, planned, stored, earlier) if stored else []
    trials = {(s.trial.record.case_id, s.trial.record.trial): s.trial for s in shown}

    def fill(case_id: str, result: TrialResult) -> TrialResult:
        trial = trials.get((case_id, result.trial))
        return with_calls(result, readable_steps(trial)) if trial else result

    return render_page(
        "eval.html",
        links=IN_A_FILE,
        has_baseline_traces=earlier is not None,
        bodies=render_trials(shown, other="the baseline"),
        **overview(with_traces_read(report, fill), planned, {}),
    )


def _stored(path: Path, eval_id: str) -> store.Eval | None:
    """None for a report.json that was kept without its trials, or beside a later eval's."""
    try:
        stored = store.load_eval(path if path.is_dir() else path.parent).value
    except TooltapeError:
        return None
    return stored if stored.manifest.id == eval_id else None


def _by_priority(
    report: Report,
    planned: Mapping[str, Mapping[str, Any]],
    stored: store.Eval,
    earlier: store.Eval | None,
) -> list[ShownTrial]:
    """A typical failure of each case, then the other failures, then a pass of each case."""
    cases, troubles = in_order(report)

    def rank(shown: ShownTrial) -> tuple[bool, bool, int]:
        record = shown.trial.record
        trouble = troubles.get(record.case_id)
        is_typical = trouble is not None and trouble.trial == record.trial
        return not is_typical, shown.trial.grade.outcome == "pass", record.trial

    some = (
        s
        for case in cases
        for s in _trials_of(report, case.id, planned.get(case.id, {}), stored, earlier)
    )
    return sorted(some, key=rank)


def _trials_of(
    report: Report,
    case_id: str,
    keys: Mapping[str, Any],
    stored: store.Eval,
    earlier: store.Eval | None,
) -> Iterator[ShownTrial]:
    before = {t.record.trial: t for t in earlier.trials.get(case_id, [])} if earlier else {}
    for trial in stored.trials.get(case_id, []):
        number = trial.record.trial
        # Under one seed, trials with one number meet the same faults.
        baseline = before.get(number) or next(iter(before.values()), None)
        yield shown_trial(report, trial, stored.manifest, keys, baseline)


def _cases_by_failure(cases: Sequence[CaseResult]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for case in cases:
        for kind in {trial.failure_type or trial.outcome for trial in case.not_passed}:
            found.setdefault(kind, []).append(case.id)
    return found
