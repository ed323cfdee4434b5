"""What every part of the benchmark is given: a scratch folder, an API, and the table."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.peers import workload
from benchmarks.peers.harness import serving

BIN = Path(sys.executable).parent
TOOLTAPE = BIN / "tooltape"


class Bench:
    def __init__(self, scratch, api, seconds):
        self.scratch, self.api, self.seconds = scratch, api, seconds
        self.origin = f"http://127.0.0.1:{api.port}"
        self.missed = 0
        self.mitmdump = [BIN / "mitmdump", "-q", "--listen-host", "127.0.0.1", "-p", "{port}"]
        self.mitmdump += ["--set", f"confdir={scratch}/mitm"]

    def row(self, measure, ours, theirs, unit, *, least=None, under=None):
        ratio = ours / theirs
        target = f"at least {least}x" if least else f"under {under}x" if under else "none"
        is_missed = (least and ratio < least) or (under and ratio >= under)
        self.missed += bool(is_missed)
        ours, theirs = (f"{n:,.0f}{unit}" if n >= 100 else f"{n:.3g}{unit}" for n in (ours, theirs))
        shown = f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.2f}x"
        cells = (measure, ours, theirs, shown + " **missed**" * bool(is_missed), target)
        print(f"| {' | '.join(cells)} |", flush=True)

    def cassette(self, count):
        path = self.scratch / f"{count}.jsonl"
        return path if path.exists() else workload.write_cassette(path, self.origin, count)

    def replay(self, count):
        trace = ["--trace", self.scratch / f"trace-{count}.jsonl", "--port", "{port}"]
        return serving(
            [TOOLTAPE, "replay", self.cassette(count), *trace], self.scratch, self.origin
        )

    def rates(self, *loads):
        """The median for each server and count. They take turns, as a machine's speed drifts."""
        rounds = [[server.rate(count, self.seconds) for server, count in loads] for _ in range(5)]
        return [statistics.median(rates) for rates in zip(*rounds, strict=True)]


def seconds_of(command, **options):
    start = time.monotonic()
    subprocess.run(command, check=True, capture_output=True, **options)
    return time.monotonic() - start
