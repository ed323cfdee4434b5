"""Asks the run which tools are declared `local`. An agent's environment may have no YAML."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from tooltape.client.protocol import DECLARED
from tooltape.errors import TooltapeError

if TYPE_CHECKING:
    from tooltape.client.finding import Run

_WAIT_S = 60.0
_RECORDERS_WORD_HOLDS_S = 10.0
_of_recorders: dict[Run, tuple[float, list[str]]] = {}
_looks_beyond = False


def look_beyond_this_process() -> None:
    global _looks_beyond  # noqa: PLW0603
    _looks_beyond = True


def is_local(name: str) -> bool:
    """Raises if a replay cannot say, since the tool might be a declared write."""
    run = _run()
    return run is not None and name in _local_tools(run)


async def first_local(*names: str) -> str | None:
    """As `is_local`, off the event loop, for a tool that may have several names."""
    if (run := _run()) is None:
        return None
    from tooltape.client.invocation import in_a_thread

    local = await in_a_thread(lambda: _local_tools(run))
    return next((name for name in names if name in local), None)


def is_recording() -> bool:
    run = _run()
    return run is not None and run.mode == "record"


def stop_a_replay(problem: str, run: Run | None) -> None:
    """For a framework whose tools would run for real. A recording goes on, with a warning."""
    if (run := run or _run()) is None or not (names := _local_tools(run)):
        return
    said = f"cannot wrap the local tools ({', '.join(names)}): {problem}"
    if run.mode != "record":
        remedy = "use @tooltape.tool in place of 'local: true', or another version"
        raise TooltapeError(f"{said}; {remedy}")
    print(f"tooltape: {said}; they run unrecorded", file=sys.stderr)


def _run() -> Run | None:
    from tooltape.client import finding

    return finding.find_run() if _looks_beyond or finding.has_own_run() else None


def _local_tools(run: Run) -> list[str]:
    """A replay is asked each time, since another one may have taken its port."""
    if run.mode != "record":
        return _ask(run)
    until, names = _of_recorders.get(run, (0.0, []))
    if until <= time.monotonic():
        names = _ask(run)
        _of_recorders[run] = time.monotonic() + _RECORDERS_WORD_HOLDS_S, names
    return names


def _ask(run: Run) -> list[str]:
    import json
    from http.client import HTTPException

    from tooltape.client.finding import is_recorder
    from tooltape.client.link import Link

    link = Link(run)
    try:
        answer = link.ask(f"{DECLARED}/", b"", {}, _WAIT_S, "GET")
        if answer and answer.status != 200:
            raise ValueError(f"status {answer.status}")
        names = json.load(answer) if answer else []
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise ValueError("its answer is no list of names")  # another server has its port
        return names
    except (OSError, HTTPException, ValueError, RecursionError) as error:
        if is_recorder(run):
            return []
        problem = f"its run did not say which tools are local ({error})"
        raise TooltapeError(f"the tool did not run, since {problem}") from error
    finally:
        link.close()
