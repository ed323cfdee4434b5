from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, flag, option
from tooltape.errors import TooltapeError
from tooltape.text import printable


def drift(
    cassettes: Annotated[list[Path], typer.Argument(metavar="CASSETTE...")],
    against: Annotated[
        list[Path] | None,
        option(
            "FILE",
            (
                "A newer cassette, an OpenAPI spec or an MCP tool list. Repeatable."
                " Default: the project's specs."
            ),
        ),
    ] = None,
    as_json: Annotated[bool, flag("--json", "Print the findings as JSON.")] = False,
    config: Config = None,
) -> None:
    """Report API changes, and the cassettes that they outdate."""
    import json

    from tooltape.cassette.reader import Cassette
    from tooltape.convert.drift.references import read_reference
    from tooltape.convert.drift.survey import survey
    from tooltape.convert.recorded_calls import RecordedCalls
    from tooltape.project import load_project
    from tooltape.report.drift import drift_lines

    project = load_project(config)
    files = against or [project.root / spec for spec in project.settings.openapi]
    if not files:
        raise TooltapeError(
            "nothing to compare with; give --against FILE, or list a spec under 'openapi'"
        )
    catalog = project.catalog()
    references = [read_reference(file, catalog) for file in files]
    recorded = (RecordedCalls(Cassette(path), catalog) for path in cassettes)
    found = survey(recorded, references)
    if not found.compared:
        raise TooltapeError(
            f"no tool with a successful recorded call is in {', '.join(map(str, files))};"
            " check that hosts and paths agree, as 'tooltape show' prints them"
        )
    if as_json:
        print(json.dumps(found.as_json(), indent=2))
    else:
        print(*map(printable, drift_lines(found)), sep="\n")
    raise typer.Exit(1 if found.changes else 0)
