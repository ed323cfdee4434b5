"""Replay each of tau-bench's airline runs on the cassette of one other run of its task.

Exits 1 if the airline API does not give every published result, or if any answer marked
`recorded` differs from what that run really got.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmarks.tau import routes
from benchmarks.tau.airline import Database, api_calls, left_by, load_database, reproduced
from benchmarks.tau.airline_http import respond
from benchmarks.tau.runs import Run, load_runs
from benchmarks.tau_cross import Outcome, exchanges_of, outcomes, record
from tooltape.replay.handlers.verification import verify
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.settings import SessionSettings
from tooltape.widen.runner import widen

PROJECT = Path(__file__).with_name("tau")
WRITTEN_FROM = frozenset({*range(21), 26, 32, 37, 43})
"""The tasks whose recordings the author of tau/handlers.py looked at."""
BUDGET = 100
TARGETS = {"no miss": 415, "only right": 360}


class Setup(NamedTuple):
    """What one row of the table has."""

    simulate: bool = False
    is_widened: bool = False
    has_handlers: bool = False


ROWS = {
    "plain": Setup(),
    "simulate": Setup(simulate=True),
    "widened": Setup(simulate=True, is_widened=True),
    "handlers": Setup(simulate=True, is_widened=True, has_handlers=True),
}


@dataclass
class PairCounts:
    """One row's results. A pair is counted under the cause of its first miss or wrong answer."""

    pairs: Counter[str] = field(default_factory=Counter)
    unseen_pairs: Counter[str] = field(default_factory=Counter)
    """The same, for the tasks that the handlers were not written from."""
    wrong_recorded: list[str] = field(default_factory=list)
    misses: Counter[str] = field(default_factory=Counter)
    wrong: Counter[str] = field(default_factory=Counter)
    """Of the pairs with no miss."""

    def add(self, run: Run, other: Run, answers: Sequence[Outcome]) -> None:
        misses = [each for each in answers if each.source == "miss"]
        wrong = [each for each in answers if not each.is_right]
        counts = Counter({"pairs": 1, "no miss": int(not misses), "only right": int(not wrong)})
        self.pairs += counts
        if run.task_id not in WRITTEN_FROM:
            self.unseen_pairs += counts
        if misses:
            self.misses[f"{misses[0].call.tool}: {cause_of(misses[0].why)}"] += 1
        elif wrong:
            self.wrong[f"{wrong[0].call.tool}: {wrong[0].source}"] += 1
        self.wrong_recorded += [
            f"{run.name} on {other.name}: {each.call.tool}"
            for each in wrong
            if each.source == "recorded"
        ]


@dataclass
class Results:
    rows: dict[str, PairCounts]
    verified: dict[str, Counter[str]] = field(default_factory=dict)
    """By tool, how `verify` fared on the tasks that the handlers were not written from."""

    def verify(self, cassette_set: CassetteSet) -> None:
        assert cassette_set.handlers
        for result in verify(cassette_set.handlers):
            counts = self.verified.setdefault(result.tool, Counter())
            counts.update(recordings=result.recordings, reproduced=result.reproduced)
            counts.update("no answer" if d.problem else "different" for d in result.differences)


def cause_of(reason: str) -> str:
    """A miss's reason, without the values that it names."""
    if read := re.search(r"the handler \S+ read (\w+)", reason):
        return f"its handler lacks a {read[1]}"
    return re.sub(r"the handler \S+| at \S+:\d+", "", reason).partition(",")[0].strip()


def settings_for(setup: Setup) -> SessionSettings:
    tools = {name: t for name, t in routes.settings()["tools"].items() if name not in routes.LOCAL}
    for name in ("search_direct_flight", "search_onestop_flight"):
        tools[name]["takes"] = ["origin", "destination", "date"]
    for name in routes.WRITES if setup.has_handlers else ():
        tools[name]["handler"] = f"handlers.py:{name}"
    return SessionSettings.model_validate({"tools": tools})


