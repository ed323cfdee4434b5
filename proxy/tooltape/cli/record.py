from pathlib import Path
from typing import Annotated, Any

import typer

from tooltape.cli.options import Config, Port, ReverseUrl, UpstreamCa
from tooltape.errors import TooltapeError


def _for_folders(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="With DIR/")


def record(
    context: typer.Context,
    cassette: Annotated[
        str,
        typer.Argument(
            metavar="CASSETTE|DIR/", help="The file to write, or a folder for a cassette a run."
        ),
    ],
    append: Annotated[bool, typer.Option("--append", help="Add to an existing cassette.")] = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace an existing cassette, if this run succeeds."),
    ] = False,
    block_writes: Annotated[
        bool, typer.Option("--block-writes", help="Record reads, and hold every write back.")
    ] = False,
    upstream_ca: UpstreamCa = None,
    upstream_proxy: Annotated[
        str | None, typer.Option(metavar="URL", help="Reach the APIs through this proxy.")
    ] = None,
    only_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Record no other host. Repeatable.")
    ] = None,
    exclude_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Let it pass unrecorded. Repeatable.")
    ] = None,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Listen here. Beyond loopback, set TOOLTAPE_TOKEN."),
    ] = "127.0.0.1",
    port: Port = 0,
    reverse: ReverseUrl = None,
    config: Config = None,
    sample: Annotated[
        float | None, _for_folders("SHARE", "Keep this share of runs, and all with an error.")
    ] = None,
    idle_seconds: Annotated[
        float | None, _for_folders("N", "Finish a run that is silent so long. Default: 300.")
    ] = None,
    max_age_days: Annotated[float | None, _for_folders("N", "Delete older cassettes.")] = None,
    max_size_mb: Annotated[
        float | None, _for_folders("N", "Delete the oldest cassettes beyond this total.")
    ] = None,
) -> None:
    """Keep an agent's real calls, sanitized, in a cassette.

    Put the agent's command last, after '--'. Without one, it serves until Ctrl-C.
    """
    from tooltape.cli.recording import RecordJob

    is_folder = cassette.endswith("/") or Path(cassette).is_dir()
    folder_flags = {
        "sample": sample,
        "idle_seconds": idle_seconds,
        "max_age_days": max_age_days,
        "max_size_mb": max_size_mb,
    }
    flags: dict[str, object] = {k: v for k, v in folder_flags.items() if v is not None}
    if append and overwrite:
        raise TooltapeError("--append and --overwrite exclude each other; give one")
    if is_folder and overwrite:
        raise TooltapeError("--overwrite needs a file; in a folder, a run that returns is added to")
    if flags and not is_folder:
        flag = next(iter(flags)).replace("_", "-")
        raise TooltapeError(f"--{flag} needs a folder of runs; name one, such as recordings/")
    flags |= {k: v for k, v in (("only_hosts", only_host), ("exclude_hosts", exclude_host)) if v}
    job = RecordJob(
        cassette=Path(cassette),
        is_folder=is_folder,
        command=context.obj,
        if_exists="append" if append else "overwrite" if overwrite else "refuse",
        block_writes=block_writes,
        upstream_ca=upstream_ca,
        upstream_proxy=upstream_proxy,
        host=host,
        port=port,
        reverse=reverse,
        config=config,
        flags=flags,
    )
    raise typer.Exit(job.run())
