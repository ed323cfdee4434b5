from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Port, ReverseUrl
from tooltape.errors import TooltapeError


def record(
    context: typer.Context,
    cassette: Annotated[str, typer.Argument(metavar="CASSETTE", help="The file to write.")],
    append: Annotated[bool, typer.Option("--append", help="Add to an existing cassette.")] = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace an existing cassette, if this run succeeds."),
    ] = False,
    block_writes: Annotated[
        bool, typer.Option("--block-writes", help="Record reads, and hold every write back.")
    ] = False,
    upstream_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also trust this authority for APIs.")
    ] = None,
    port: Port = 0,
    reverse: ReverseUrl = None,
    config: Config = None,
) -> None:
    """Keep an agent's real calls, sanitized, in a cassette.

    Put the agent's command last, after '--'. Without one, it serves until Ctrl-C.
    """
    from tooltape.cli.recording import RecordJob

    if append and overwrite:
        raise TooltapeError("--append and --overwrite exclude each other; give one")
    if cassette.endswith("/") or Path(cassette).is_dir():
        raise TooltapeError(f"{cassette}: this is a folder; name a file, such as incident.jsonl")
    job = RecordJob(
        Path(cassette),
        context.obj,
        "append" if append else "overwrite" if overwrite else "refuse",
        block_writes,
        upstream_ca,
        port,
        reverse,
        config,
    )
    raise typer.Exit(job.run())
