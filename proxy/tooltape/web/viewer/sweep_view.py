"""A sweep in the viewer: the matrix and a page of its runs, or the one run that `run` names."""

from functools import lru_cache
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.evals.results.folder import is_claimed
from tooltape.evals.sweep.listing import ListedRun, listed_runs
from tooltape.evals.sweep.result import FILE, Sweep, load_sweep
from tooltape.evals.sweep.schedule import CLEAN
from tooltape.report.html.paging import page_of
from tooltape.report.html.sweep_page import OTHER, clean_trial, page_values, shown_run
from tooltape.report.html.trials import render_trial
from tooltape.web.viewer.file_versions import Version, version_of
from tooltape.web.viewer.view import NotFoundError, View, locate


@lru_cache(maxsize=4)
def _loaded(file: Path, _version: Version) -> tuple[Sweep, list[ListedRun]]:
    sweep = load_sweep(file)
    return sweep, listed_runs(sweep)


def page(view: View) -> str:
    file = view.path
    if file.is_dir():
        file = locate(view.root, str(view.relative / FILE))  # the cache must not cross roots
    is_running = is_claimed(file.parent)  # asked first: one that ends meanwhile has saved
    sweep, runs = _loaded(file, version_of(file))
    values = page_values(sweep, runs) | {"is_running": is_running and not sweep.complete}
    if not (name := view.words.get("run")):
        fitting = [each for each in runs if not view.words or each.fits(view.words)]
        return view.render("sweep.html", page=page_of(fitting, view.words.get("page")), **values)

    listed = next((each for each in runs if name in (each.name, each.run.folder)), None)
    if not listed and name not in (CLEAN, sweep.clean.folder):
        why = "The agent may make other calls now" if sweep.complete else "It is unfinished"
        raise NotFoundError(f"This sweep has no run {name}. {why}.")
    if not listed and not sweep.has_begun:  # any files there are an earlier sweep's
        raise NotFoundError("The clean run of this sweep has not ended.")
    body = trouble = ""
    try:
        shown = shown_run(sweep, file.parent, listed, clean_trial(sweep, file.parent))
        body = render_trial(shown, OTHER, view.links, view.words)
    except (TooltapeError, OSError) as error:
        trouble = str(error)
    return view.render("sweep_run.html", listed=listed, body=body, trouble=trouble, **values)
