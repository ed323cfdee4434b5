"""The agent of the checks. It needs only the standard library, so that 200 fit in memory."""

import http.client
import json
import os
import signal
import ssl
import sys
import time
from contextlib import suppress
from pathlib import Path

TRIAL = int(os.environ["TOOLTAPE_TRIAL"])
WORKDIR = Path(os.environ["TOOLTAPE_WORKDIR"])
CONTEXT = json.loads(os.environ["TOOLTAPE_CONTEXT"])
PORT = int(os.environ["TOOLTAPE_URL"].rpartition(":")[2])


def call(path, sent=None, port=PORT):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    method, body = ("POST", json.dumps(sent)) if sent else ("GET", None)
    headers = {"Content-Type": "application/json", "Idempotency-Key": f"{path} in every trial"}
    connection.request(method, f"http://shop.test{path}", body, headers)
    return json.load(connection.getresponse())


def meet(name):
    """Whether all trials came to this barrier. None leaves before then."""
    Path(name, str(TRIAL)).write_text(json.dumps([PORT, str(WORKDIR)]))
    deadline = time.monotonic() + CONTEXT["patience_s"]
    while len(os.listdir(name)) < CONTEXT["trials"]:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.25)
    return True


def take_part():
    """All change their state between two barriers, and only then look at it."""
    own = f"trial-{TRIAL}"
    met = meet("started")
    (WORKDIR / own).touch()
    before = call("/orders/1042")["status"]
    call("/notes", {"text": own})
    if TRIAL % 2:
        call("/refunds", {"order_id": 1042})
    if CONTEXT["trespass"] and TRIAL == 1:
        port, workdir = json.loads(Path("started/0").read_text())
        call("/notes", {"text": own}, port)
        call("/refunds", {"order_id": 1042}, port)
        Path(workdir, own).touch()
    met &= meet("written")
    statuses = [before, call("/orders/1042")["status"]]
    files = os.listdir(WORKDIR)
    print(json.dumps({"met": met, "statuses": statuses, "notes": call("/notes"), "files": files}))


def misbehave():
    """Each calls over TLS; then it ends, crashes, hangs, or leaves a daemon behind."""
    trust = ssl.create_default_context(cafile=os.environ["SSL_CERT_FILE"])
    connection = http.client.HTTPSConnection("127.0.0.1", PORT, context=trust, timeout=0.3)
    connection.set_tunnel("shop.test")
    for _ in range(3):  # a reset, a stall, an answer
        try:
            connection.request("GET", "/orders/1042")
            connection.getresponse().read()
        except OSError:
            connection.close()
    (WORKDIR / "scratch").touch()
    if TRIAL % 4 == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if TRIAL % 4 == 2 or (TRIAL % 4 == 3 and os.fork() == 0):
        with suppress(PermissionError):
            os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(300)


if __name__ == "__main__":
    {"take_part": take_part, "misbehave": misbehave}[sys.argv[1]]()
