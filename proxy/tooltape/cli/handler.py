from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, option
from tooltape.text import say


def new(
    tool: Annotated[str, typer.Argument(metavar="TOOL")],
    cassettes: Annotated[
        list[Path] | None,
        option("CASSETTE", "Where its examples are. Repeatable. Default: the project's.", "--from"),
    ] = None,
    config: Config = None,
) -> None:
    """Draft a tool's handler in handlers.py, beside its recorded examples, and print the path."""
    from tooltape.project import load_project
    from tooltape.project.handler_draft import write_handler

    path, advice = write_handler(load_project(config), tool, cassettes or ())
    print(path, flush=True)
    say(advice)
