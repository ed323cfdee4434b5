"""How long a command takes to start."""

import statistics
import sys

from benchmarks.peers.bench import TOOLTAPE, seconds_of


def help_page(bench):
    empty = [sys.executable, "-c", "import typer\ntyper.run(lambda: None)", "--help"]
    times = [(seconds_of([TOOLTAPE, "--help"]), seconds_of(empty)) for _ in range(15)]
    medians = (1000 * statistics.median(some) for some in zip(*times, strict=True))
    bench.row("`--help`, against an empty Typer app's", *medians, " ms", under=1.3)


PARTS = {"help": help_page}
