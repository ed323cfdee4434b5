import os
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config
from tooltape.text import breakdown, counted, printable, say


def resanitize(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")], config: Config = None
) -> None:
    """Apply today's rules and settings to stored cassettes, traces and results, in place."""
    from tooltape.production.resanitizing import Resanitizer
    from tooltape.project import load_project
    from tooltape.report.runs import say_problems
    from tooltape.sanitize.environment import secret_values
    from tooltape.sanitize.key import load_key, warn_if_weak
    from tooltape.sanitize.unread import WORDING

    warn_if_weak()
    project, secrets = load_project(config), secret_values(os.environ)
    work = Resanitizer(load_key(), project.settings.sanitize, secrets, project.root)
    work.run(paths)
    changed = dict.fromkeys(work.changed)
    for path in changed:
        print(printable(str(path)))
    replaced = f"; newly replaced: {breakdown(work.replaced)}" if work.replaced else ""
    say([f"changed {len(changed):,} of {counted(work.files, 'file')}{replaced}"])
    fate = "left out" if work.settings.strict or work.settings.binary == "drop" else "not inspected"
    say(f"{counted(number, *WORDING[reason])} {fate}" for reason, number in work.unread.items())
    say(
        f"{path} quotes a value that is now replaced; put its stand-in there, as 'tooltape show' "
        "prints it, or the case works only with the key"
        for path in work.stale_cases
    )
    say_problems(work.problems, "could not be sanitized")
    raise typer.Exit(int(bool(work.problems)))
