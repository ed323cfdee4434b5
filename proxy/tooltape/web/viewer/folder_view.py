"""The page of a folder: the evals, sweeps, traces and cassettes in and below it."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.evals.results.folder import is_claimed
from tooltape.evals.sweep import result
from tooltape.report.html.paging import page_of
from tooltape.web.viewer.eval_history import history
from tooltape.web.viewer.file_versions import Version, version_of
from tooltape.web.viewer.folder_contents import search
from tooltape.web.viewer.history_charts import charts
from tooltape.web.viewer.runs_part import render_runs
from tooltape.web.viewer.view import View

_EVALS_A_PAGE, _OTHERS_A_PAGE = 30, 20


@dataclass(frozen=True)
class _SweepRow:
    case: str = ""
    tone: str = "warn"
    verdict: str = ""
    runs: dict[str, int] | None = None
    problem: str = ""
    only: str | None = None
    is_complete: bool = True


def _verdict(sweep: result.Sweep, counts: Counter[result.CellVerdict]) -> tuple[str, str]:
    if counts["harm"]:
        return "bad", "harm"
    if sweep.has_begun and sweep.clean.outcome != "pass":
        return "bad", "the clean run did not pass"
    if not sweep.complete or (sweep.deep and sweep.deep.left):
        return "warn", "unfinished"
    if not counts:
        return "plain", "no fault was tried"
    return "warn" if counts["inconclusive"] or counts["crash"] else "good", "no harm found"


@lru_cache(maxsize=512)
def _sweep_row(path: Path, _version: Version) -> _SweepRow:
    try:
        sweep = result.load_sweep(path)
    except (TooltapeError, OSError, ValueError, RecursionError) as error:
        return _SweepRow(problem=str(error).replace(str(path), path.name))
    counts = Counter(run.verdict for run in sweep.runs)
    runs = {name.replace("_", " "): counts[name] for name in result.MEANINGS}
    return _SweepRow(sweep.case, *_verdict(sweep, counts), runs, "", sweep.only, sweep.complete)


def _written(path: Path) -> str:
    return datetime.fromtimestamp(version_of(path)[0] / 1e9, UTC).isoformat()


def _minute(time: str) -> str:
    try:
        return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return time


def page(view: View) -> str:
    found, words = search(view.path), view.words
    past = history(found.evals)
    evals = page_of(past, words.get("evals"), _EVALS_A_PAGE)
    sweeps = sorted(found.sweeps, key=lambda path: version_of(path / result.FILE), reverse=True)
    running = set(filter(is_claimed, sweeps))
    lists = {
        "sweeps": sweeps,
        "traces": sorted(found.traces, key=version_of, reverse=True),
        "cassettes": sorted(found.cassettes),
        "folders": sorted(found.unsearched),
    }

    def from_root(path: Path) -> str:
        return path.relative_to(view.root).as_posix()

    return view.render(
        "folder.html",
        title=view.path.name or "/",
        evals=evals,
        charts=charts(evals.items),
        running_sweeps=running,
        is_running=bool(running)
        or any(each.headline and each.headline.state == "running" for each in past),
        picked=next((each for each in past if from_root(each.path) == words.get("pick")), None),
        counts=found.cassettes,
        runs=render_runs(view),
        from_root=from_root,
        name=lambda path: path.relative_to(view.path).as_posix(),
        sweep_row=lambda path: _sweep_row(path / result.FILE, version_of(path / result.FILE)),
        written=lambda path: _minute(_written(path)),
        minute=_minute,
        **{word: page_of(paths, words.get(word), _OTHERS_A_PAGE) for word, paths in lists.items()},
    )
