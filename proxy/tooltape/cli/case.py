from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, NoIsolate


def new(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="CASSETTE", help="A cassette, DIR/RUN_ID, or a run id in cassettes/."
        ),
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="A run in the folder that --from names.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: cases/ID.yaml.")
    ] = None,
    case_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Default: the cassette's name.")
    ] = None,
    instruction: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Default: from the recorded model calls.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Run the draft, and exit 1 unless it fails today.")
    ] = False,
    no_isolate: NoIsolate = False,
    config: Config = None,
) -> None:
    """Draft a case from a recorded run, and print its path.

    With --check, a command after '--' takes the place of agent.command.
    """
    from tooltape.cli.drafting import DraftJob
    from tooltape.project import load_project

    job = DraftJob(load_project(config), source, run, output, case_id, instruction)
    raise typer.Exit(job.run(context.obj, check=check, no_isolate=no_isolate))
