import os
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import OUTPUT, Append, Config, Json, flag, if_exists, option
from tooltape.text import say


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The recording or trace to read.")],
    output: Annotated[
        str, option("CASSETTE", "The file to write, or DIR/ for several traces.", *OUTPUT)
    ],
    append: Append = False,
    overwrite: Annotated[bool, flag("--overwrite", "Replace an existing cassette.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Make a sanitized cassette of another tool's recording, or of a trace.

    It reads HAR, vcrpy and mitmproxy flow files, and sanitizes a tooltape cassette again.
    Traces may come from OpenTelemetry, Jaeger, Langfuse or LangSmith, or be chat messages.
    """
    from tooltape.project import load_project
    from tooltape.report.as_json import import_as_json, print_json
    from tooltape.report.record_summary import describe_import
    from tooltape.report.trace_import import describe_traces, traces_as_json
    from tooltape.sanitize.environment import secret_values
    from tooltape.sanitize.key import load_key, warn_if_weak
    from tooltape.transports.file_import import import_recording
    from tooltape.transports.trace_import import TraceImport

    how = if_exists(append, overwrite)
    is_folder = output.endswith("/") or Path(output).is_dir()
    sanitize, secrets = load_project(config).settings.sanitize, secret_values(os.environ)
    warn_if_weak()
    result = import_recording(
        file, Path(output), load_key(), sanitize, secrets, how, is_folder=is_folder
    )
    if isinstance(result, TraceImport):
        say(describe_traces(result))
    else:
        say(describe_import(result, Path(output)))
    if as_json:
        print_json(
            traces_as_json(result) if isinstance(result, TraceImport) else import_as_json(result)
        )