def widened(cassette: Path, run: Run, database: Database, budget: int) -> Path:
    """A copy, with reads from the airline as that run left it."""
    copy, airline = cassette.with_stem(f"widened-{run.name}"), left_by(run, database)
    shutil.copy(cassette, copy)
    widen(
        PROJECT,
        settings_for(ROWS["widened"]),
        copy,
        lambda permit: respond(airline, permit.request),
        originals=exchanges_of(run, "rest"),
        budget=budget,
    )
    return copy


def measure(
    runs: Iterable[Run],
    database: Database,
    folder: Path,
    rows: Collection[str] = ROWS,
    budget: int = BUDGET,
) -> Results:
    runs = [run for run in runs if api_calls(run)]
    results = Results({row: PairCounts() for row in rows})
    for other in runs:
        plain = wide = record(other, "rest", folder)
        if any(ROWS[row].is_widened for row in rows):
            wide = widened(plain, other, database, budget)
        for row, counts in results.rows.items():
            setup = ROWS[row]
            cassettes = [wide if setup.is_widened else plain]
            cassette_set = CassetteSet(PROJECT, settings_for(setup), cassettes)
            for run in (r for r in runs if r.task_id == other.task_id and r is not other):
                counts.add(run, other, outcomes(run, cassette_set, "rest", simulate=setup.simulate))
            if setup.has_handlers and other.task_id not in WRITTEN_FROM:
                results.verify(cassette_set)
    return results


def report(results: Results) -> None:
    print(f"\n{'':<10}{'pairs':>6}{'no miss':>9}{'only right':>12}{'wrong recorded':>16}")
    for row, counts in results.rows.items():
        pairs, wrong = counts.pairs, len(counts.wrong_recorded)
        print(f"{row:<10}{pairs['pairs']:>6}{pairs['no miss']:>9}", end="")
        print(f"{pairs['only right']:>12}{wrong:>16}")
    for row, counts in results.rows.items():
        _list(f"{row}: wrong answers marked recorded", Counter(counts.wrong_recorded))
        _list(f"{row}: pairs with a miss, by the first", counts.misses)
        _list(f"{row}: pairs with a wrong answer and no miss, by the first", counts.wrong)
    if results.verified:
        unseen = results.rows["handlers"].unseen_pairs
        _list("handlers, on the tasks that they were not written from", unseen)
        print("\nverify, on each widened cassette of those tasks")
    for tool, found in results.verified.items():
        print(f"{found['reproduced']:>6} of {found['recordings']:<4}{tool}", end="")
        print(f" ({found['different']} different, {found['no answer']} with no answer)")


def _list(title: str, counts: Counter[str]) -> None:
    if counts:
        print(f"\n{title}", *(f"{n:>6}  {what}" for what, n in counts.most_common()), sep="\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tau_pairs", description=__doc__)
    parser.add_argument("trajectories", type=Path, help="such as gpt-4o-airline.json")
    parser.add_argument("database", type=Path, help="the folder of flights.json and the others")
    parser.add_argument("--row", choices=ROWS, action="append", help="by default, each")
    parser.add_argument("--task", type=int, nargs="+", metavar="N", help="by default, each")
    parser.add_argument("--budget", type=int, default=BUDGET, help="reads for each widening")
    options = parser.parse_args(arguments)
    try:
        runs, database = load_runs(options.trajectories), load_database(options.database)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"these are not tau-bench's trajectories and database: {error!r}")

    checked = list(reproduced(runs, database))
    print(f"The airline API gives {sum(checked)} of {len(checked)} published results.")
    if not (checked and all(checked)):
        return 1
    chosen = [run for run in runs if not options.task or run.task_id in options.task]
    os.environ["TOOLTAPE_KEY"] = "tau-pairs"  # the same stand-ins each time
    with tempfile.TemporaryDirectory() as folder:
        results = measure(chosen, database, Path(folder), options.row or ROWS, options.budget)
    report(results)
    if "handlers" in results.rows and not options.task and options.budget == BUDGET:
        print()
        for name, target in TARGETS.items():
            count = results.rows["handlers"].pairs[name]
            print(f"Target of {target} with {name}: {'met' if count >= target else 'missed'}")
    return int(any(counts.wrong_recorded for counts in results.rows.values()))


if __name__ == "__main__":
    sys.exit(main())
