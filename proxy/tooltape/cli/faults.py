from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, option
from tooltape.text import say


def new(
    sources: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="A recorder's folder, or cassettes.")
    ],
    out: Annotated[
        Path | None, option("FILE", "Default: fault_profiles/production.yaml.", "--out", "-o")
    ] = None,
    sample: Annotated[
        float | None, option("SHARE", "The recorder's --sample. Default: the project's.")
    ] = None,
    config: Config = None,
) -> None:
    """Draft a fault profile with each tool's recorded errors and delays, and print the path."""
    from tooltape.project import load_project
    from tooltape.project.profile_draft import write_profile

    path, notes = write_profile(load_project(config), sources, out, sample)
    print(path, flush=True)
    say(notes)
