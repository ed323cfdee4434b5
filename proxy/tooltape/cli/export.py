from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tooltape.errors import TooltapeError, bad_file, unwritable


def _exporters() -> dict[str, Callable[[Path], tuple[bytes, list[str]]]]:
    """By format: what opens a file of the right kind, and gives the content and its notes."""
    from tooltape.cassette.exporters import FORMATS, export_cassette

    return {name: partial(export_cassette, name) for name in FORMATS}


def export(
    file: Annotated[Path, typer.Argument(metavar="CASSETTE")],
    format_name: Annotated[str, typer.Option("--format", metavar="F", help="har or vcr.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ],
) -> None:
    """Write a cassette in another tool's format."""
    from tooltape import jsonlines, storage
    from tooltape.report.text import say

    exporters = _exporters()
    if format_name not in exporters:
        raise TooltapeError(f"no format is named '{format_name}'; use {', '.join(exporters)}")
    if output.exists() and not output.is_file():
        raise bad_file(output, None, "this is a folder or a device; name a file")
    if output.exists() and jsonlines.first_record(output).get("type") in ("cassette", "run"):
        raise bad_file(output, None, "a cassette or a trace would be lost; choose another name")
    content, notes = exporters[format_name](file)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with storage.replacing(output) as target:
            target.write(content)
    except OSError as error:
        raise unwritable(output, error) from None
    say([f"exported {file} to {output}", *notes])
