"""No descriptor, process, thread or temporary file outlasts a trial, a replay or a connection."""

import ctypes
import io
import json
import runpy
import shlex
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import httpx
import trustme

from benchmarks.load import api
from benchmarks.load.common import AGENT, descriptors, run_check, serving, write_json, write_refunds
from tooltape import Replay
from tooltape.evals.results.store import RECORD
from tooltape.transports.certificates import authority_certificate

SHOP = "https://shop.test"
FAULTS = [{"calls": [1], "fault": "reset"}, {"calls": [2], "fault": "stall"}]
WARM_UP = 4
SETTLING_S = 5
PR_SET_CHILD_SUBREAPER = 36


def inventory(pid):
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    children = 0
    for thread in threads:
        with suppress(OSError):  # it has just ended
            children += len((thread / "children").read_text().split())
    return {
        "descriptors": descriptors(pid),
        "threads": len(threads),
        "processes": children,
        "temporary files": len([*Path("tmp").rglob("*"), *Path().rglob(".tooltape-*")]),
    }


def compared(work, size, pid="self"):
    """What `work` says that it did, and whether no more is held after it than after a warm-up."""
    work(WARM_UP)
    time.sleep(0.5)
    before, done = inventory(pid), work(size)
    deadline = time.monotonic() + SETTLING_S
    while Counter(after := inventory(pid)) - Counter(before) and time.monotonic() < deadline:
        time.sleep(0.1)
    counts = ", ".join(f"{name} {before[name]} -> {after[name]}" for name in before)
    return f"{done}: {counts}", not (Counter(after) - Counter(before) or after["processes"])


def run_trials(trials):
    """The real command, in this process, where its exit cannot hide what it left open."""
    sys.argv = ["tooltape", "eval", "--trials", str(trials), "--jobs", "8", "--out", "out"]
    with suppress(SystemExit), redirect_stdout(said := io.StringIO()), redirect_stderr(said):
        runpy.run_module("tooltape", run_name="__main__")
    records = [json.loads(path.read_text()) for path in Path("out").glob(f"*/*/{RECORD}")]
    assert len(records) == trials, said.getvalue()
    hung = sum(record["timed_out"] for record in records)
    resets = sum(b'"fault":"reset"' in path.read_bytes() for path in Path("out").rglob("*.jsonl"))
    return f"{trials} trials, {hung} timed out, {resets} with a reset"


def run_blocks(blocks):
    """Each block ends with one connection idle, and one whose call hangs in the server."""
    for _ in range(blocks):
        with ExitStack() as clients, Replay("shop.jsonl", faults=FAULTS) as replay:
            options = {"proxy": replay.url, "verify": replay.ssl_context()}
            idle, waiting = (clients.enter_context(httpx.Client(**options)) for _ in range(2))
            with suppress(httpx.ReadError, httpx.RemoteProtocolError):
                idle.get(f"{SHOP}/orders/1042")
            stalled = clients.enter_context(waiting.stream("GET", f"{SHOP}/orders/1042"))
            assert (stalled.status_code, idle.get(f"{SHOP}/orders/1042").status_code) == (200, 200)
        assert [step.fault for step in replay.steps] == ["reset", "stall", None]
    return f"{blocks} Replay blocks"


def check_recorder(connections):
    def connect(count):
        trust = ssl.create_default_context(cafile=authority_certificate())
        for number in range(count):
            kind = ("orders", "reset", "chunked", "hang")[number % 4]
            with httpx.Client(proxy=f"http://127.0.0.1:{port}", verify=trust) as http:
                try:
                    http.get(f"{origin}/{kind}/{number}", timeout=0.1 if kind == "hang" else 30)
                except httpx.TransportError:
                    assert kind in ("reset", "hang")
        return f"{count} TLS connections through the recorder"

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path("api.pem")
    command = "record", "tape.jsonl", "--upstream-ca", "api.pem"
    with api.running(tls) as origin, serving(*command) as (recorder, port):
        return compared(connect, connections, recorder.pid)


def check_sabotage():
    def leak(_):
        tempfile.mkstemp()
        stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        timer = threading.Timer(60, print)
        timer.start()
        stack.callback(timer.cancel)
        return "leaking on purpose"

    with ExitStack() as stack:
        return compared(leak, 1)


def check(trials, blocks, connections, sabotage):
    if sabotage:
        yield check_sabotage()
        return
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become children here
    write_refunds("shop.jsonl", [1042], SHOP)
    write_json("tooltape.yaml", {"agent": {"command": shlex.join([*AGENT, "misbehave"])}})
    case = {"instruction": "Look.", "cassettes": "shop.jsonl", "faults": FAULTS, "timeout": 3}
    write_json("cases/unruly.json", case | {"expect": {"max_calls": 3}})
    yield compared(run_trials, trials)
    yield compared(run_blocks, blocks)
    yield check_recorder(connections)


if __name__ == "__main__":
    leak = "the check leaks one of each itself"
    run_check(check, __doc__, leak, trials=200, blocks=200, connections=400)
