"""The `sweep` command at work."""

from functools import partial
from pathlib import Path

from rich.console import Console

from tooltape.cli.evaluating import INTERRUPTED, decide_isolation, run_with_progress
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import find_cases
from tooltape.evals.context import EvalContext
from tooltape.evals.executors import local
from tooltape.evals.results import store
from tooltape.evals.sweep import result as sweep_result
from tooltape.evals.sweep.cases import save_cases
from tooltape.evals.sweep.sweeper import Sweeper
from tooltape.layout import shown
from tooltape.report.html.sweep_page import write_sweep_page
from tooltape.report.sweep_matrix import sweep_lines
from tooltape.text import say


def open_sweep(
    context: EvalContext,
    selector: str,
    out: Path | None,
    *,
    seed: int,
    hang_s: float,
    no_isolate: bool,
) -> Sweeper:
    found = find_cases([selector], [], context.root)
    if len(found) > 1:
        raise TooltapeError(
            f"{selector}: it names {len(found)} cases; sweep one, such as {found[0].path}"
        )
    prepared = context.prepare(found[0])
    _ = context.command  # a missing agent is bad usage, not a failed clean run
    if prepared.rules:
        say(["the case's own faults are set aside for the sweep"])
    folder = out or shown(context.root / local.FOLDER / f"sweep-{prepared.case.id}")
    isolated = decide_isolation(context, no_isolate=no_isolate)
    sweeper = Sweeper(context, prepared, folder, seed=seed, hang_s=hang_s, isolated=isolated)
    sweeper.open_folder()
    return sweeper


def run_sweep(sweeper: Sweeper, jobs: int | None, save: Path | None, *, as_json: bool) -> int:
    is_whole = run_with_progress([sweeper.run_clean], 1)
    if is_whole and sweeper.probes:
        at_once = jobs or sweeper.context.settings.eval.jobs or local.default_jobs()
        is_whole = run_with_progress(
            [partial(sweeper.run_probe, p) for p in sweeper.probes], at_once
        )
    file, saved = sweeper.folder / sweep_result.FILE, {}
    try:
        saved = save_cases(sweeper, save) if save else {}
    finally:  # a folder that takes no cases must not cost the result
        sweep = sweeper.result(saved)
        store.write_json(file, sweep)
    page = write_sweep_page(sweep, sweeper.folder)
    if as_json:
        print(file.read_text(encoding="utf-8"), end="")
    else:
        console = Console(soft_wrap=True)
        for line in sweep_lines(sweep):
            console.print(line)
    harms = sweep.cells("harm")
    say([*(f"saved {path}" for path in saved.values()), f"the runs are in {sweeper.folder}"])
    say([f"report: {page}"])
    if harms and not save:
        say(["to keep each harm as a case, add: --save cases"])
    if not is_whole:
        return INTERRUPTED
    return 1 if sweep.has_failed or not sweep.rows else 0
