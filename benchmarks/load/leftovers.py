"""No descriptor, process, thread or temporary file outlasts a trial, a run or a connection."""

import ctypes
import io
import json
import os
import runpy
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path

import httpx
import trustme

from benchmarks.load import api, transports
from benchmarks.load.common import (
    AGENT,
    TOOLTAPE,
    descriptors,
    nothing_ran,
    run_check,
    serving,
    transports_under,
    write_cassettes,
    write_json,
    write_refunds,
    write_settings,
)
from tooltape import Replay, read_trace
from tooltape.evals.results.store import RECORD
from tooltape.transports.certificates import authority_certificate

SHOP = "https://shop.test"
FAULTS = [
    {"host": SHOP, "calls": [1], "fault": "reset"},
    {"host": SHOP, "calls": [2], "fault": "stall"},
]
UNANSWERED = {"tool": "list_notes", "fault": "timeout", "seconds": 300}
SETTLING_S = 5
PR_SET_CHILD_SUBREAPER = 36


def children(pid):
    found = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):  # it has just ended
            found += (thread / "children").read_text().split()
    return found


def inventory(pids):
    return {
        "descriptors": sum(map(descriptors, pids)),
        "threads": sum(len(os.listdir(f"/proc/{pid}/task")) for pid in pids),
        "processes": len({child for pid in pids for child in children(pid)} - {*pids}),
        "temporary files": len([*Path("tmp").rglob("*"), *Path().rglob(".tooltape-*")]),
    }


def compared(work, size, warm_up, pids=("self",)):
    """What `work` says that it did, and whether no more is held after it than after a warm-up."""
    if warm_up:
        work(warm_up)
        time.sleep(0.5)
    before, done = inventory(pids), work(size)
    deadline = time.monotonic() + SETTLING_S
    while Counter(after := inventory(pids)) - Counter(before) and time.monotonic() < deadline:
        time.sleep(0.1)
    counts = ", ".join(f"{name} {before[name]} -> {after[name]}" for name in before)
    return f"{done}: {counts}", not (Counter(after) - Counter(before) or after["processes"])


def run_trials(kind, names, trials):
    """The real command, in this process, where its exit cannot hide what it left open."""
    write_settings("misbehave", kind == "services")
    sys.argv = ["tooltape", "eval", "--trials", str(trials), "--jobs", "8", "--out", kind]
    with suppress(SystemExit), redirect_stdout(said := io.StringIO()), redirect_stderr(said):
        runpy.run_module("tooltape", run_name="__main__")
    records = [json.loads(path.read_text()) for path in Path(kind).glob(f"*/*/{RECORD}")]
    assert len(records) == trials, said.getvalue()
    hung = sum(record["timed_out"] for record in records)
    traces = [read_trace(path).steps for path in Path(kind).glob("*/*/trace.jsonl")]
    resets = sum(any(step.fault == "reset" for step in steps) for steps in traces)
    opened = sum(sum(s.tool == "get_order" for s in steps) == len(names) for steps in traces)
    cut = sum(step.fault == "timeout" for steps in traces for step in steps)
    # On a busy machine some time out before they have opened all.
    assert opened >= max(1, trials - hung), said.getvalue()
    return (
        f"{trials} trials of {kind}, {opened} with {', '.join(names)} open, {hung} timed out, "
        f"{resets} with a reset, {cut} calls cut off"
    )


def run_recordings(origin, names, recordings):
    """The real server runs. Where the agent hangs, it is the recorder that gets kill -9."""

    def record(number):
        told = {"TRIAL": str(number), "WORKDIR": ".", "CONTEXT": json.dumps(context)}
        variables = os.environ | {f"TOOLTAPE_{name}": value for name, value in told.items()}
        if is_killed := number % 4 == 2:  # it cannot remove its own temporary files
            variables["TMPDIR"] = tempfile.mkdtemp(dir=Path.cwd())
        options = [f"tapes/{number}/tape.jsonl", *["--isolate"] * ("captured" in names)]
        command = [*TOOLTAPE, "record", *options, "--", *AGENT, "misbehave"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, env=variables, text=True, **pipes) as recorder:
            said = ""
            while line := recorder.stdout.readline():
                said += line
                if line == "hanging\n" and is_killed:
                    recorder.kill()
                    break
        assert recorder.returncode == (0, 137, -9, 0)[number % 4], said

    context = {"api": origin.removeprefix("http://"), "transports": names}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(record, range(recordings)))
    deadline = time.monotonic() + SETTLING_S
    with suppress(ChildProcessError):  # a killed recorder's worker and supervisor end as orphans
        while os.waitpid(-1, os.WNOHANG)[0] or time.monotonic() < deadline:
            time.sleep(0.01)
    return f"{recordings} recordings, with {', '.join(names)} open"


def run_blocks(blocks):
    """Each block ends with a function's connection kept, one idle, and one whose call hangs."""
    for _ in range(blocks):
        with ExitStack() as clients, Replay("shop.jsonl", "local.jsonl", faults=FAULTS) as replay:
            options = {"proxy": replay.url, "verify": replay.ssl_context()}
            idle, waiting = (clients.enter_context(httpx.Client(**options)) for _ in range(2))
            with suppress(httpx.ReadError, httpx.RemoteProtocolError):
                idle.get(f"{SHOP}/orders/1042")
            stalled = clients.enter_context(waiting.stream("GET", f"{SHOP}/orders/1042"))
            assert (stalled.status_code, idle.get(f"{SHOP}/orders/1042").status_code) == (200, 200)
            assert transports.function("get_order", order_id=transports.ORDERS["function"])
        assert [step.fault for step in replay.steps] == ["reset", "stall", None, None]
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
        with_worker = [recorder.pid, *children(recorder.pid)]
        return compared(connect, connections, warm_up=4, pids=with_worker)


def check_sabotage():
    def leak(_):
        tempfile.mkstemp()
        stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        timer = threading.Timer(60, print)
        timer.start()
        stack.callback(timer.cancel)
        return "leaking on purpose"

    with ExitStack() as stack:
        return compared(leak, 1, warm_up=1)


def check(trials, recordings, blocks, connections, timeout_s, sabotage):
    if sabotage:
        yield check_sabotage()
        return
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become children here
    write_refunds("shop.jsonl", [1042], SHOP)
    names = transports_under("auto")
    case = {
        "instruction": "Look.",
        "context": {"api": "shop.test", "transports": names},
        "cassettes": ["shop.jsonl", *write_cassettes()],
        "faults": [*FAULTS, UNANSWERED],
        "timeout": timeout_s,
        "expect": {"must_call": ["get_order"]},
    }
    write_json("cases/unruly.json", case)
    for kind in ("commands", "services"):
        yield compared(partial(run_trials, kind, names), trials, warm_up=1)
    yield compared(run_blocks, blocks, warm_up=4)
    yield nothing_ran()
    with api.running() as origin:
        yield compared(partial(run_recordings, origin, names), recordings, warm_up=0)
    yield check_recorder(connections)


if __name__ == "__main__":
    leak = "the check leaks one of each itself"
    run_check(
        check, __doc__, leak, trials=100, recordings=20, blocks=200, connections=400, timeout_s=5
    )
