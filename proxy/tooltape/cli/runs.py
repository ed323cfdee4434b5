import sys
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Json, flag, option
from tooltape.errors import bad_file


def runs(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    find: Annotated[
        str | None, option("VALUE", "Only runs with this e-mail address, phone, name or id.")
    ] = None,
    flagged: Annotated[bool, flag("--flagged", "Only runs that broke an online check.")] = False,
    limit: Annotated[
        int | None, option("N", "Only the newest N. Default: all; 50 on a terminal.", min=1)
    ] = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """List the runs in a recorder's folder, newest first."""
    from itertools import islice

    from tooltape.production.erasure.search import Query, find_runs
    from tooltape.production.flags import flags_of
    from tooltape.production.run_listing import describe, run_files
    from tooltape.project import load_project
    from tooltape.report.runs import show_runs
    from tooltape.sanitize.key import load_key, warn_if_weak

    if not folder.is_dir():
        raise bad_file(folder, "not a folder; give the one that 'tooltape record DIR/' writes")
    project, problems = load_project(config), list[str]()
    files = run_files(folder)
    chosen = (path for path in files if not flagged or flags_of(path))
    query = None
    if find is not None:
        warn_if_weak()
        query = Query(find, load_key(), project.settings.sanitize)
    found = find_runs(chosen, query, problems) if query else chosen
    if sys.stdout.isatty() and not (query or flagged or as_json):
        limit = limit or 50
    catalog = project.catalog()
    rows = [describe(path, catalog) for path in islice(found, limit)]
    show_runs(rows, len(files), problems, find, as_json=as_json, flagged=flagged)
    raise typer.Exit(int(bool(problems)))
