from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.completion import case_ids
from tooltape.cli.options import Config, Jobs, Json, NoIsolate, flag, option
from tooltape.errors import INTERRUPTED, TooltapeError
from tooltape.text import say


def sweep(
    typer_context: typer.Context,
    case: Annotated[
        str, typer.Argument(metavar="CASE", help="A case's file or id.", autocompletion=case_ids)
    ],
    out: Annotated[Path | None, option("DIR", "Default: runs/sweep-CASE.")] = None,
    save: Annotated[Path | None, option("DIR", "Save each harm there as a case.")] = None,
    only: Annotated[
        str | None,
        option("FAULTS", "Repeat one run, as 'lost:refund#1,503:order#2' or 'clean'."),
    ] = None,
    depth: Annotated[int, option("N", "The most faults in one run.", min=1)] = 1,
    budget: Annotated[int, option("N", "The most runs beyond the single faults.", min=1)] = 500,
    no_skip: Annotated[
        bool, flag("--no-skip", "Also run the schedules that are not expected to differ.")
    ] = False,
    crash: Annotated[
        bool, flag("--crash", "Also kill and restart the agent after each write.")
    ] = False,
    jobs: Jobs = None,
    seed: Annotated[int, option("N", "The same for every run.")] = 0,
    hang: Annotated[
        float,
        option("SECONDS", "When silence ends in a reset.", min=0.01, max=600),
    ] = 2.0,
    no_isolate: NoIsolate = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Try each fitting fault on each tool call of a case, and show where the agent does harm.

    A command after '--' takes the place of agent.command. Exits 1 on harm, or if the case fails
    with no fault.
    """
    from tooltape.evals.sweep.cases import save_cases
    from tooltape.evals.sweep.faults import FaultMenu
    from tooltape.evals.sweep.planner import DeepPlanner
    from tooltape.evals.sweep.schedule import parse_schedule
    from tooltape.evals.sweep.sweeper import Sweeper
    from tooltape.faults.crash import Crash
    from tooltape.launch import isolation
    from tooltape.project import load_project
    from tooltape.report.as_json import print_json
    from tooltape.report.html.sweep_page import write_sweep_page
    from tooltape.report.sweep_matrix import print_sweep, repeat_first_harm

    if (aims := None if only is None else parse_schedule(only)) is not None:
        if depth > 1:
            raise TooltapeError("--only names every fault of its run; leave --depth out")
        depth, crash = len(aims), crash or any(aim.fault == "crash" for aim in aims)
    options = ["--seed", str(seed), "--hang", str(hang), *["--crash"] * crash]
    options += ["--no-isolate"] * no_isolate + ["--config", str(config)] * bool(config)
    context = load_project(config).eval_context(typer_context.obj)
    context.check_restarts([Crash(fault="crash")] if crash else [])
    planner = DeepPlanner(FaultMenu(hang, crashes=crash), depth, budget, skips=not no_skip)
    sweeper = Sweeper(context, case, out, seed=seed, planner=planner, only=aims, options=options)
    if sweeper.prepared.rules:
        say(["the case's own faults are set aside for the sweep"])
    isolated = isolation.decide(context.settings.agent.isolate, no_isolate=no_isolate)
    sweeper.open_folder()
    saved = {}
    try:
        is_whole = sweeper.run(jobs, isolated=isolated)
        saved = save_cases(sweeper, save) if save else {}
    finally:  # a folder that takes no cases must not cost the result
        clean = sweeper.save(saved)
    result, page = clean.value, write_sweep_page(clean, sweeper.folder)
    (print_json if as_json else print_sweep)(result)
    say(f"saved {path}" for path in saved.values())
    say([f"the runs are in {sweeper.folder}", f"report: {page}", *repeat_first_harm(result)])
    if (result.cells("harm") or planner.causes) and not save:
        say(["to keep each harm as a case, add: --save cases"])
    raise typer.Exit(int(result.has_failed or not result.rows) if is_whole else INTERRUPTED)
