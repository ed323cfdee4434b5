"""The differential test at length. Exits 1 with the shortest calls that show a false claim."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, given, seed, settings

from tests.differential.apis import APIS
from tests.differential.check import compare, sequences

COLUMNS = ("runs", "recorded", "approximate", "miss", "writes judged")


def measure(api, examples, number):
    counts = Counter()

    @seed(number)
    @settings(
        max_examples=examples,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(sequences(api))
    def check(pair):
        with tempfile.TemporaryDirectory() as folder:
            counts.update(compare(api, *pair, Path(folder)), runs=1)

    check()
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.differential", description=__doc__)
    parser.add_argument("--examples", type=int, default=2000, help="for each API")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOOLTAPE_HOME"] = home
        print(f"| API | {' | '.join(COLUMNS)} |")
        for api in APIS:
            counts = measure(api, options.examples, options.seed)
            cells = " | ".join(f"{counts[column]:,}" for column in COLUMNS)
            print(f"| {api.__name__} | {cells} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
