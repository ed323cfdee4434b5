"""What a run learns is its own."""

import json

from tests.support.offline import ORIGIN, exchange, request, response
from tooltape.session.dispatcher import RecordDispatcher
from tooltape.session.record_counts import UNKEYED

EMAIL = "dana@customer-mail.com"
SCHEMA = {"type": "object", "properties": {"who": {"enum": [EMAIL]}}}
TOOL = {"name": "look", "annotations": {"readOnlyHint": True}, "inputSchema": SCHEMA}
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
LISTED = {"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL]}}
LOOK = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "look"}}
SEEN = {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}


def test_a_live_tool_list_teaches_only_the_run_that_asked(offline):
    offline.settings["live"] = ORIGIN
    asking = offline.replay()
    other = offline.beside(asking)
    asking.call("POST /mcp", LIST, live=response(LISTED))
    later = offline.beside(asking)
    steps = [run.call("POST /mcp", LOOK, live=response(SEEN)) for run in (asking, other, later)]
    assert [(step.source, step.effect) for step in steps] == [
        ("live", "read"),
        ("miss", "write"),
        ("miss", "write"),
    ]


def test_one_runs_call_does_not_decide_what_another_runs_answer_depends_on(offline):
    offline.settings["tools"] = {"get": {"route": "GET /carts/{cart}", "ignore": "cart"}}
    offline.record(exchange("GET /carts/a", {"items": 1}), exchange("DELETE /carts/a", {}))
    first = offline.replay()
    second = offline.beside(first)
    assert first.call("GET /carts/b").source == "recorded"
    second.call("DELETE /carts/a")
    assert second.call("GET /carts/a").source == "miss"


def test_a_live_tool_lists_schemas_are_stored_sanitized(tooltape, plain_api):
    plain_api.routes["*"] = lambda call: call.reply(LISTED if b"/list" in call.seen.body else SEEN)
    post = f"curl -s {plain_api.url}/mcp -H Content-Type:application/json -o /dev/null -d"
    script = "\n".join(f"{post} '{json.dumps(message)}'" for message in (LIST, LOOK))
    tooltape.write("tooltape.yaml", json.dumps({"live": plain_api.url, "agent": {"command": "sh"}}))
    tooltape.write("cases/a.json", json.dumps({"instruction": script}))
    assert tooltape.run("eval", "--trials", 1, "--out", "out").returncode == 0
    record = json.loads(tooltape.read("out/a/0/trial.json"))
    (stand_in,) = record["schemas"]["look"]["properties"]["who"]["enum"]
    assert ("@" in stand_in, record["listed_reads"]) == (True, ["look"])
    files = [path for path in (tooltape.folder / "out").rglob("*") if path.is_file()]
    assert [path.name for path in files if EMAIL in path.read_text()] == []


def test_a_recorded_run_learns_from_itself_and_from_traffic_with_no_run_id(offline):
    runs = RecordDispatcher(offline.project.catalog(), has_runs=True, block_writes=True)

    def lists(run_id, **changes):
        answer = response(LISTED | {"result": {"tools": [TOOL | changes]}})
        runs.learn(runs.read(request("POST /mcp", LIST), run_id), answer, run_id)

    def held_back():
        return [run for run in "ab" if runs.holds_back(runs.read(request("POST /mcp", LOOK), run))]

    assert held_back() == ["a", "b"]
    lists("a")
    assert held_back() == ["b"]
    lists(UNKEYED)
    assert held_back() == []
    lists("c", annotations={})
    assert held_back() == ["a", "b"]
