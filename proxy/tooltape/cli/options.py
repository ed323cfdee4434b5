"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tooltape.errors import TooltapeError

OUTPUT = ("--output", "-o")


def option(metavar: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, **more)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


Config = Annotated[
    Path | None,
    option("FILE", "The settings. Default: the nearest tooltape.yaml upward."),
]
Port = Annotated[
    int,
    option("N", "Default: any free port.", min=0, max=65535, show_default=False),
]
ReverseUrl = Annotated[
    list[str] | None,  # or else the last would win with no word
    option("URL", "Let the port stand for this API, as a base URL.", "--reverse"),
]
UpstreamCa = Annotated[Path | None, option("FILE", "Also trust this authority for APIs.")]
NoIsolate = Annotated[bool, flag("--no-isolate", "Let the agent reach the network past the proxy.")]
Json = Annotated[bool, flag("--json", "Print the result as JSON.")]
Jobs = Annotated[
    int | None,
    option("N", "Trials at once. Default: twice the processors.", min=1),
]
Baseline = Annotated[Path | None, option("EVAL", "An earlier eval's folder, or its report.json.")]
Threshold = Annotated[
    float | None,
    option("RATE", "The lowest success rate that passes, as 0.9.", min=0, max=1),
]
Strict = Annotated[
    bool,
    flag("--strict", "A pass that rests on a miss, a guess or an unseen tool is inconclusive."),
]
Budget = Annotated[int | None, option("N", "The most reads to widen by. Default: 100.", min=0)]
RecordMisses = Annotated[
    bool, flag("--record-misses", "Fetch unrecorded, declared reads into the cassette.")
]
Append = Annotated[bool, flag("--append", "Add to an existing cassette.")]


def one_url(reverse: list[str] | None) -> str | None:
    if len(set(reverse or ())) > 1:
        problem = "--reverse is given more than once, but a port can stand for only one API"
        raise TooltapeError(f"{problem}; reach the others through the proxy, at $TOOLTAPE_URL")
    return reverse[0] if reverse else None


def if_exists(append: bool, overwrite: bool) -> Literal["refuse", "append", "overwrite"]:
    if append and overwrite:
        raise TooltapeError("--append and --overwrite exclude each other; give one")
    return "append" if append else "overwrite" if overwrite else "refuse"
