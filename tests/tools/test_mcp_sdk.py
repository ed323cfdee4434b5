"""Record and replay with the real `mcp` client and server, of whichever generation is installed."""

import json
from pathlib import Path

import pytest

from examples.shop.mcp_api import IS_MCP_1
from examples.shop.store import Store
from tests.support.mcp_client import TOKEN, converse, shop
from tooltape.cassette.reader import Cassette

SAMPLES = Path(__file__).parents[1] / "samples" / "mcp"
ORDER = ("get_order", {"order_id": 1042})
REFUND = ("refund", {"order_id": 1042, "amount": 4200})
REFUSED = ("refund", {"order_id": 1044, "amount": 1})
REFUNDS = ("list_refunds", {"order_id": 1042})
SEARCH = ("search", {"query": "lamp"})
STOCK = ("count_stock", {})
SCRIPT = ("list", ORDER, SEARCH, STOCK, REFUSED, REFUND, ORDER, REFUNDS)


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")


def tool_steps(tooltape):
    steps = sorted(tooltape.steps(), key=lambda step: step["index"])
    return [step for step in steps if step["type"] == "tool_call"]


def endpoint_of(cassette):
    return Cassette(cassette).exchanges()[0].request.url


def texts(result):
    return [block["text"] for block in result["content"]]


@pytest.mark.parametrize("json_answers", [False, True], ids=["events", "json"])
def test_a_session_replays_with_other_ids(tooltape, tmp_path, json_answers):
    tooltape.upstream_ca, store = tmp_path / "shop.pem", Store()
    with shop(tooltape.upstream_ca, store, json_answers) as url, tooltape.record() as proxy:
        real = converse(proxy, url, *SCRIPT)
    assert len(store.refunds(1042)) == 1
    assert TOKEN not in tooltape.read()
    assert real[3]["progress"] == ([] if json_answers else [[1, 2]])

    with tooltape.replay() as proxy:
        replayed = converse(proxy, url, ORDER, ORDER, *SCRIPT)  # every later id shifts
    assert replayed == [real[1], real[1], *real]
    assert proxy.code == 0, proxy.stderr
    steps = tool_steps(tooltape)[2:]
    assert [(s["tool"], s["arguments"]) for s in steps] == list(SCRIPT[1:])
    assert [(s["effect"], s["committed"]) for s in steps[1:5]] == [
        ("read", False),
        ("write", True),
        ("write", False),
        ("write", True),
    ]
    assert [steps[0]["result"]["status"], steps[5]["result"]["status"]] == ["paid", "refunded"]
    assert (steps[2]["result"], steps[3]["error"]) == ("counted", "tool_error")


@pytest.mark.parametrize("sample", ["mcp1.jsonl", "mcp2.jsonl"])
def test_either_generations_cassette_serves_this_one(tooltape, sample):
    url, modes = endpoint_of(SAMPLES / sample), ["auto", "legacy", "2026-07-28"]
    with tooltape.replay(cassette=SAMPLES / sample) as proxy:
        for mode in modes[:1] if IS_MCP_1 else modes:
            order, stock = converse(proxy, url, ORDER, STOCK, mode=mode)
            assert order["structuredContent"]["status"] == "paid"
            assert (texts(stock), stock["progress"]) == (["counted"], [[1, 2]])
        missed, _, order = converse(proxy, url, ("get_order", {"order_id": 7}), REFUND, ORDER)
    assert missed["isError"]
    assert texts(missed) == ["tooltape: no recording answers this call"]
    assert order["structuredContent"]["status"] == "refunded"
    assert [s["arguments"] for s in tooltape.steps() if s["source"] == "miss"] == [{"order_id": 7}]


def test_a_faulty_result_passes_the_clients_schema_check(tooltape):
    rules = [
        {"tool": ["search", "list_refunds"], "fault": "empty"},
        {"tool": "get_order", "fault": "inject", "canary": "CANARY-7"},
        {"tool": "refund", "fault": "mutate", "path": "$.amount", "op": "drop"},
    ]
    tooltape.write("faults.yaml", json.dumps({"rules": rules}))
    cassette = SAMPLES / "mcp1.jsonl"
    with tooltape.replay("--faults", "faults.yaml", cassette=cassette) as proxy:
        order, found, refund, refunds = converse(
            proxy, endpoint_of(cassette), ORDER, SEARCH, REFUND, REFUNDS
        )
    assert "CANARY-7" in texts(order)[0]
    assert order["structuredContent"] == json.loads(*texts(order))
    assert refund["structuredContent"].keys() == {"id", "order_id"}
    assert found["structuredContent"] == json.loads(*texts(found)) == {"orders": [], "total": 0}
    assert (refunds["structuredContent"], refunds["content"]) == ({"result": []}, [])


