from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Json
from tooltape.errors import TooltapeError
from tooltape.text import printable, say


def verify(
    cassettes: Annotated[list[Path] | None, typer.Argument(metavar="[CASSETTE]...")] = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Run each handler against its tool's recordings, and exit 1 if any differs, or there is none.

    The default is every cassette in cassettes/, and those that cases name.
    """
    from tooltape.project import load_project
    from tooltape.project.cassettes import find_cassettes
    from tooltape.replay.handlers import verification
    from tooltape.report.verification import verification_lines
    from tooltape.wire import jsontext

    project = load_project(config)
    handlers = project.cassette_set(find_cassettes(project.root, cassettes or ())).handlers
    if handlers is None:
        raise TooltapeError("no tool has a handler; draft one with 'tooltape handler new TOOL'")
    results = verification.verify(handlers)
    if as_json:
        print(jsontext.indented({"handlers": results}).decode(), end="")
    else:
        print(*map(printable, verification_lines(results)), sep="\n")
    if not any(result.recordings for result in results):
        say(["nothing was verified, since no cassette has a call of a tool with a handler"])
        raise typer.Exit(1)
    raise typer.Exit(1 if any(result.differences for result in results) else 0)
