"""Replay each of tau-bench's airline trials against the pool of the other trials of its task.

Exits 1 if any answer marked `recorded` differs from what that trial really got.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from benchmarks.tau import routes
from benchmarks.tau.airline import api_calls
from benchmarks.tau.airline_http import response_of
from benchmarks.tau.driver import Answer
from benchmarks.tau.runs import Call, Run, load_runs
from benchmarks.tau_replay import is_equal
from tooltape.replay.options import RunOptions
from tooltape.sanitize.key import load_key
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.clock import Stopwatch
from tooltape.session.record import RecordSession
from tooltape.session.replay import ReplaySession
from tooltape.session.settings import SessionSettings
from tooltape.wire.message import Exchange, Request

ORIGIN = "https://api.airline.test"
_JSON = (("Content-Type", "application/json"),)


def _rpc(call: Call) -> dict[str, Any]:
    return {"method": "POST", "url": f"/tools/{call.tool}", "json": call.arguments}


def _query(call: Call) -> dict[str, Any]:
    is_read = call.tool in routes.READS
    in_url = {k: v for k, v in call.arguments.items() if is_read or k.endswith("_id")}
    return {
        "method": "GET" if is_read else "POST",
        "url": f"/{call.tool}?{urlencode(in_url)}".rstrip("?"),
        "json": {k: v for k, v in call.arguments.items() if k not in in_url},
    }


STYLES: dict[str, Callable[[Call], dict[str, Any]]] = {
    "rest": routes.request_for,
    "rpc": _rpc,
    "query": _query,
}


def settings_for(style: str) -> SessionSettings:
    tools = routes.settings()["tools"]
    for name, tool in tools.items() if style != "rest" else ():
        sent = STYLES[style](Call(name, {}, ""))
        tool["route"] = f"{sent['method']} {sent['url']}"
    return SessionSettings.model_validate({"tools": tools})


def request_of(call: Call, style: str) -> Request:
    sent = STYLES[style](call)
    body = json.dumps(sent["json"]).encode() if sent.get("json") else b""
    headers = _JSON if body else ()
    return Request(
        method=sent["method"], origin=ORIGIN, target=sent["url"], headers=headers, body=body
    )


def exchanges_of(run: Run, style: str) -> list[Exchange]:
    return [
        Exchange(request=request_of(call, style), response=response_of(call), order=order)
        for order, call in enumerate(api_calls(run))
    ]


def record(run: Run, style: str, folder: Path) -> Path:
    path = folder / f"{style}-{run.name}.jsonl"
    recording = RecordSession(path, load_key(), settings_for(style).sanitize)
    for exchange in exchanges_of(run, style):
        recording.add(exchange)
    if recording.tally.dropped:
        raise RuntimeError(f"{run.name} was not recorded whole: {recording.tally.dropped}")
    recording.finish()
    return path


class Outcome(NamedTuple):
    """What one call got in a replay."""

    call: Call
    source: str
    is_right: bool
    committed: bool | None
    why: str


def outcomes(run: Run, cassette_set: CassetteSet, style: str, *, simulate: bool) -> list[Outcome]:
    session, found = ReplaySession(cassette_set, RunOptions(simulate=simulate)), []
    for call in api_calls(run):
        with session.answer(request_of(call, style), Stopwatch()) as pending:
            response, answer = pending.delivery.response, pending.answer
        is_right = bool(response and is_equal(call, Answer(response.status, response.text() or "")))
        found.append(Outcome(call, answer.source, is_right, answer.committed, answer.why))
    return found


def replay(run: Run, cassette_set: CassetteSet, style: str, *, simulate: bool) -> Iterator[str]:
    """The names of the counts to which this trial adds."""
    has_missed = False
    for call, source, is_right, committed, _ in outcomes(
        run, cassette_set, style, simulate=simulate
    ):
        has_missed |= source == "miss"
        yield from ("answers", source)
        if not is_right:
            yield f"{source}, but different"
        if source == "simulated" and call.tool in routes.WRITES:
            yield "simulated writes"
            if committed and call.status >= 400:
                yield "simulated writes that succeeded where the real one was refused"
    yield from ["trials"] if has_missed else ["trials", "trials with no miss"]


def measure(runs: Sequence[Run], style: str, folder: Path) -> dict[bool, Counter[str]]:
    """The counts without and with simulation."""
    runs = [run for run in runs if api_calls(run)]
    cassettes = {run.name: record(run, style, folder) for run in runs}
    counts: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
    for run in runs:
        pool = [cassettes[r.name] for r in runs if r.task_id == run.task_id and r is not run]
        cassette_set = CassetteSet(folder, settings_for(style), pool)
        for simulate, tally in counts.items():
            tally.update(replay(run, cassette_set, style, simulate=simulate))
    return counts


ROWS = (
    "trials",
    "trials with no miss",
    "answers",
    *(
        f"{s}{how}"
        for s in ("recorded", "approximate", "simulated")
        for how in ("", ", but different")
    ),
    "miss",
    "simulated writes",
    "simulated writes that succeeded where the real one was refused",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tau_cross", description=__doc__)
    parser.add_argument("trajectories", type=Path, help="such as gpt-4o-airline.json")
    parser.add_argument("--style", choices=STYLES, action="append", help="by default, each")
    options = parser.parse_args()
    try:
        runs = load_runs(options.trajectories)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.trajectories} is not a tau-bench trajectory file: {error!r}")

    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOOLTAPE_HOME"] = folder
        for style in dict.fromkeys(options.style or STYLES):
            counts = measure(runs, style, Path(folder))
            print(f"{'plain':>7} {'--simulate':>11}  {style} routes")
            for row in ROWS:
                print(f"{counts[False][row]:>7} {counts[True][row]:>11}  {row}")
            wrong += sum(tally["recorded, but different"] for tally in counts.values())
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
