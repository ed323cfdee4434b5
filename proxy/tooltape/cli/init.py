from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import option
from tooltape.layout import CONFIG
from tooltape.text import counted, say

_FIRST_STEPS = (
    "  next: tooltape record cassettes/first.jsonl -- python agent.py",
    "  then: tooltape replay cassettes/first.jsonl --faults flaky -- python agent.py",
)


def init(
    source: Annotated[
        Path | None,
        option("SPEC|CASSETTE", "Draft the tools from a spec or a cassette.", "--from"),
    ] = None,
) -> None:
    """Start a project in this folder. None of your files is overwritten."""
    from tooltape.convert.tool_draft import draft_tools
    from tooltape.project.new import start_project
    from tooltape.report.case_command import new_case_command

    draft = draft_tools(source) if source else None
    made = list(start_project(draft.as_yaml() if draft else None))
    if draft:
        say([f"drafted {counted(len(draft.entries), 'tool')}, {draft.doubts} marked CONFIRM"])
    if draft and CONFIG not in made:
        typer.echo(draft.as_yaml().encode(), nl=False)
        say(["your settings are unchanged; copy what you want from the draft on stdout"])
    say([f"created {', '.join(made)}" if made else "this project is set up already"])
    cassette = source if source and source.suffix == ".jsonl" else None
    say([f"  next: {new_case_command(cassette)}"] if cassette else _FIRST_STEPS)
