from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Json
from tooltape.errors import TooltapeError


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The recording to read.")],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="CASSETTE", help="The file to write.")
    ],
    append: Annotated[bool, typer.Option("--append", help="Add to an existing cassette.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an existing cassette.")
    ] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Make a sanitized cassette of another tool's recording.

    It reads HAR, vcrpy and mitmproxy flow files, and sanitizes a tooltape cassette again.
    """
    import os

    from tooltape.project import load_project
    from tooltape.report.as_json import import_as_json, print_json
    from tooltape.report.summary import describe_recording
    from tooltape.sanitize.environment import secret_values
    from tooltape.sanitize.key import load_key
    from tooltape.text import counted, say
    from tooltape.transports.file_import import import_recording

    if append and overwrite:
        raise TooltapeError("--append and --overwrite exclude each other; give one")
    if output.endswith("/") or Path(output).is_dir():
        raise TooltapeError(f"{output}: this is a folder; name a file, such as incident.jsonl")
    result = import_recording(
        file,
        Path(output),
        load_key(),
        load_project(config).settings.sanitize,
        secret_values(os.environ),
        "append" if append else "overwrite" if overwrite else "refuse",
    )
    exchanges = counted(result.tally.endings.total(), "exchange")
    lines = [f"imported {exchanges} from a {result.format} into {result.saved}"]
    lines += describe_recording(result.tally)
    lines += (f"{counted(n, 'exchange')} skipped: {why}" for why, n in result.skipped.items())
    if result.saved != Path(output):
        lines.append(f"this import is incomplete, so {output} stays as it was")
    if result.mixes_keys:
        lines.append("it was recorded under another key; replay the new values by their stand-ins")
    say(lines)
    if as_json:
        print_json(import_as_json(result))
