"""Finds the run that a tool belongs to. One that wrongly finds none makes a real write.

1. a run that this process has opened
2. TOOLTAPE_URL
3. the nearest ancestor that has opened a run, has that variable, or supervises an agent
4. none; but while a replay in this project awaits an agent, the tool refuses to run
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple

from tooltape.client.ancestors import Ancestor, ancestors
from tooltape.client.notices import Notice, open_notices, posted, was_recorder
from tooltape.client.protocol import MODE_VARIABLE, RUN_ARGUMENT, URL_VARIABLE
from tooltape.errors import TooltapeError


class Run(NamedTuple):
    """Where a tool sends its calls."""

    url: str
    mode: str | None
    """`replay` or `record`; None if only the run itself can tell."""
    token: str | None = None


CURRENT: ContextVar[Run | None] = ContextVar("tooltape_run", default=None)
"""Tells apart the runs that one process has open. A task keeps it after its run has closed."""
_opened: list[Run] = []


@contextmanager
def opened_here(url: str, mode: str, root: os.PathLike[str]) -> Iterator[Run]:
    """Until the block ends, the tools of this process and of its descendants join this run."""
    run = Run(url, mode)
    with posted(url, mode, root):
        _opened.append(run)
        try:
            yield run
        finally:
            _opened.remove(run)


def find_run(places: Sequence[str] = ()) -> Run | None:
    """None if the tool is to just run. `places` are its files, which may lie in a project."""
    if current := CURRENT.get():
        return current
    if _opened:
        return _only(list(_opened), "this process has")
    if run := _named_by(os.environ):
        return run
    notices = open_notices()
    for ancestor in _ancestors(os.getpid()):
        if runs := [Run(n.url, n.mode) for n in notices if n.pid == ancestor.pid]:
            return _only(runs, "the process that started this one has")
        if run := _named_by(ancestor.variables) or _supervised_by(ancestor):
            return run
    _refuse_beside_a_replay(notices, places)
    return None


@lru_cache(maxsize=1)
def _ancestors(_pid: int) -> list[Ancestor]:
    return list(ancestors())


def _named_by(variables: Mapping[str, str]) -> Run | None:
    if not (url := variables.get(URL_VARIABLE, "").strip()):
        return None
    mode = variables.get(MODE_VARIABLE) or None
    return Run(url, mode, variables.get("TOOLTAPE_TOKEN", "").strip() or None)


def _supervised_by(ancestor: Ancestor) -> Run | None:
    for script, argument in zip(ancestor.arguments[:8], ancestor.arguments[1:]):
        if script.endswith("supervisor.py") and argument.startswith(RUN_ARGUMENT):
            mode, _, url = argument.removeprefix(RUN_ARGUMENT).partition("@")
            return Run(url, mode) if url else None
    return None


def _only(runs: list[Run], owner: str) -> Run:
    """Among several, the variable chooses."""
    named = [run for run in runs if run.url == os.environ.get(URL_VARIABLE)]
    if len(named or runs) == 1:
        return (named or runs)[0]
    raise TooltapeError(
        f"the tool did not run: {owner} {len(runs)} runs open; call it in the task or thread "
        f"that opened its run, or set {URL_VARIABLE} to that run's url"
    )


def refuse_beside_a_replay(recorder: Run) -> None:
    """Before a tool runs though its recorder has not said so: a replay may have its port now."""
    notices, port = open_notices(), recorder.url.rstrip("/").rpartition(":")[2]
    taken = [notice.root for notice in notices if notice.url.endswith(f":{port}")]
    _refuse_beside_a_replay(notices, taken)


def _refuse_beside_a_replay(notices: list[Notice], places: Sequence[str]) -> None:
    if not (replays := [notice for notice in notices if notice.mode == "replay"]):
        return
    places = list(places)
    with suppress(FileNotFoundError):
        places.append(os.getcwd())
    for notice in (each for each in replays if any(map(each.covers, places))):
        raise TooltapeError(
            f"the tool did not run, since a replay is open in {notice.root} (process "
            f"{notice.pid}); to join it set {URL_VARIABLE}={notice.url}, or else stop it"
        )


def is_recorder(run: Run) -> bool:
    """Asked of a run that cannot be reached. In doubt it is a replay, and the tool does not run."""
    return run.mode == "record" if run.mode else was_recorder(run.url)
