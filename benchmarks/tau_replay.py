"""Record the tool calls of tau-bench's airline runs, stop their API, and replay them.

Exits 1 unless every call comes back `recorded` and equal, and no e-mail address was stored.
"""

import argparse
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from benchmarks.tau.driver import Answer, Driver, requests_of
from benchmarks.tau.runs import Call, Run, load_runs

EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def is_equal(call: Call, answer: Answer) -> bool:
    """Equal but for JSON whitespace and for stand-ins in the place of e-mail addresses."""

    def comparable(text: str) -> str:
        if text.startswith(("{", "[")):
            text = json.dumps(json.loads(text))
        return EMAIL.sub("<e-mail>", text)

    return (answer.status, comparable(answer.text)) == (call.status, comparable(call.result))


def addresses_in(calls: Sequence[Call]) -> set[str]:
    texts = (f"{json.dumps(call.arguments)} {call.result}".lower() for call in calls)
    return {address for text in texts for address in EMAIL.findall(text)}


@dataclass
class Tally:
    calls: int = 0
    untouched: int = 0
    equal: int = 0
    sources: Counter[str] = field(default_factory=Counter)
    addresses: set[str] = field(default_factory=set)
    leaked: set[str] = field(default_factory=set)

    def add(self, driver: Driver, runs: Sequence[Run]) -> None:
        calls = [call for run in runs for call in run.calls]
        recorded = driver.record(runs[0].name, runs)
        replayed = driver.replay(recorded.cassette, requests_of(runs, recorded.origins))
        self.calls += len(calls)
        for call, live, again in zip(calls, recorded.answers, replayed.answers, strict=True):
            self.untouched += live == (call.status, call.result)
            self.equal += is_equal(call, again)
        self.sources.update(step["source"] for step in replayed.steps)
        self.addresses |= addresses_in(calls)
        for path in (recorded.cassette, replayed.trace):
            stored = unquote(path.read_text(encoding="utf-8")).lower()
            self.leaked |= {address for address in self.addresses if address in stored}

    @property
    def passed(self) -> bool:
        counts = {self.untouched, self.equal, self.sources["recorded"], self.sources.total()}
        return self.calls > 0 and counts == {self.calls} and not self.leaked


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tau_replay", description=__doc__)
    parser.add_argument("trajectories", type=Path, help="such as gpt-4o-airline.json")
    parser.add_argument("--out", type=Path, default=Path("runs/tau"), metavar="FOLDER")
    parser.add_argument("--runs-per-cassette", type=int, default=50, metavar="N")
    parser.add_argument("--limit", type=int, metavar="N", help="take only the first N runs")
    options = parser.parse_args()
    if (size := options.runs_per_cassette) < 1:
        parser.error("--runs-per-cassette must be at least 1")
    try:
        runs = load_runs(options.trajectories)[: options.limit]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.trajectories} is not a tau-bench trajectory file: {error!r}")

    started, driver, tally = time.monotonic(), Driver(options.out), Tally()
    with_calls = [run for run in runs if run.calls]
    for first in range(0, len(with_calls), size):
        tally.add(driver, with_calls[first : first + size])

    print(f"runs: {len(runs)}, of which {len(with_calls)} call a tool")
    print(f"tool calls: {tally.calls}")
    print(f"passed on unchanged while recording: {tally.untouched}")
    print(f"replayed, by source: {dict(tally.sources)}")
    print(f"replayed equal to the trajectory: {tally.equal}")
    print(f"e-mail addresses in a cassette or trace: {len(tally.leaked)} of {len(tally.addresses)}")
    print(f"time: {time.monotonic() - started:.0f} s; files: {options.out}")
    return int(not tally.passed)


if __name__ == "__main__":
    sys.exit(main())
