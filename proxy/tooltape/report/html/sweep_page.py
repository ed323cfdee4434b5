"""A sweep's page: the matrix, and the run behind each cell."""

from pathlib import Path

from tooltape.evals.results import store
from tooltape.evals.results.report import HTML
from tooltape.evals.sweep.result import MEANINGS, DeepRun, DeepSearch, Sweep
from tooltape.report.customer import describe_swept_customer
from tooltape.report.html.links import IN_A_FILE, anchor
from tooltape.report.html.rendering import render_page
from tooltape.report.html.trials import ShownTrial, render_trials
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.files import write_file


def write_sweep_page(sweep: Clean[Sweep], folder: Path) -> Path:
    write_file(folder / HTML, sweep.map(lambda sweep: _render(sweep, folder)))
    return folder / HTML


def _render(sweep: Sweep, folder: Path) -> str:
    cells = [(row, cell) for row in sweep.rows for cell in row.cells]
    cells.sort(key=lambda pair: (pair[1].verdict != "harm", pair[1].verdict == "recovers"))
    deep = [*sweep.deep.findings, *_unsettled(sweep.deep)] if sweep.deep else []
    places = [sweep.clean.folder, *(run.folder for run in deep), *(c.folder for _, c in cells)]
    anchors = {place: anchor({"run": place}) for place in places}
    trials = {place: trial for place in places if (trial := _load_trial(folder / place))}
    clean = trials.get(sweep.clean.folder)
    shown = [
        ShownTrial(trial, {"run": place}, place, None if trial is clean else clean)
        for place, trial in trials.items()
    ]
    return render_page(
        "sweep.html",
        links=IN_A_FILE,
        sweep=sweep,
        customer=sweep.customer and describe_swept_customer(sweep.customer),
        cells=cells,
        deep_runs=deep,
        meanings=MEANINGS,
        anchors=anchors,
        bodies=render_trials(shown, other="the clean run"),
    )


def _unsettled(deep: DeepSearch) -> list[DeepRun]:
    """The first few. The other deep runs are many and much alike, and stay in their folders."""
    return [run for run in deep.runs if run.verdict in ("crash", "inconclusive")][:20]


def _load_trial(place: Path) -> store.Trial | None:
    return store.load_trial(place) if (place / store.GRADE).is_file() else None
