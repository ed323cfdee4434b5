from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.completion import case_ids
from tooltape.cli.options import Config, Jobs, Json, NoIsolate


def sweep(
    typer_context: typer.Context,
    case: Annotated[
        str, typer.Argument(metavar="CASE", help="A case's file or id.", autocompletion=case_ids)
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: runs/sweep-CASE.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each harmful cell there as a case.")
    ] = None,
    jobs: Jobs = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same for every run.")] = 0,
    hang: Annotated[
        float,
        typer.Option(min=0.01, max=600, metavar="SECONDS", help="When silence ends in a reset."),
    ] = 2.0,
    no_isolate: NoIsolate = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Try each fitting fault on each tool call of a case, and show where the agent does harm.

    A command after '--' takes the place of agent.command. Exits 1 on harm, or if the case fails
    with no fault.
    """
    from tooltape.cli.sweeping import open_sweep, run_sweep
    from tooltape.project import load_project

    context = load_project(config).eval_context(typer_context.obj)
    sweeper = open_sweep(context, case, out, seed=seed, hang_s=hang, no_isolate=no_isolate)
    raise typer.Exit(run_sweep(sweeper, jobs, save, as_json=as_json))
