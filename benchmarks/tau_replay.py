"""Record the tool calls of tau-bench's airline runs, stop their API, and replay them.

Exits 1 unless every call comes back `recorded` and equal, both with the original inputs and the key
and with stand-ins and no key, while no personal field keeps its value.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.tau.driver import Answer, Driver, Replayed, read_lines, requests_of
from benchmarks.tau.personal import masked, parsed, values_in
from benchmarks.tau.runs import Call, Run, load_runs


def is_equal(call: Call, answer: Answer) -> bool:
    """Equal but for JSON whitespace and for the personal fields."""
    return (answer.status, masked(parsed(answer.text))) == (
        call.status,
        masked(parsed(call.result)),
    )


@dataclass
class RoundTripCounts:
    calls: int = 0
    untouched: int = 0
    with_key: int = 0
    """Calls with the original inputs whose answer was `recorded` and equal."""
    without_key: int = 0
    """The same for calls with the stand-ins, on a machine that never had the key."""
    fields: int = 0
    """Personal fields in the cassettes."""
    kept: int = 0
    """Those, in cassettes or traces, that hold a value that any of their runs had there."""
    coincidences: int = 0
    """Not among those: the stand-in of one customer that equals another's real value."""
    findings: int = 0

    def add(self, driver: Driver, runs: Sequence[Run]) -> None:
        calls = [call for run in runs for call in run.calls]
        recorded = driver.record(runs[0].name, runs)
        self.calls += len(calls)
        for call, live in zip(calls, recorded.answers, strict=True):
            self.untouched += live == (call.status, call.result)

        owner = driver.replay(recorded.cassette, requests_of(runs, recorded.origins))
        stranger = driver.replay_as_stranger(recorded.cassette)
        self.with_key += _answered(calls, owner)
        self.without_key += _answered(calls, stranger)

        originals = set(values_in([[call.arguments, parsed(call.result)] for call in calls]))
        files = [recorded.cassette, owner.trace, stranger.trace]
        stored = [list(values_in(read_lines(path))) for path in files]
        self.fields += len(list(values_in(read_lines(recorded.cassette)[1:])))
        stand_ins = {pair[1] for pair in read_lines(recorded.cassette)[0].get("stand_ins", ())}
        equal = [
            value for values in stored for field, value in values if (field, value) in originals
        ]
        self.kept += sum(value not in stand_ins for value in equal)
        self.coincidences += sum(value in stand_ins for value in equal)
        self.findings += len(driver.scan(*files))

    @property
    def passed(self) -> bool:
        counts = {self.untouched, self.with_key, self.without_key}
        return self.calls > 0 and counts == {self.calls} and not (self.kept or self.findings)


def _answered(calls: Sequence[Call], replayed: Replayed) -> int:
    return sum(
        step["source"] == "recorded" and is_equal(call, answer)
        for call, step, answer in zip(calls, replayed.steps, replayed.answers, strict=True)
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tau_replay", description=__doc__)
    parser.add_argument("trajectories", type=Path, help="such as gpt-4o-airline.json")
    parser.add_argument("--out", type=Path, default=Path("runs/tau"), metavar="FOLDER")
    parser.add_argument("--runs-per-cassette", type=int, default=50, metavar="N")
    parser.add_argument("--limit", type=int, metavar="N", help="take only the first N runs")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth run")
    options = parser.parse_args()
    if (size := options.runs_per_cassette) < 1 or options.every < 1:
        parser.error("--runs-per-cassette and --every must be at least 1")
    try:
        runs = load_runs(options.trajectories)[: options.limit : options.every]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.trajectories} is not a tau-bench trajectory file: {error!r}")

    started, driver, tally = time.monotonic(), Driver(options.out), RoundTripCounts()
    with_calls = [run for run in runs if run.calls]
    for first in range(0, len(with_calls), size):
        tally.add(driver, with_calls[first : first + size])

    print(f"runs: {len(runs)}, of which {len(with_calls)} call a tool")
    print(f"tool calls: {tally.calls}")
    print(f"passed on unchanged while recording: {tally.untouched}")
    print(f"answered, with the original inputs and the key: {tally.with_key}")
    print(f"answered, with stand-ins and no key: {tally.without_key}")
    print(f"personal fields that kept their value: {tally.kept} of {tally.fields}")
    print(f"fields whose stand-in equals another customer's real value: {tally.coincidences}")
    print(f"findings of tooltape scan: {tally.findings}")
    print(f"time: {time.monotonic() - started:.0f} s; files: {options.out}")
    return int(not tally.passed)


if __name__ == "__main__":
    sys.exit(main())
