"""Recording beside mitmdump, and small calls beside a large one."""

import http.client
import json
import re
import statistics
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from faker import Faker

from benchmarks.peers.bench import TOOLTAPE
from benchmarks.peers.harness import serving
from benchmarks.peers.workload import FIRST, order

CUSTOMERS = 5000
IDLE_CALLS = 200
PAUSE_S = 0.005


def page(server, path):
    with closing(server.connect()) as connection:
        connection.request("GET", f"/_tooltape/{path}")
        return connection.getresponse().read().decode()


def is_storing(server):
    return json.loads(page(server, "backlog"))["waiting_exchanges"] > 0


def exchanges_in(*cassettes):
    return sum(path.read_bytes().count(b"\n") - 1 for path in cassettes)


class Stored:
    """A recorder whose rate counts the time that it takes to store what it has answered."""

    def __init__(self, server):
        self.server = server

    def rate(self, count, seconds):
        answered = self.server.rate(count, seconds)
        start = time.monotonic()
        while is_storing(self.server):
            time.sleep(PAUSE_S)
        return answered * seconds / (seconds + time.monotonic() - start)


def recording(bench, count=10_000):
    cassette = bench.scratch / "new.jsonl"
    commands = (
        [TOOLTAPE, "record", cassette, "--port", "{port}"],
        [*bench.mitmdump, "-w", bench.scratch / "new.flows"],
    )
    own, mitm = (serving(command, bench.scratch, bench.origin) for command in commands)
    with own as ours, mitm as theirs:
        rates = bench.rates((Stored(ours), count), (theirs, count))
        counts = re.findall(r"^tooltape_exchanges_total\S+ (\S+)", page(ours, "metrics"), re.M)
    if (stored := exchanges_in(cassette)) < (passed := sum(map(float, counts))):
        raise SystemExit(f"of {passed:,.0f} exchanges, the recorder stored {stored:,}")
    bench.row("recording, against `mitmdump -w`", *rates, "/s", least=1.04)


def customers():
    Faker.seed(1)
    fake = Faker()
    makers = {"name": fake.name, "email": fake.free_email, "phone": fake.phone_number}
    makers["address"] = fake.street_address
    return [{"id": n, **{key: make() for key, make in makers.items()}} for n in range(CUSTOMERS)]


@contextmanager
def shop(listing):
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

        def do_GET(self):
            body = listing if self.path == "/customers" else order(FIRST).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Run:
    """One customer's calls, on a connection of their own."""

    def __init__(self, recorder, name):
        self.origin, self.name, self.seconds = recorder.origin, name, []
        self.connection = http.client.HTTPConnection("127.0.0.1", recorder.port, timeout=60)

    def call(self, path, expected):
        start = time.monotonic()
        self.connection.request("GET", self.origin + path, headers={"X-Tooltape-Run": self.name})
        body = self.connection.getresponse().read()
        self.seconds.append(time.monotonic() - start)
        if body != expected:
            raise SystemExit(f"the recorder gave a wrong answer to {path}")
        time.sleep(PAUSE_S)


def stall_in(bench, target, origin, listing):
    """The slowest small call from the large one's start until it is stored, and the median before.

    In a folder that lasts until the large run is finished too.
    """
    is_folder, small_answer = target.endswith("/"), order(FIRST).encode()
    path = bench.scratch / target
    command = [TOOLTAPE, "record", f"{bench.scratch}/{target}", "--port", "{port}"]
    with serving(command + ["--idle-seconds", "1"] * is_folder, bench.scratch, origin) as recorder:
        small, large = Run(recorder, "small"), Run(recorder, "large")
        for number in range(IDLE_CALLS):
            small.call(f"/orders/{number}", small_answer)

        def fetch_and_wait():
            large.call("/customers", listing)
            while not (path / "large.jsonl").exists() if is_folder else is_storing(recorder):
                time.sleep(0.05)

        (other := threading.Thread(target=fetch_and_wait, daemon=True)).start()
        while other.is_alive():
            small.call(f"/orders/{len(small.seconds)}", small_answer)
    cassettes = list(path.glob("*.jsonl")) if is_folder else [path]
    email = json.loads(listing)[-1]["email"].encode()
    is_whole = exchanges_in(*cassettes) == len(small.seconds) + 2  # `serving` made one call
    if not is_whole or any(email in cassette.read_bytes() for cassette in cassettes):
        raise SystemExit(f"{path} lacks exchanges, or was not sanitized")
    return max(small.seconds[IDLE_CALLS:]), statistics.median(small.seconds[:IDLE_CALLS])


def stall(bench):
    listing = json.dumps(customers()).encode()
    with shop(listing) as origin:
        for store, target in (("a folder", "stall/"), ("one cassette", "stall.jsonl")):
            slowest, idle = stall_in(bench, target, origin, listing)
            measure = f"recording to {store}: the slowest small call while {CUSTOMERS:,} customers"
            measure += " are stored, against the median idle one"
            bench.row(measure, slowest * 1000, idle * 1000, " ms", under=20)


PARTS = {"recording": recording, "stall": stall}
