"""How often the gate blocks, and the interval holds, for simulated agents.

Run `python -m benchmarks.gate_rates [RUNS.json]` from the repository's root. Given a file of
tau-bench runs, it also feeds their published rewards to the statistics.
"""

import json
import sys
from pathlib import Path
from random import Random

from tests.support.made_evals import (
    block_rate,
    collapse_block_rate,
    difficulties,
    drawn_report,
    made_report,
)

ROUNDS = 1000


def coverage(kind, cases):
    random = Random(0)
    reports = (drawn_report(random, difficulties(random, kind, cases)) for _ in range(ROUNDS))
    intervals = (report.summary.success_interval for report in reports)
    return sum(low <= 0.8 <= high for low, high in intervals) / ROUNDS


def print_published(path):
    marks = {}
    for run in json.loads(path.read_bytes()):
        name = str(run["task_id"])
        marks[name] = marks.get(name, "") + ("P" if run["reward"] == 1 else "F")
    print(*(f"pass^{k} {p:.3f}" for k, p in made_report(marks).summary.pass_hat_k.items()))


def print_row(cases, kind, rates):
    print(f"| {cases} | {kind} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


def main():
    for name in sys.argv[1:]:
        print_published(Path(name))
    print("| cases | difficulty | unchanged | one collapses | the same two with no extra trials |")
    for cases in (50, 10):
        for kind in ("equal", "varied", "mixed"):
            rates = []
            for more in (True, False):
                rates.append(block_rate(Random(0), kind, 1, ROUNDS, cases, can_run_more=more))
                rates.append(collapse_block_rate(Random(0), kind, ROUNDS, cases, can_run_more=more))
            print_row(cases, kind, rates)
    print("| cases | difficulty | 0.8 to 0.7 | 0.8 to 0.6 | interval holds 0.8 |")
    for cases in (50, 10):
        for kind in ("equal", "varied"):
            rates = [block_rate(Random(0), kind, f, ROUNDS, cases) for f in (0.875, 0.75)]
            print_row(cases, kind, [*rates, coverage(kind, cases)])


if __name__ == "__main__":
    main()
