"""Finds the run that a tool belongs to. One that wrongly finds none makes a real write.

1. a run that this process has opened
2. TOOLTAPE_URL
3. the nearest ancestor that has opened a run, has that variable, or supervises an agent
4. none; but while a replay in this project awaits an agent, the tool refuses to run

A task, thread or process that outlives its replay still belongs to it, so its calls fail.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple

from tooltape.client import idle_connections
from tooltape.client.ancestors import Ancestor, ancestors
from tooltape.client.notices import Notice, open_notices, posted, replay_that_left, was_recorder
from tooltape.client.outliving import claiming_new_work, replay_of_this_work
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
_replay_above: list[Run] = []
"""The last one found among the ancestors. Its end must not set this process's tools free."""
_bars: list[Callable[[], None]] = []


@contextmanager
def opened_here(url: str, mode: str, root: os.PathLike[str]) -> Iterator[Run]:
    """Until the block ends, the tools of this process and of its descendants join this run."""
    run = Run(url, mode)
    with posted(url, mode, root), claiming_new_work(url) if mode == "replay" else nullcontext():
        _opened.append(run)
        try:
            yield run
        finally:
            _opened.remove(run)
            idle_connections.close_all()


@contextmanager
def barred(on_refusal: Callable[[], None]) -> Iterator[None]:
    """Until the block ends, a tool that finds no run does not run."""
    _bars.append(on_refusal)
    try:
        yield
    finally:
        _bars.remove(on_refusal)


def has_own_run() -> bool:
    """Whether this process's own runs, open or over, have a say in what this thread's tools do."""
    return bool(CURRENT.get() or _opened or _bars or replay_of_this_work())


def find_run(places: Sequence[str] = ()) -> Run | None:
    """None if the tool is to just run. `places` are its files, which may lie in a project."""
    if (current := CURRENT.get()) and not _is_superseded(current):
        return current
    if opened := list(_opened):
        return _only(opened, "this process has")
    if run := _named_by(os.environ):
        return run
    notices = open_notices()
    if run := _of_an_ancestor(notices):
        _replay_above[:] = [run] if run.mode == "replay" else []
        return run
    if _replay_above:
        return _replay_above[0]
    if url := replay_of_this_work() or _replay_that_left(os.getpid()):
        return Run(url, "replay")
    if _bars:
        _bars[-1]()
        raise TooltapeError("the tool did not run, since this test's replay is not open")
    if notices:
        _refuse_beside_a_replay(notices, places)
    return None


def _is_superseded(run: Run) -> bool:
    """A test runner's task may outlive one test's replay, and go on to the next test."""
    return run not in _opened and any(each.url == os.environ.get(URL_VARIABLE) for each in _opened)


def _of_an_ancestor(notices: list[Notice]) -> Run | None:
    pids, named = _ancestry(os.getpid())
    for pid in pids if notices else ():
        if runs := [Run(notice.url, notice.mode) for notice in notices if notice.pid == pid]:
            return _only(runs, "the process that started this one has")
    return named


@lru_cache(maxsize=1)
def _ancestry(_pid: int) -> tuple[list[int], Run | None]:
    """The ancestors, up to the first that was started for a run; and that run."""
    pids = []
    for ancestor in ancestors():
        pids.append(ancestor.pid)
        if run := _named_by(ancestor.variables) or _supervised_by(ancestor):
            return pids, run
    return pids, None


@lru_cache(maxsize=1)
def _replay_that_left(pid: int) -> str | None:
    return replay_that_left([pid, *_ancestry(pid)[0]])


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
