from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import OUTPUT, Config, NoIsolate, flag, option
from tooltape.errors import TooltapeError
from tooltape.text import say


def new(
    typer_context: typer.Context,
    source: Annotated[
        str | None,
        option("CASSETTE", "A cassette, DIR/RUN_ID, or a run id in cassettes/.", "--from"),
    ] = None,
    run: Annotated[str | None, option("ID", "A run in the folder that --from names.")] = None,
    output: Annotated[Path | None, option("FILE", "Default: cases/ID.yaml.", *OUTPUT)] = None,
    case_id: Annotated[str | None, option("ID", "Default: the cassette's name.", "--id")] = None,
    instruction: Annotated[
        str | None, option("TEXT", "Default: from the recorded model calls or turns.")
    ] = None,
    check: Annotated[
        bool, flag("--check", "Run the draft, and exit 1 unless it fails today.")
    ] = False,
    no_isolate: NoIsolate = False,
    config: Config = None,
) -> None:
    """Draft a case from a recorded run, and print its path.

    With --check, a command after '--' takes the place of agent.command.
    """
    from tooltape.evals.drafting.draft import setup_lines
    from tooltape.evals.drafting.new_case import find_run, write_draft
    from tooltape.production.flags import gap_of
    from tooltape.project import load_project

    context = load_project(config).eval_context(typer_context.obj)
    if typer_context.obj and not check:
        raise TooltapeError("the command after '--' would not run; add --check")
    found = find_run(context.root, source, run)
    if check:
        _ = context.command  # with no agent to run, write nothing
    path, incident = write_draft(context, found, output, case_id, instruction)
    print(path, flush=True)
    say([*(flag.text for flag in incident.flags), *setup_lines(incident)])
    if gap := gap_of(found):
        say([f"incomplete: {gap}; the case may expect too little, so check it against the logs"])
    if not (instruction or incident.instructions):
        say(["no model call shows the instruction; write it in the case, or give --instruction"])
    if check:
        from tooltape.evals.drafting.check import check_draft
        from tooltape.launch import isolation

        isolated = isolation.decide(context.settings.agent.isolate, no_isolate=no_isolate)
        raise typer.Exit(check_draft(context, path, incident.flags, isolated=isolated))


def freeze(
    trial: Annotated[Path, typer.Argument(metavar="EVAL/CASE/TRIAL")],
    output: Annotated[Path | None, option("FILE", "Default: cases/ID.yaml.", *OUTPUT)] = None,
    case_id: Annotated[str | None, option("ID", "Default: CASE-frozen.", "--id")] = None,
    config: Config = None,
) -> None:
    """Write a case whose turns are what a trial's simulated customer said, and print its path."""
    from tooltape.evals.customer import freezing
    from tooltape.project import load_project

    print(freezing.freeze(load_project(config).root, trial, output, case_id))
