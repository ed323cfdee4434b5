"""What the checks share: a scratch project, the real command, and the verdict. Linux only."""

import argparse
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

from benchmarks.load.transports import ORDERS, RAN_FOR_REAL
from tooltape.client.protocol import FUNCTIONS
from tooltape.launch import isolation
from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession
from tooltape.wire.message import Exchange, Request, Response

TOOLTAPE = (sys.executable, "-m", "tooltape")
AGENT = (sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py")))
SHOP = "http://shop.test"
JSON = (("Content-Type", "application/json"),)
TOOLS = {
    "get_order": {"route": f"GET {SHOP}/orders/{{order_id}}", "effect": "read"},
    "refund": {"route": f"POST {SHOP}/refunds", "effect": "write"},
    "add_note": {"route": f"POST {SHOP}/notes", "effect": "write"},
    "list_notes": {"route": f"GET {SHOP}/notes", "effect": "read"},
}
SERVICE = {
    "url": "http://127.0.0.1:{port}/",
    "request": {name: f"{{{{ {name} }}}}" for name in ("trial", "workdir", "context")},
    "quiet": 0.05,
    "linger": 0.1,
}


def run_check(check, description, sabotage, limit_s=3600, **sizes):
    """`check` runs in a scratch folder, and yields each claim with whether it holds."""
    parser = argparse.ArgumentParser(description=description)
    for name, default in sizes.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    parser.add_argument("--sabotage", action="store_true", help=f"{sabotage}; the check must fail")
    options = vars(parser.parse_args())
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(f"FAILED  not done in {limit_s} s"))
    signal.alarm(limit_s)
    all_hold = True
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        tempfile.tempdir = f"{scratch}/tmp"
        os.mkdir(tempfile.tempdir)
        os.environ.update(TOOLTAPE_HOME=f"{scratch}/home", TMPDIR=tempfile.tempdir)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            del os.environ[name]
        for claim, holds in check(**options):
            print(f"{'ok    ' if holds else 'FAILED'}  {claim}", flush=True)
            all_hold &= bool(holds)
    sys.exit(0 if all_hold else 1)


@contextmanager
def serving(*arguments):
    """Yields the process of `record` or `replay`, and its port."""
    with subprocess.Popen([*TOOLTAPE, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (address := re.search(r"listening on \S+:(\d+);", said)):
                said += process.stderr.readline() or sys.exit(f"tooltape did not start:\n{said}")
            yield process, int(address[1])
        finally:
            process.kill()


def joined(port, mode):
    """In this block, the functions and stdio servers of this process go to that port."""
    return mock.patch.dict(os.environ, TOOLTAPE_URL=f"http://127.0.0.1:{port}", TOOLTAPE_MODE=mode)


def transports_under(isolate):
    """An agent dials past the proxy only where every name and port leads to tooltape."""
    is_captured = isolate != "off" and not (isolation.obstacle() or isolation.gaps())
    return [name for name in ORDERS if is_captured or name != "captured"]


def write_settings(role, is_service, isolate="auto"):
    agent = {"command": shlex.join([*AGENT, role, *["service"] * is_service]), "isolate": isolate}
    write_json("tooltape.yaml", {"agent": agent | (SERVICE if is_service else {}), "tools": TOOLS})


def megabytes(pid, field="VmRSS"):
    """Zero once the process has ended."""
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def write_json(name, value):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(value))


def write_refunds(name, numbers, origin=SHOP):
    """A cassette in which each order reads `paid`, is refunded, and then reads `refunded`."""
    recording = RecordSession(Path(name), load_key(), SanitizeSettings())
    calls = [
        call
        for number in numbers
        for call in (
            ("GET", f"/orders/{number}", None, {"id": number, "status": "paid"}),
            ("POST", "/refunds", {"order_id": number}, {"order_id": number, "amount": 4200}),
            ("GET", f"/orders/{number}", None, {"id": number, "status": "refunded"}),
        )
    ]
    if origin == FUNCTIONS:
        calls = [
            ("POST", "/refund" if sent else "/get_order", sent or {"order_id": got["id"]}, got)
            for _, _, sent, got in calls
        ]
    for order, (method, target, sent, answer) in enumerate(calls):
        body = json.dumps(sent).encode() if sent else b""
        request = Request(method=method, origin=origin, target=target, headers=JSON, body=body)
        response = Response(status=200, headers=JSON, body=json.dumps(answer).encode())
        recording.add(Exchange(request=request, response=response, order=order))
    recording.finish()


def write_cassettes():
    """For a refund over each transport. The functions and the server really run, this once."""
    write_refunds("http.jsonl", [ORDERS["proxy"], ORDERS["captured"]])
    command = [*TOOLTAPE, "record", "local.jsonl", "--", *AGENT, "rehearse"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    RAN_FOR_REAL.unlink()
    return ["http.jsonl", "local.jsonl"]


def nothing_ran():
    return "no real function or server ran in replay", not RAN_FOR_REAL.exists()
