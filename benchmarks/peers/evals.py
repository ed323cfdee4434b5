"""An eval beside its bare processes, and a service beside an agent that starts for each trial."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.peers import workload
from benchmarks.peers.bench import TOOLTAPE, seconds_of

AGENT = "import sys, urllib.request\nprint(urllib.request.urlopen(sys.argv[1]).status)\n"
SLOW_STARTER = """\
import http.server, os, sys, time, urllib.request

def work():
    return str(urllib.request.urlopen(sys.argv[1]).status)

class Chat(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        answer = work().encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(answer)

time.sleep(2)
if "--serve" in sys.argv:
    http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Chat).serve_forever()
print(work())
"""


def _agent(bench, source):
    (bench.scratch / "agent.py").write_text(source)
    order = f"{bench.origin}/orders/{workload.FIRST}"
    return [sys.executable, str(bench.scratch / "agent.py"), order]


def _eval_seconds(bench, name, count, jobs, **agent):
    """Each trial must be isolated, and pass with one recorded call."""
    (folder := bench.scratch / name).mkdir()
    expect = {"answer_should_include": "200", "writes": [], "max_calls": 1}
    case = {"cassettes": str(bench.cassette(1_000)), "expect": expect}
    (folder / "case.json").write_text(json.dumps(case))
    (folder / "tooltape.yaml").write_text(json.dumps({"agent": {"isolate": "required", **agent}}))
    options = ["--trials", str(count), "--jobs", str(jobs), "--out", "out"]
    seconds = seconds_of([TOOLTAPE, "eval", "case.json", *options], cwd=folder)
    traces = [path.read_text() for path in folder.glob("out/case/*/trace.jsonl")]
    if [trace.count('"source":"recorded"') > 0 for trace in traces] != [True] * count:
        raise SystemExit(f"{name}: not every trial made its call")
    return seconds


def trials(bench, count=500):
    agent, jobs = _agent(bench, AGENT), 2 * os.cpu_count()
    ours = _eval_seconds(bench, "trials", count, jobs, command=agent)
    start = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        answers = set(pool.map(subprocess.check_output, [agent] * count))
    bare = time.monotonic() - start
    if answers != {b"200\n"}:
        raise SystemExit(f"the bare processes gave wrong answers: {answers}")
    bench.row(f"`eval` of {count} trials, against the bare processes", ours, bare, " s", under=1.25)


def service(bench, count=100, jobs=4):
    """The default waits are for a service that works on after its answer. This one does not."""
    agent = _agent(bench, SLOW_STARTER)
    each_time = _eval_seconds(bench, "each-time", count, jobs, command=agent)
    served = {"command": [*agent, "--serve"], "url": "http://127.0.0.1:{port}/chat"}
    for name, waits in {"default waits": {}, "no waits": {"quiet": 0, "linger": 0}}.items():
        kept = _eval_seconds(bench, name, count, jobs, **served, **waits)
        measure = f"trials a second of a service that takes 2 s to start ({name})"
        rates = count / kept, count / each_time
        bench.row(f"{measure}, against starting it each time", *rates, "/s", least=10)


PARTS = {"eval": trials, "service": service}
