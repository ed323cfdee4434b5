"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tooltape.errors import TooltapeError

Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The settings. Default: the nearest tooltape.yaml upward."),
]
Port = Annotated[
    int,
    typer.Option(min=0, max=65535, metavar="N", help="Default: any free port.", show_default=False),
]
ReverseUrl = Annotated[
    str | None,
    typer.Option(
        "--reverse", metavar="URL", help="Let the port stand for this API, as a base URL."
    ),
]
UpstreamCa = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also trust this authority for APIs.")
]
NoIsolate = Annotated[
    bool, typer.Option("--no-isolate", help="Let the agent reach the network past the proxy.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Trials at once. Default: twice the processors."),
]
Baseline = Annotated[
    Path | None, typer.Option(metavar="EVAL", help="An earlier eval's folder, or its report.json.")
]
Threshold = Annotated[
    float | None,
    typer.Option(min=0, max=1, metavar="RATE", help="The lowest success rate that passes, as 0.9."),
]
Append = Annotated[bool, typer.Option("--append", help="Add to an existing cassette.")]


def if_exists(append: bool, overwrite: bool) -> Literal["refuse", "append", "overwrite"]:
    if append and overwrite:
        raise TooltapeError("--append and --overwrite exclude each other; give one")
    return "append" if append else "overwrite" if overwrite else "refuse"
