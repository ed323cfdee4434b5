from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config


def show(
    file: Annotated[Path, typer.Argument(metavar="CASSETTE|TRACE")], config: Config = None
) -> None:
    """Print a cassette or a trace as a table of tool calls."""
    from tooltape.cassette.reader import Cassette
    from tooltape.project import load_project
    from tooltape.report.tables import show_cassette, show_trace
    from tooltape.trace.reader import is_trace, read_trace

    if is_trace(file):
        show_trace(read_trace(file))
    else:
        show_cassette(Cassette(file), load_project(config).catalog())
