import sys
from typing import Annotated

import typer

from tooltape.cli.options import Config, flag
from tooltape.text import counted, say


def erase(
    value: Annotated[str, typer.Argument(metavar="VALUE")],
    paths: Annotated[list[str], typer.Argument(metavar="PATH...")],
    yes: Annotated[
        bool, flag("--yes", "Do it. Without this, only show what would change.")
    ] = False,
    config: Config = None,
) -> None:
    """Remove one person from cassettes, traces, results and cases.

    VALUE is their e-mail address, phone, full name or id.
    """
    from tooltape.production.erasure.plan import plan_erasure
    from tooltape.production.erasure.search import Query
    from tooltape.production.mirror import Mirror
    from tooltape.project import load_project
    from tooltape.report.runs import say_problems, show_plan
    from tooltape.sanitize.key import load_key, warn_if_weak

    warn_if_weak()
    query = Query(value, load_key(), load_project(config).settings.sanitize)
    with Mirror(paths) as mirror:
        plan = plan_erasure(query, mirror.paths)
        show_plan(plan, value, mirror.shown)
        count = f"{len(plan.changes):,} of {counted(plan.files, 'file')}"
        may_ask = plan.changes and not yes and sys.stdin.isatty()
        if plan.changes and (yes or (may_ask and typer.confirm("Erase for good?", err=True))):
            plan.carry_out()
            mirror.send_changes()
            say([f"erased from {count}" if not plan.problems else "the erasure is incomplete"])
            say(["not reached: git history, backups, exports, and copies outside these paths"])
        elif plan.changes:
            say([f"found in {count}; nothing was changed; add --yes to erase"])
        elif not plan.problems:
            say([f"not found in {counted(plan.files, 'file')}"])
        if any((path / ".uploaded").is_dir() for path in mirror.paths):
            say(["runs were uploaded from here; give the store's URL as a PATH too"])
        if plan.files and not (plan.has_cassettes or plan.problems):
            say(["no cassette here confirms the key; add the folder of the cassettes"])
        problems = list(map(mirror.shown, plan.problems))
    say_problems(problems, "may still hold them", value)
    raise typer.Exit(int(bool(problems)))
