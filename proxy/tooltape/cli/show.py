from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Json


def show(
    file: Annotated[Path, typer.Argument(metavar="CASSETTE|TRACE")],
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Print a cassette or a trace as a table of tool calls."""
    from tooltape.cassette.reader import Cassette
    from tooltape.project import load_project
    from tooltape.replay.index import Index
    from tooltape.report.as_json import cassette_as_json, print_json, trace_as_json
    from tooltape.report.tables import show_cassette, show_trace
    from tooltape.trace.reader import is_trace, read_trace

    if is_trace(file):
        trace = read_trace(file)
        if as_json:
            print_json(trace_as_json(trace))
        else:
            show_trace(trace)
    else:
        cassette = Cassette(file)
        catalog = Index([cassette], load_project(config).catalog()).catalog  # with its tool lists
        if as_json:
            print_json(cassette_as_json(cassette, catalog))
        else:
            show_cassette(cassette, catalog)
