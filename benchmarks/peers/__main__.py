"""tooltape beside mitmdump, WireMock, vcrpy and bare processes. Linux only.

Needs wrk, and for WireMock Java and npm. Prints a table, and exits 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.peers import conversation, evals, recording, replaying, starting
from benchmarks.peers.bench import Bench
from benchmarks.peers.harness import serving

PARTS = {
    **starting.PARTS,
    **replaying.PARTS,
    **recording.PARTS,
    **conversation.PARTS,
    **evals.PARTS,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--seconds", type=int, default=2, help="of each of the five wrk runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tooltape-bench-") as name:
        scratch = Path(name)
        os.environ["TOOLTAPE_HOME"] = str(scratch / "home")
        for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
            del os.environ[variable]
        with serving([sys.executable, "-m", "benchmarks.peers.bare", "{port}"], scratch) as api:
            benchmark = Bench(scratch, api, options.seconds)
            # Each tool makes its certificate authority once, which is no part of a start.
            with benchmark.replay(1_000), serving(benchmark.mitmdump, scratch, benchmark.origin):
                print("| measure | tooltape | peer | ratio | target |\n|---|---|---|---|---|")
            for part in options.only or PARTS:
                PARTS[part](benchmark)
    sys.exit(bool(benchmark.missed))


if __name__ == "__main__":
    main()
