"""What a run learns is its own."""

import gc
import json
import weakref
from copy import deepcopy

import pytest

from tests.support.offline import ORIGIN, exchange, request, response
from tooltape.sanitize.stand_ins import StandIns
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


@pytest.mark.parametrize("size", [1, 5000])
def test_cassettes_are_freed_when_their_last_run_is_over(offline, size):
    offline.record(exchange("GET /orders/1", {"note": "a" * size}))
    run = offline.replay()
    assert run.call("GET /orders/1").source == "recorded"
    index = weakref.ref(run.session.cassette_set.index)
    del run
    gc.collect()
    assert index() is None


def test_a_stub_cannot_change_a_call_that_runs_share(offline):
    changes = {"last": "{{ args }}", "last.id": "2"}
    offline.settings["tools"] = {"get": {"route": "GET /orders/{id}"}}
    offline.settings["stubs"] = [{"tool": "get", "set": changes, "result": "{{ state.last }}"}]
    first = offline.replay()
    before = deepcopy(first.call("GET /orders/1"))
    assert (before.arguments, before.result) == ({"id": "1"}, {"id": "2"})
    assert offline.beside(first).call("GET /orders/1").arguments == {"id": "1"}


def test_only_a_small_call_is_kept_for_other_runs(offline):
    catalog = offline.project.catalog()
    small, large = (request("GET /orders/1", headers={"X-Note": "a" * n}) for n in (1, 100_000))
    assert catalog.read_shared(small) is catalog.read_shared(small)
    assert catalog.read_shared(large) is not catalog.read_shared(large)


def test_a_finished_recording_leaves_none_of_its_customers_in_memory(offline):
    def alive():
        gc.collect()
        return sum(type(each) is StandIns for each in gc.get_objects())

    before = alive()
    offline.record(*[exchange("GET /me", {"email": EMAIL, "status": "paid"})] * 3)
    assert alive() <= before
