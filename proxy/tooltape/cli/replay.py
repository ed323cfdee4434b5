from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Port, ReverseUrl


class Pace(StrEnum):
    INSTANT = "instant"
    RECORDED = "recorded"


def replay(
    context: typer.Context,
    cassettes: Annotated[list[Path], typer.Argument(metavar="CASSETTE", help="One or more.")],
    faults: Annotated[
        str | None, typer.Option(metavar="PROFILE", help="A fault profile's name or path.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides which calls get faults.")] = 0,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the trace here.")
    ] = None,
    pace: Annotated[Pace, typer.Option(help="How long answers take.")] = Pace.INSTANT,
    no_isolate: Annotated[
        bool, typer.Option("--no-isolate", help="Let the agent reach the network past the proxy.")
    ] = False,
    port: Port = 0,
    reverse: ReverseUrl = None,
    config: Config = None,
) -> None:
    """Answer an agent's calls from cassettes. No write gets out.

    Put the agent's command last, after '--'. Without one, it serves until Ctrl-C.
    Exits 1 if a call had no answer.
    """
    from tooltape.cli.replaying import ReplayJob

    job = ReplayJob(
        cassettes,
        context.obj,
        faults,
        seed,
        trace,
        pace is Pace.RECORDED,
        port,
        reverse,
        config,
        no_isolate,
    )
    raise typer.Exit(job.run())
