from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.completion import fault_profiles
from tooltape.cli.options import Config, NoIsolate, Port, ReverseUrl, UpstreamCa


class Pace(StrEnum):
    INSTANT = "instant"
    RECORDED = "recorded"


def replay(
    context: typer.Context,
    cassettes: Annotated[
        list[Path] | None, typer.Argument(metavar="CASSETTE", help="One or more.")
    ] = None,
    faults: Annotated[
        str | None,
        typer.Option(
            metavar="PROFILE", help="A fault profile's name or path.", autocompletion=fault_profiles
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides which calls get faults.")] = 0,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the trace here.")
    ] = None,
    pace: Annotated[Pace, typer.Option(help="How long answers take.")] = Pace.INSTANT,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Make up answers to unrecorded writes.")
    ] = False,
    record_misses: Annotated[
        bool,
        typer.Option("--record-misses", help="Fetch unrecorded, declared reads into the cassette."),
    ] = False,
    upstream_ca: UpstreamCa = None,
    no_isolate: NoIsolate = False,
    port: Port = 0,
    reverse: ReverseUrl = None,
    config: Config = None,
) -> None:
    """Answer an agent's calls from cassettes. No write gets out.

    Put the agent's command last, after '--'. Without one, it serves until Ctrl-C.
    Exits 1 if a call had no answer.
    """
    from tooltape.cli.replaying import ReplayJob
    from tooltape.session.replay import Mode

    job = ReplayJob(
        cassettes=cassettes or [],
        command=context.obj,
        faults=faults,
        seed=seed,
        trace=trace,
        mode=Mode(pace is Pace.RECORDED, simulate, record_misses),
        port=port,
        reverse=reverse,
        upstream_ca=upstream_ca,
        config=config,
        no_isolate=no_isolate,
    )
    raise typer.Exit(job.run())
