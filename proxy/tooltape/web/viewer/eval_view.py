"""An eval: its verdict and cases, one case (`case`), or one trial (`case` and `trial`)."""

from collections.abc import Mapping
from typing import Any

from tooltape.evals.results import store
from tooltape.evals.results.report import CaseResult, Report
from tooltape.report.html import eval_filters
from tooltape.report.html.eval_page import in_order, overview, shown_trial
from tooltape.report.html.links import Words
from tooltape.report.html.paging import page_of
from tooltape.report.html.trials import render_trial
from tooltape.web.viewer import eval_reading
from tooltape.web.viewer.eval_reading import OpenEval, find_baseline, load_trial
from tooltape.web.viewer.view import NotFoundError, View

_WITHOUT_VERDICT = {"running": "Running", "interrupted": "Interrupted", "unjudged": "No report"}


def page(view: View) -> str:
    words = view.words
    opened = eval_reading.open_eval(view.path, words.get("case"))
    if words.get("tool") or words.get("source"):
        opened.report = eval_reading.with_tools_and_sources(opened)
    if "case" not in words:
        return _overview(view, opened)
    case = next((case for case in opened.report.cases if case.id == words["case"]), None)
    if not case:
        raise NotFoundError(f"This eval has no case '{words['case']}'.")
    values = {
        "report": opened.report,
        "case": case,
        "keys": opened.planned.get(case.id, {}),
        "problems": opened.problems,
        "is_waiting": opened.headline.state == "running" or opened.unread > 0,
    }
    values |= _trial(view, opened, case) if "trial" in words else _case(words, opened, case)
    return view.render("eval_case.html", **values)


def _overview(view: View, opened: OpenEval) -> str:
    values = overview(opened.report, opened.planned, view.words)
    values |= {"problems": opened.problems, "unread": opened.unread}
    if not opened.has_verdict:
        values |= {"progress": opened.headline, "verdict": _WITHOUT_VERDICT[opened.headline.state]}
    if baseline := find_baseline(opened):
        values["against"] = baseline.relative_to(view.root).as_posix()
    return view.render("eval.html", page=page_of(values["found"], view.words.get("page")), **values)


def _case(words: Mapping[str, str], opened: OpenEval, case: CaseResult) -> dict[str, Any]:
    finder = eval_filters.Finder(opened.report, opened.planned)
    trials = [trial for _, some in finder.matching([case], words) for trial in some]
    return {
        "number": None,
        "around": _next_failure(opened.report, case, -1),
        "labels": eval_filters.FILTERS,
        "choices": finder.choices(),
        "filters": eval_filters.asked(words),
        "page": page_of(trials, words.get("page")),
    }


def _trial(view: View, opened: OpenEval, case: CaseResult) -> dict[str, Any]:
    results = {trial.trial: trial for trial in case.all_trials}
    numbers = {str(number): number for number in results}
    if case.unfinished and opened.plan:
        numbers |= {str(n): n for name, n in store.planned_trials(opened.plan) if name == case.id}
    if (number := numbers.get(view.words["trial"])) is None:
        raise NotFoundError(f"The case '{case.id}' has no trial {view.words['trial']}.")
    around: dict[str, Words] = {"This case's trials": {"case": case.id}}
    for label, other in (
        ("Previous trial", max((n for n in results if n < number), default=None)),
        ("Next trial", min((n for n in results if n > number), default=None)),
    ):
        if other is not None:
            around[label] = {"case": case.id, "trial": other}
    trial, body, problems = load_trial(opened.folder, case.id, number), "", opened.problems
    if isinstance(trial, store.Trial):
        keys = opened.planned.get(case.id, {})
        baseline = _baseline_trial(opened, case.id, number)
        shown = shown_trial(opened.report, trial, opened.plan, keys, baseline)
        body = render_trial(shown, "the baseline", view.links, view.words)
    elif number in results or (opened.folder / case.id / str(number) / store.GRADE).exists():
        problems = list(dict.fromkeys([*problems, trial]))
    return {
        "number": number,
        "trial": results.get(number),
        "around": around | _next_failure(opened.report, case, number),
        "filters": {},
        "body": body,
        "problems": problems,
    }


def _next_failure(report: Report, case: CaseResult, after: int) -> dict[str, Words]:
    """In the order of the list of cases."""
    cases, _ = in_order(report)
    start = next(place for place, each in enumerate(cases) if each is case)
    for each in cases[start:]:
        for trial in each.all_trials:
            if trial.outcome != "pass" and (each is not case or trial.trial > after):
                return {"Next failure": {"case": each.id, "trial": trial.trial}}
    return {}


def _baseline_trial(opened: OpenEval, case_id: str, number: int) -> store.Trial | None:
    """Under one seed, trials with one number meet the same faults. Failing that, its first."""
    if not (folder := find_baseline(opened)):
        return None
    trials = (load_trial(folder, case_id, each) for each in (number, 0))
    return next((trial for trial in trials if isinstance(trial, store.Trial)), None)
