from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import OUTPUT, option
from tooltape.errors import TooltapeError


def export(
    file: Annotated[Path, typer.Argument(metavar="CASSETTE|TRACE")],
    format_name: Annotated[
        str,
        option("F", "For a cassette har or vcr; for a trace otlp or messages.", "--format"),
    ] = "",
    output: Annotated[Path | None, option("FILE", "The file to write.", *OUTPUT)] = None,
    endpoint: Annotated[
        str | None,
        option(
            "URL", "Send otlp to this collector. Default, without -o: OTEL_EXPORTER_OTLP_ENDPOINT."
        ),
    ] = None,
) -> None:
    """Write a cassette or a trace in another tool's format, or send a trace to a collector."""
    from tooltape.report.export import EXPORTERS, export_file, send_trace

    format_name = format_name or ("otlp" if endpoint else "")
    if format_name not in EXPORTERS:
        problem = f"no format is named '{format_name}'" if format_name else "--format is missing"
        raise TooltapeError(f"{problem}; use {', '.join(EXPORTERS)}")
    if format_name != "otlp" and (endpoint or not output):
        raise TooltapeError(f"{format_name} can only go to a file; give -o FILE and no --endpoint")
    if output:
        export_file(file, format_name, output)
    if endpoint or not output:
        send_trace(file, endpoint)
