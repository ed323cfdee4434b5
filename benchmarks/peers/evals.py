"""An eval beside its bare processes."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.peers import workload
from benchmarks.peers.bench import TOOLTAPE, seconds_of

AGENT = "import sys, urllib.request\nprint(urllib.request.urlopen(sys.argv[1]).status)\n"


def trials(bench, count=500):
    (bench.scratch / "agent.py").write_text(AGENT)
    agent = [
        sys.executable,
        str(bench.scratch / "agent.py"),
        f"{bench.origin}/orders/{workload.FIRST}",
    ]
    case = bench.scratch / "case.json"
    expect = {"answer_should_include": "200", "writes": [], "max_calls": 1}
    case.write_text(json.dumps({"cassettes": str(bench.cassette(1_000)), "expect": expect}))
    jobs = 2 * os.cpu_count()
    options = ["--trials", str(count), "--jobs", str(jobs), "--out", bench.scratch / "eval"]
    ours = seconds_of([TOOLTAPE, "eval", case, *options, "--", *agent], cwd=bench.scratch)
    start = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(seconds_of, [agent] * count))
    bench.row(
        f"`eval` of {count} trials, against the bare processes",
        ours,
        time.monotonic() - start,
        " s",
        under=1.5,
    )


PARTS = {"eval": trials}
