"""The runs of a folder, as a part of its page. Only those on the page are read."""

from functools import lru_cache
from pathlib import Path

from tooltape import jsonlines
from tooltape.errors import TooltapeError
from tooltape.production.flags import flags_of
from tooltape.production.run_listing import RunFile, RunRow, describe, list_runs
from tooltape.report.html.paging import page_of
from tooltape.report.html.rendering import render
from tooltape.tools.catalog import Catalog
from tooltape.web.viewer.view import View

_MOST_SIFTED = 200
"""In a folder of more files, one that is no run is only noticed on its own page."""


@lru_cache(maxsize=4096)
def _type_of(folder: Path, file: RunFile) -> str:
    """Empty if its first line is damaged."""
    try:
        record = jsonlines.first_record(folder / file.name)
    except (TooltapeError, OSError):
        return ""
    return str(record.get("type")) if record else ""


def _runs_among(folder: Path, files: list[RunFile]) -> list[RunFile]:
    return [file for file in files if _type_of(folder, file) in ("cassette", "")]


@lru_cache(maxsize=65536)
def _is_flagged(folder: Path, file: RunFile) -> bool:
    return bool(flags_of(folder / file.name))


@lru_cache(maxsize=2048)
def _row(folder: Path, file: RunFile, catalog: Catalog) -> RunRow:
    return describe(folder / file.name, catalog)


def render_runs(view: View) -> str:
    """Empty if the folder holds no cassette."""
    folder, files = view.path, list_runs(view.path)
    if len(files) <= _MOST_SIFTED:
        files = _runs_among(folder, files)
    if not files:
        return ""
    asked = {name: view.words.get(name, "").strip() for name in ("q", "flagged")}
    sought = asked["q"].casefold()
    chosen = [file for file in files if sought in file.name.casefold()] if sought else files
    if asked["flagged"]:
        chosen = [file for file in chosen if _is_flagged(folder, file)]
    page = page_of(chosen, view.words.get("page"))
    rows = [
        (_row(folder, file, view.catalog), _type_of(folder, file) and view.relative / file.name)
        for file in _runs_among(folder, list(page.items))
    ]
    return render(
        "runs.html", links=view.links, asked=asked, page=page, rows=rows, total=len(files)
    )
