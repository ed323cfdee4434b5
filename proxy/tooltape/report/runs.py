"""What `runs` and `erase` print. Neither ever shows the value that it was given."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tooltape.production.run_listing import RunRow
from tooltape.report.as_json import print_json
from tooltape.report.case_command import new_case_command
from tooltape.text import counted, printable, say

if TYPE_CHECKING:
    from tooltape.production.erasure.plan import Plan

_MOST_PROBLEMS = 10


def masked(text: str, value: str | None) -> str:
    """A file's name can hold the value."""
    return re.sub(re.escape(value.strip()), "***", text, flags=re.IGNORECASE) if value else text


def say_problems(problems: Sequence[str], what: str, value: str | None = None) -> None:
    if problems:
        more = len(problems) - _MOST_PROBLEMS
        say([f"{counted(len(problems), 'file')} {what}:"])
        say(f"  {masked(problem, value)}" for problem in problems[:_MOST_PROBLEMS])
        say([f"  and {more:,} more"] if more > 0 else [])


def show_runs(
    rows: Sequence[RunRow],
    total: int,
    problems: Sequence[str],
    value: str | None,
    *,
    as_json: bool,
    flagged: bool,
) -> None:
    if as_json:
        print_json({"runs": msgspec.to_builtins(rows), "total": total, "not_searched": problems})
    elif rows:
        _print_table(rows)
    say(row.problem for row in rows if row.problem)
    say_problems(problems, "could not be searched, so this list may be incomplete", value)
    if rows or not problems:
        say([f"{len(rows):,} of {counted(total, 'run')}"])
    if flagged and (ready := next((row for row in rows if row.state == "finished"), None)):
        say(f"{ready.run}: {flag.message}" for flag in ready.flags)
        say([f"make a case of it: {new_case_command(Path(ready.path))}"])


def _print_table(rows: Sequence[RunRow]) -> None:
    """Plain columns: a drawn table of 10,000 rows takes seconds."""
    table = [("run", "start", "calls", "writes", "errors", "flags")]
    for row in rows:
        notes = [] if row.state == "finished" else [f"({row.state})"]
        notes += dict.fromkeys(flag.check for flag in row.flags)
        start = row.started_at[:19] + "Z" if row.started_at else "-"
        counts = str(row.calls), str(row.writes), str(row.errors)
        table.append((printable(row.run), printable(start), *counts, printable(" ".join(notes))))
    width = max(len(cells[0]) for cells in table)
    for run, start, calls, writes, errors, flags in table:
        print(f"{run:{width}}  {start:20}  {calls:>5}  {writes:>6}  {errors:>6}  {flags}".rstrip())


def show_plan(plan: "Plan", value: str, shown: Callable[[str], str]) -> None:
    for change in plan.changes:
        path = change.file.path
        if change.content is None:
            line = f"delete   {path}: a run of theirs alone"
        else:
            line = f"rewrite  {path}: {', '.join(change.kinds) or 'its name'}"
        print(printable(masked(shown(line), value)))
    for path in plan.renames:
        print(printable(masked(shown(f"rename   {path}"), value)), flush=True)
