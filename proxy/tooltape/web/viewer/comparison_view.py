"""Any two evals side by side, and the diff of a trial that both have."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.evals.gate.comparison import compare, task_success
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results import store
from tooltape.evals.results.report import JSON, CaseResult, Comparison, Report
from tooltape.evals.results.reporting import build_report
from tooltape.report.eval_reporter import load_whole_report
from tooltape.report.html.diff import render_diff
from tooltape.report.html.links import Links
from tooltape.report.html.paging import page_of
from tooltape.web.viewer.eval_headline import folder_of
from tooltape.web.viewer.file_versions import version_of
from tooltape.web.viewer.kinds import kind_of
from tooltape.web.viewer.view import NotFoundError, View

_MOVES = ("worse", "better", "new", "removed", "ungraded", "same")


@dataclass(frozen=True)
class _Case:
    id: str
    move: str
    before: CaseResult | None
    after: CaseResult | None


def page(view: View) -> str:
    against = view.locate(view.words["against"])
    if kind_of(against) != "eval":
        raise NotFoundError(f"{against.name} is no eval, so it cannot be compared with one.")
    there, here = folder_of(against), folder_of(view.path)
    old, new = _report(against), _report(view.path)
    comparison = compare(old, new, GateSettings())
    cases = _cases(old, new, comparison)
    other = Links(PurePosixPath(against.relative_to(view.root)))
    values: dict[str, Any] = {
        "old": old,
        "new": new,
        "other": other,
        "comparison": comparison,
        "lacking": [r.id for r, at in ((old, there), (new, here)) if not _has_trials(at)],
        "success": task_success,
    }
    if "case" in view.words:
        case = next((case for case in cases if case.id == view.words["case"]), None)
        if not case:
            raise NotFoundError(f"Neither eval has the case '{view.words['case']}'.")
        return view.render("comparison.html", **values, **_trials(view, case, there, here, other))
    sought, move = view.words.get("q", "").casefold(), view.words.get("move")
    found = [c for c in cases if move in (None, c.move) and sought in _searched(c)]
    moves = {name: sum(case.move == name for case in cases) for name in _MOVES}
    listed = page_of(found, view.words.get("page"))
    return view.render("comparison.html", **values, case=None, cases=listed, moves=moves)


def _has_trials(folder: Path) -> bool:
    return (folder / store.MANIFEST).is_file()


def _report(path: Path) -> Report:
    """Only a finished eval is kept, as a running one changes with no sign in these files."""
    path = path.parent if path.name == store.MANIFEST else path
    files = [path / JSON, path / store.MANIFEST] if path.is_dir() else [path]
    versions = tuple(map(version_of, files))
    if files[0].is_file() and not (report := _stored(path, versions)).summary.unfinished:
        return report
    if path.is_dir() and _has_trials(path):
        stored = store.load_eval(path).value
        if stored.manifest.only_trial is not None:
            raise TooltapeError(f"{path.name} is one trial, run with --trial; choose a whole eval.")
        return build_report(stored, None, GateSettings())
    return _stored(path, versions)


@lru_cache(maxsize=4)
def _stored(path: Path, _versions: object) -> Report:
    return load_whole_report(path).value


def _cases(old: Report, new: Report, comparison: Comparison) -> list[_Case]:
    """Those that moved come first, the largest fall at the top."""
    before, after = ({case.id: case for case in report.cases} for report in (old, new))
    moves = {change.id: "worse" for change in comparison.worse}
    moves |= {change.id: "better" for change in comparison.better}
    moves |= {name: "new" for name in after if name not in before}
    moves |= dict.fromkeys(comparison.removed_cases, "removed")
    for name in (name for name in after if name not in moves):
        is_graded = all(task_success(side[name].trials).trials for side in (before, after))
        moves[name] = "same" if is_graded else "ungraded"
    cases = [_Case(name, move, before.get(name), after.get(name)) for name, move in moves.items()]
    return sorted(cases, key=lambda case: _MOVES.index(case.move))


def _searched(case: _Case) -> str:
    sides = [side for side in (case.before, case.after) if side]
    failures = [f"{t.failure_type} {t.reason}" for side in sides for t in side.not_passed]
    return "\n".join([case.id, *sides[-1].tags, *failures]).casefold()


def _trials(view: View, case: _Case, there: Path, here: Path, other: Links) -> dict[str, Any]:
    """With no trial named, the first whose outcome changed."""
    old, new = ({t.trial: t for t in c.all_trials} if c else {} for c in (case.before, case.after))
    numbers = sorted(old.keys() | new.keys())
    changed = [n for n in numbers if n in old and n in new and old[n].outcome != new[n].outcome]
    number = next(iter(changed or numbers), None)
    if asked := view.words.get("trial"):
        number = next((n for n in numbers if str(n) == asked), None)
        if number is None:
            raise NotFoundError(f"Neither eval has a trial {asked} of '{case.id}'.")
    diff = problem = None
    if number is not None and number in old and number in new:
        try:
            before, after = (_trial(folder, case.id, number) for folder in (there, here))
        except TooltapeError as error:
            problem = str(error)
        else:
            diff = render_diff(
                before,
                after,
                "the baseline",
                view.links,
                {"against": view.words["against"], "case": case.id, "trial": number},
                words=view.words,
                links_before=other,
                links_after=view.links,
            )
    place = 0 if number is None else numbers.index(number)
    return {
        "case": case,
        "number": number,
        "numbers": page_of(numbers, view.words.get("trials") or place // 50 + 1),
        "old_trials": old,
        "new_trials": new,
        "diff": diff,
        "trouble": problem,
    }


def _trial(folder: Path, case_id: str, number: int) -> store.Trial:
    try:
        return store.load_trial(store.trial_folder(folder, case_id, number))
    except (OSError, ValueError):
        problem = f"the calls and answers, since {folder.name} lacks this trial's files."
        raise TooltapeError(problem) from None
