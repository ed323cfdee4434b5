"""`widen`, `record --widen` and `--record-misses`, against an API on loopback."""

import json
import sys

import yaml

from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette

EMAIL = "ana.reyes@" + "gmail.com"
TOKEN = "sk_live_" + "a1b2c3d4e5f6g7h8"
TOOLS = {
    "get_order": {"route": "GET /orders/{order_id}"},
    "find": {"route": "GET /find", "takes": ["email"]},
    "archive": {"route": "GET /archive/{order_id}", "effect": "write"},
}
AGENT = """import sys, urllib.request as u
u.urlopen(u.Request(sys.argv[1], headers=dict(Authorization="Bearer " + sys.argv[2])))"""


def configure(offline, **more):
    offline.settings = {"tools": TOOLS, **more}
    (offline.folder / "tooltape.yaml").write_text(yaml.safe_dump(offline.settings))


def test_record_widens_with_originals_and_the_mark_survives_export(tooltape, offline, plain_api):
    configure(offline)
    plain_api.routes["*"] = {"email": EMAIL, "orders": [1, 2]}
    agent = [sys.executable, "-c", AGENT, f"{plain_api.url}/orders/1", TOKEN]
    done = tooltape.run("record", "tape.jsonl", "--widen", "--", *agent)
    assert "widened tape.jsonl by 2 reads" in done.stderr
    found = "/find?email=" + EMAIL.replace("@", "%40")
    assert {seen.target for seen in plain_api.seen} == {"/orders/1", "/orders/2", found}
    assert not any(secret in tooltape.read() + done.stderr for secret in ("ana.reyes", TOKEN))
    assert offline.replay("tape.jsonl").call(f"GET {plain_api.url}{found}").source == "recorded"
    tooltape.run("export", "tape.jsonl", "--format", "har", "-o", "tape.har")
    tooltape.run("import", "tape.har", "-o", "back.jsonl")
    calls = json.loads(tooltape.run("show", "back.jsonl", "--json").stdout)["calls"]
    assert [call.get("widened") for call in calls] == [None, True, True]


def test_widen_lists_its_plan_and_then_sends_it(tooltape, offline, plain_api):
    configure(offline)
    plain_api.routes["*"] = {}
    offline.record(exchange(f"GET {plain_api.url}/orders/1", {"email": EMAIL, "orders": [2]}))
    plan = tooltape.run("widen", "tape.jsonl", "--dry-run")
    assert (plan.stdout.split()[0], plain_api.seen) == ("get_order", [])
    done = tooltape.run("widen", "tape.jsonl", "--header", f"Authorization: Bearer {TOKEN}")
    assert [seen.target for seen in plain_api.seen] == ["/orders/2"]
    assert "skipped 1 read of find: it would send a stand-in" in done.stderr
    assert "of at most" not in done.stderr  # progress is for a terminal
    assert TOKEN not in tooltape.read() + done.stderr


def test_parallel_trials_add_a_missed_read_once(tooltape, offline, plain_api):
    command = [sys.executable, "-c", AGENT, f"{plain_api.url}/orders/2", "any"]
    configure(offline, agent={"command": command})
    plain_api.routes["*"] = {"id": 2}
    path = offline.record(exchange(f"GET {plain_api.url}/orders/1", {}))
    case = {"id": "a", "instruction": "look", "cassettes": ["tape.jsonl"], "expect": {"writes": []}}
    (offline.folder / "a.yaml").write_text(yaml.safe_dump(case))
    done = tooltape.run("eval", "a.yaml", "--record-misses", "--trials", "3", "--jobs", "3")
    assert (done.returncode, len(plain_api.seen)) == (0, 3)
    assert "added 1 exchange to tape.jsonl" in done.stderr
    assert [each.request.target for each in Cassette(path).exchanges()] == [
        "/orders/2",
        "/orders/1",
    ]


def test_a_miss_that_holds_a_stand_in_is_not_fetched(offline):
    configure(offline)
    offline.record(exchange("GET /orders/1", {"email": EMAIL}))
    run = offline.replay(record_misses=True)
    stand_in = run.call("GET /orders/1").result["email"]
    step = run.call(f"GET /find?email={stand_in.replace('@', '%40')}")
    assert (step.source, run.permit) == ("miss", None)
    assert "stand-in" in step.miss.reason
    assert run.call(f"GET /find?email={EMAIL}", live=response([])).source == "live"


def test_a_fetched_miss_is_doubted_before_a_related_write_and_dropped_if_it_failed(offline):
    configure(offline)
    offline.record(exchange(request("POST /refunds", {"order_id": 7}), {}))
    run = offline.replay(record_misses=True)
    for number, status in ((7, 200), (8, 200), (9, 503)):
        run.call(f"GET /orders/{number}", live=response({}, status))
    run.session.close()
    sources = [offline.replay().call(f"GET /orders/{number}").source for number in (7, 8, 9)]
    assert sources == ["approximate", "recorded", "miss"]
