import os
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import OUTPUT, Append, Config, Json, flag, if_exists, option
from tooltape.errors import TooltapeError
from tooltape.text import say


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The recording to read.")],
    output: Annotated[str, option("CASSETTE", "The file to write.", *OUTPUT)],
    append: Append = False,
    overwrite: Annotated[bool, flag("--overwrite", "Replace an existing cassette.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Make a sanitized cassette of another tool's recording.

    It reads HAR, vcrpy and mitmproxy flow files, and sanitizes a tooltape cassette again.
    """
    from tooltape.project import load_project
    from tooltape.report.as_json import import_as_json, print_json
    from tooltape.report.record_summary import describe_import
    from tooltape.sanitize.environment import secret_values
    from tooltape.sanitize.key import load_key
    from tooltape.transports.file_import import import_recording

    how = if_exists(append, overwrite)
    if output.endswith("/") or Path(output).is_dir():
        raise TooltapeError(f"{output}: this is a folder; name a file, such as incident.jsonl")
    sanitize, secrets = load_project(config).settings.sanitize, secret_values(os.environ)
    result = import_recording(file, Path(output), load_key(), sanitize, secrets, how)
    say(describe_import(result, Path(output)))
    if as_json:
        print_json(import_as_json(result))
