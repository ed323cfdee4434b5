"""An eval's page: the verdict, what changed, and every case and trial."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.evals.results import store
from tooltape.evals.results.report import CaseResult, Report
from tooltape.report import outline
from tooltape.report.html.links import IN_A_FILE, anchor
from tooltape.report.html.rendering import render_page
from tooltape.report.html.trials import ShownTrial, render_trials
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.files import write_file


def write_eval_page(page: Path, report: Clean[Report], source: Path, baseline: Path | None) -> Path:
    """`source` and `baseline` are each an eval's folder or its report.json."""
    write_file(page, report.map(lambda report: _render(report, source, baseline)))
    return page


def _render(report: Report, source: Path, baseline: Path | None) -> str:
    stored = _stored(source, report.id)
    comparison = report.comparison
    earlier = _stored(baseline, comparison.baseline_id) if baseline and comparison else None
    troubles = {trouble.case: trouble for trouble in outline.troubles(report)}
    rank = {case_id: place for place, case_id in enumerate(troubles)}
    cases = sorted(report.cases, key=lambda case: rank.get(case.id, len(rank)))
    anchors = {case.id: anchor({"case": case.id}) for case in cases}
    shown = _by_priority(cases, anchors, troubles, stored, earlier) if stored else []
    return render_page(
        "eval.html",
        links=IN_A_FILE,
        report=report,
        verdict=outline.VERDICTS[report.gate.verdict],
        advice=outline.advice,
        declared=outline.declared(report.summary),
        cases=cases,
        anchors=anchors,
        troubles=troubles,
        cases_by_failure=_cases_by_failure(cases),
        planned={case.id: case.case for case in stored.manifest.cases} if stored else {},
        has_baseline_traces=earlier is not None,
        bodies=render_trials(shown, other="the baseline"),
    )


def _stored(path: Path, eval_id: str) -> store.Eval | None:
    """None for a report.json that was kept without its trials, or beside a later eval's."""
    try:
        stored = store.load_eval(path if path.is_dir() else path.parent).value
    except TooltapeError:
        return None
    return stored if stored.manifest.id == eval_id else None


def _by_priority(
    cases: Sequence[CaseResult],
    anchors: Mapping[str, str],
    troubles: Mapping[str, outline.Trouble],
    stored: store.Eval,
    earlier: store.Eval | None,
) -> list[ShownTrial]:
    """A typical failure of each case, then the other failures, then a pass of each case."""

    def rank(shown: ShownTrial) -> tuple[bool, bool, int]:
        record = shown.trial.record
        trouble = troubles.get(record.case_id)
        is_typical = trouble is not None and trouble.trial == record.trial
        return not is_typical, shown.trial.grade.outcome == "pass", record.trial

    some = (s for case in cases for s in _trials_of(case.id, anchors[case.id], stored, earlier))
    return sorted(some, key=rank)


def _trials_of(
    case_id: str, anchor: str, stored: store.Eval, earlier: store.Eval | None
) -> Iterator[ShownTrial]:
    before = {t.record.trial: t for t in earlier.trials.get(case_id, [])} if earlier else {}
    for trial in stored.trials.get(case_id, []):
        number = trial.record.trial
        # Under one seed, trials with one number meet the same faults.
        baseline = before.get(number) or next(iter(before.values()), None)
        yield ShownTrial(trial, {"case": case_id, "trial": number}, f"{case_id}/{number}", baseline)


def _cases_by_failure(cases: Sequence[CaseResult]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for case in cases:
        for kind in {trial.failure_type or trial.outcome for trial in case.not_passed}:
            found.setdefault(kind, []).append(case.id)
    return found
