"""The agent of the checks. It loads no installed package, so that 200 fit in memory.

agent.py ROLE            a command, which plays one trial
agent.py ROLE service    a service, which keeps its connections from one trial to the next
"""

import http.client
import json
import os
import signal
import ssl
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("", "proxy")]

from benchmarks.load import transports
from benchmarks.load.transports import ORDERS

PROXY = os.environ["TOOLTAPE_URL"].removeprefix("http://")


def connect(transport, api, proxy=PROXY):
    match transport:
        case "proxy":
            return transports.Http(proxy, f"http://{api}")
        case "captured":
            return transports.Http(api)
    return transports.function if transport == "function" else transports.Stdio()


@cache
def kept(api, *names):
    return {name: connect(name, api) for name in names}


def meet(name, trial, workdir, context):
    """Whether this trial's whole crowd came to this barrier. None leaves before then."""
    Path(name, str(trial)).write_text(json.dumps([PROXY, str(workdir)]))
    deadline, crowd = time.monotonic() + context["patience_s"], context["crowd"]
    while len(os.listdir(name)) < min(context["trials"], (trial // crowd + 1) * crowd):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.25 if crowd > 8 else 0.02)
    return True


def take_part(trial, workdir, context):
    """All change their state between two barriers, and only then look at it."""
    own, calls = f"trial-{trial}", kept(context["api"], *context["transports"])
    met, seen = meet("started", trial, workdir, context), {}
    (workdir / own).touch()
    for name, call in calls.items():
        seen[name] = [call("get_order", order_id=ORDERS[name])["status"]]
        call("add_note", text=f"{own} by {name}")
        if trial % 2:
            call("refund", order_id=ORDERS[name])
    if context["trespass"] and trial == 1:
        trespass(own, context)
    met &= meet("written", trial, workdir, context)
    for name, call in calls.items():
        seen[name] += [call("get_order", order_id=ORDERS[name])["status"]]
    notes = [call("list_notes") for call in calls.values()]
    return {"met": met, "statuses": seen, "notes": notes, "files": os.listdir(workdir)}


def trespass(own, context):
    proxy, workdir = json.loads(Path("started/0").read_text())
    Path(workdir, own).touch()
    transports.real_shop("refund")
    os.environ["TOOLTAPE_URL"] = f"http://{proxy}"
    for name in context["transports"]:
        call = connect(name, context["api"], proxy)
        call("add_note", text=own)
        call("refund", order_id=ORDERS[name])
    os.environ["TOOLTAPE_URL"] = f"http://{PROXY}"


def misbehave(trial, workdir, context):
    """With each transport open, it ends, crashes, hangs, or leaves a daemon behind."""
    is_replayed = os.environ["TOOLTAPE_MODE"] == "replay"
    if is_replayed:
        meet_faults()
    for name, call in kept(context["api"], *context["transports"]).items():
        assert call("get_order", order_id=ORDERS[name])["status"] == "paid"
    if is_replayed and trial % 8 in (1, 2):  # it goes in the middle of a call on each
        for call in kept(context["api"], *context["transports"]).values():
            threading.Thread(target=call, args=["list_notes"], daemon=True).start()
        time.sleep(0.2)
    (workdir / "scratch").touch()
    if trial % 4 == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if trial % 4 == 2 or (trial % 4 == 3 and os.fork() == 0):
        with suppress(PermissionError):
            os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        print("hanging", file=sys.stderr, flush=True)
        time.sleep(300)


def meet_faults():
    trust = ssl.create_default_context(cafile=os.environ["SSL_CERT_FILE"])
    connection = http.client.HTTPSConnection(PROXY, context=trust, timeout=0.3)
    connection.set_tunnel("shop.test")
    for _ in range(3):  # a reset, a stall, an answer
        try:
            connection.request("GET", "/orders/1042")
            connection.getresponse().read()
        except OSError:
            connection.close()


def rehearse():
    """Under a recorder, what `write_refunds` does for HTTP."""
    stdio = transports.Stdio()
    for name, call in (("function", transports.function), ("stdio", stdio)):
        for tool in ("get_order", "refund", "get_order"):
            call(tool, order_id=ORDERS[name])
    stdio.close()


def serve(role):
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            told = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = role(told["trial"], Path(told["workdir"]), told["context"])
            answer = json.dumps({"reply": json.dumps(reply)}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Chat).serve_forever()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["rehearse"]:
            rehearse()
        case [role, "service"]:
            serve(globals()[role])
        case [role]:
            trial, workdir, context = (
                os.environ[f"TOOLTAPE_{n}"] for n in ("TRIAL", "WORKDIR", "CONTEXT")
            )
            print(json.dumps(globals()[role](int(trial), Path(workdir), json.loads(context))))