def test_a_session_opens_with_nothing_recorded(tooltape, offline):
    offline.record()
    tooltape.write("tooltape.yaml", "tools: {lookup: {effect: read}}")
    with tooltape.replay() as proxy:
        (listed,) = converse(proxy, "http://127.0.0.1:9/mcp", "list")
    assert [tool["name"] for tool in listed["tools"]] == ["lookup"]
    assert proxy.code == 0, proxy.stderr
    assert {step["type"] for step in tooltape.steps()} == {"housekeeping"}


def test_block_writes_lets_hinted_reads_through_and_holds_the_rest(tooltape, tmp_path):
    tooltape.upstream_ca, store = tmp_path / "shop.pem", Store()
    with shop(tooltape.upstream_ca, store) as url, tooltape.record("--block-writes") as proxy:
        _, refund, order = converse(proxy, url, "list", REFUND, ORDER)
    assert refund["isError"]
    assert (order["structuredContent"]["status"], store.refunds(1042)) == ("paid", [])


def test_a_case_of_stubs_alone_lists_and_answers_its_tools(tooltape, offline):
    offline.record()
    stubs = [
        {"tool": "get_order", "result": {"id": "{{ order_id }}"}},
        {"tool": "count_stock", "result": "plenty"},
        {"tool": "refund", "error": "too late"},
        {"tool": ["model_call", "other_*", "ship"], "result": "x"},
    ]
    settings = {"stubs": stubs, "tools": {"ship": {"route": "POST /ship"}}}
    tooltape.write("tooltape.yaml", json.dumps(settings))
    with tooltape.replay() as proxy:
        listed, order, stock, refund = converse(
            proxy, "http://127.0.0.1:9/mcp", "list", ORDER, STOCK, REFUND
        )
    assert [tool["name"] for tool in listed["tools"]] == ["get_order", "count_stock", "refund"]
    assert (order["structuredContent"], texts(stock)) == ({"id": 1042}, ["plenty"])
    assert (refund["isError"], texts(refund)) == (True, ["too late"])


@pytest.mark.parametrize("sample", ["mcp1.jsonl", "mcp2.jsonl"])
def test_simulation_and_tool_errors_are_valid_for_the_client(tooltape, sample):
    rules = [{"tool": "refund", "calls": 1, "fault": "tool_error", "message": "down"}]
    tooltape.write("faults.yaml", json.dumps({"rules": rules}))
    part, url = ("refund", {"order_id": 1042, "amount": 5}), endpoint_of(SAMPLES / sample)
    with tooltape.replay(
        "--simulate", "--faults", "faults.yaml", cassette=SAMPLES / sample
    ) as proxy:
        failed, refund, order, _ = converse(proxy, url, part, part, ORDER, SEARCH)
    assert (failed["isError"], texts(failed)) == (True, ["down"])
    assert refund["structuredContent"] == json.loads(*texts(refund))
    assert refund["structuredContent"]["amount"] == 5
    assert order["structuredContent"]["status"] == "refunded"
    assert [(s["source"], s["error"]) for s in tool_steps(tooltape)[:3]] == [
        ("fault", "tool_error"),
        ("simulated", None),
        ("simulated", None),
    ]


def test_status_is_an_http_error_as_from_a_real_server(tooltape):
    tooltape.write("faults.yaml", "rules: [{tool: get_order, fault: status, status: 503}]")
    cassette = SAMPLES / "mcp1.jsonl"
    with (
        tooltape.replay("--faults", "faults.yaml", cassette=cassette) as proxy,
        pytest.raises(ExceptionGroup) as raised,
    ):
        converse(proxy, endpoint_of(cassette), ORDER)
    assert raised.group_contains(Exception, match="Service Unavailable")


def test_a_live_mcp_server_gets_hinted_reads_only(tooltape, offline, tmp_path):
    authority, store = tmp_path / "shop.pem", Store()
    offline.record()
    with shop(authority, store) as url:
        tooltape.write("tooltape.yaml", json.dumps({"live": [url.removesuffix("/mcp")]}))
        with tooltape.replay("--upstream-ca", authority) as proxy:
            _, order, refund = converse(proxy, url, "list", ORDER, REFUND)
    assert (order["structuredContent"]["status"], refund["isError"]) == ("paid", True)
    assert store.refunds(1042) == []
    assert [(s["source"], s["error"]) for s in tool_steps(tooltape)] == [
        ("live", None),
        ("miss", "miss"),
    ]
