"""A sweep's page: the matrix, and the run behind each cell. The viewer shows the same."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.evals.results import store
from tooltape.evals.results.report import HTML
from tooltape.evals.sweep.listing import ListedRun, listed_runs
from tooltape.evals.sweep.result import MEANINGS, Sweep, harmful_steps
from tooltape.evals.sweep.schedule import CLEAN
from tooltape.report.customer import describe_swept_customer
from tooltape.report.html.links import IN_A_FILE
from tooltape.report.html.rendering import render_page
from tooltape.report.html.trials import Judged, ShownTrial, render_trials
from tooltape.report.sweep_commands import command_for
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.files import write_file

OTHER = "the clean run"


def write_sweep_page(sweep: Clean[Sweep], folder: Path) -> Path:
    write_file(folder / HTML, sweep.map(lambda sweep: _render(sweep, folder)))
    return folder / HTML


def _render(sweep: Sweep, folder: Path) -> str:
    runs, shown = listed_runs(sweep), []
    clean = clean_trial(sweep, folder)
    for listed in (None, *runs):
        with suppress(TooltapeError, OSError):  # the page says so in that run's place
            shown.append(shown_run(sweep, folder, listed, clean))
    bodies = render_trials(shown, other=OTHER)
    values = page_values(sweep, runs)
    return render_page("sweep.html", links=IN_A_FILE, words={}, bodies=bodies, **values)


def page_values(sweep: Sweep, runs: Sequence[ListedRun]) -> dict[str, Any]:
    return {
        "sweep": sweep,
        "runs": runs,
        "is_running": False,
        "verdicts": [each.run.verdict for each in runs],
        "harmful": [each for each in runs if each.run.verdict == "harm"],
        "by_folder": {each.run.folder: each for each in runs},
        "tools": sorted({aim.tool for each in runs for aim in each.aims}),
        "customer": sweep.customer and describe_swept_customer(sweep.customer),
        "meanings": MEANINGS,
        "command_for": command_for,
    }


def clean_trial(sweep: Sweep, folder: Path) -> store.Trial | None:
    with suppress(TooltapeError, OSError):
        return store.load_trial(folder / sweep.clean.folder)
    return None


def shown_run(
    sweep: Sweep, folder: Path, listed: ListedRun | None, clean: store.Trial | None
) -> ShownTrial:
    """The clean run if `listed` is None."""
    place = listed.run.folder if listed else sweep.clean.folder
    trial = store.load_trial(folder / place)
    return ShownTrial(
        trial,
        {"run": listed.name if listed else CLEAN},
        place,
        clean if listed else None,
        judged=_judged(listed, trial) if listed else _judged_clean(sweep, trial),
        messages=sweep.messages,
    )


def _judged(listed: ListedRun, trial: store.Trial) -> Judged:
    run, steps = listed.run, listed.run.steps
    if run.verdict == "harm" and not steps:  # an older sweep stored none
        named = (c.steps for c in trial.grade.checks if c.failure_type == run.failure_type)
        steps = harmful_steps(run.failure_type, next(named, ()))
    return Judged(run.verdict == "harm", run.reason, steps, MEANINGS[run.verdict])


def _judged_clean(sweep: Sweep, trial: store.Trial) -> Judged | None:
    """Its checks speak for it, unless it did harm that its case does not name."""
    is_unnamed = (sweep.clean.outcome, trial.grade.outcome) == ("fail", "pass")
    return Judged(True, sweep.clean.reason) if is_unnamed else None
