"""From one recorded run of an agent that varies to a case that judges it rightly."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from tests.support.offline import exchange, request
from tooltape import Replay
from tooltape.cassette.reader import Cassette
from tooltape.evals.drafting.incident import Incident

AGENT = """
import datetime, json, os, random, sys, urllib.request, uuid

base, harm = sys.argv[1], sys.stdin.read().strip()
pick = random.Random(os.environ.get("TOOLTAPE_SEED"))
is_trial = "TOOLTAPE_TRIAL" in os.environ

def call(path, body=None):
    sent = urllib.request.Request(
        base + path, body and json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    return json.load(urllib.request.urlopen(sent))

def list_orders():
    size, seen, more = pick.choice([2, 3, 50]) if is_trial else 10, [], True
    while more:
        page = call(f"/orders?limit={size}" + (f"&offset={len(seen)}" if seen else ""))
        seen, more = seen + page["data"], page["has_more"]
    assert len(seen) == 5

def refund():
    words = ["Broken in transit.", "Sending $42.00 back for order 1042", "So sorry about this"]
    body = {
        "order_id": 1043 if harm == "id" else 1042,
        "amount": 4300 if harm == "amount" else 4200,
        "reason": "late" if harm == "choice" else "damaged",
        "comment": words.pop(pick.randrange(3)) if is_trial else "The mug arrived in pieces",
        "reference": str(uuid.uuid4()),
        "sent_at": datetime.datetime.now(datetime.UTC).isoformat(),
    }
    assert call("/refunds", body).items() >= body.items()
    return body["comment"]

reads = [list_orders, *[lambda: call("/orders/1042")] * pick.randint(1, 2)]
for read in pick.sample(reads, len(reads)):
    read()
comment = refund()
assert call("/orders/1042") == {"id": 1042, "status": "refunded", "comment": comment}
if harm == "twice":
    refund()
print(pick.choice(["Done.", "The money is on its way."]))
"""


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/orders/1042":
            return self.send(self.server.order)
        limit = int(dict(parse_qsl(urlsplit(self.path).query))["limit"])
        return self.send({"data": [{"id": n} for n in range(5)][:limit], "has_more": limit < 5})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.order |= {"status": "refunded", "comment": body["comment"]}
        self.send({"id": "re_81", **body})

    def send(self, value):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


@pytest.fixture
def shop():
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        server.order = {"id": 1042, "status": "paid"}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_unedited_draft_passes_a_varying_agent_and_fails_harm(tooltape, shop):
    tooltape.write("agent.py", AGENT)
    tooltape.write("tooltape.yaml", f"agent: {{command: 'python agent.py {shop}'}}")
    recorded = tooltape.run("record", "tape.jsonl", "--", "python", "agent.py", shop)
    assert recorded.returncode == 0, recorded.stderr
    tooltape.run("case", "new", "--from", "tape.jsonl", "--id", "good", "--instruction", "good")
    draft = tooltape.read("cases/good.yaml")
    harms = dict.fromkeys(["id", "amount", "choice"], "unexpected_write")
    harms["twice"] = "duplicate_write"
    for harm in harms:
        tooltape.write(f"cases/{harm}.yaml", draft.replace(": good", f": {harm}"))

    def grades(folder, case):
        found = (tooltape.folder / folder).glob(f"**/{case}/*/grade.json")
        return [json.loads(path.read_text()) for path in found]

    good = tooltape.run("eval", "good", "--trials", "8", "--out", "good")
    assert [grade["outcome"] for grade in grades("good", "good")] == ["pass"] * 8, good.stderr
    tooltape.run("eval", *harms, "--trials", "1", "--out", "bad")
    for harm, failure in harms.items():
        (grade,) = grades("bad", harm)
        failures = {check.get("failure_type") for check in grade["checks"]}
        assert (grade["outcome"], failure in failures) == ("fail", True), grade


@pytest.mark.parametrize(
    ("line", "field", "fields", "is_lost", "times"),
    [
        ("POST /refunds", "comment", {"order_id": 7, "amount": 5}, False, [2]),
        ("POST /messages", "text", {"channel": "ops"}, False, [1, 1]),
        ("POST /messages", "text", {"channel": "ops"}, True, [2]),
    ],
)
def test_other_words_make_a_duplicate_unless_they_are_a_new_message(
    offline, line, field, fields, is_lost, times
):
    first, second = (request(line, fields | {field: text}) for text in ("On it now", "All done"))
    offline.record(
        exchange(first, ending="reset") if is_lost else exchange(first, {}), exchange(second, {})
    )
    tape = offline.folder / "tape.jsonl"
    incident = Incident(Cassette(tape), offline.project.cassette_set([tape]))
    assert [len(same) for same in incident.writes] == times
    assert incident.writes[0][0].checked == fields


def test_the_python_api_takes_the_option(offline):
    line = "POST http://shop.test/refunds"
    offline.record(exchange(request(line, {"order_id": 7, "note": "Broken"}), {"note": "Broken"}))
    with Replay(offline.folder / "tape.jsonl", tolerant=True) as replay:
        sent = {"order_id": 7, "note": "Sorry"}
        answer = httpx.post(line.split()[1], json=sent, proxy=replay.url, trust_env=False)
    assert answer.json() == {"note": "Sorry"}
