"""Which calls of a replay may go out. Nothing is dialled: a permit is leave to do so."""

import gzip

import pytest

from tests.support.offline import ORIGIN, exchange, request, response
from tooltape.wire.message import Request

JSON = ("Content-Type", "application/json")
REFUND = request("POST /refunds", {"order_id": 7})
CHAT = request(
    "POST /v1/chat/completions", {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
)


@pytest.fixture(autouse=True)
def _tools(offline):
    offline.settings["tools"] = {
        "get_order": {"route": "GET /orders/{order_id}"},
        "get_file": {"route": "GET /files/**"},
        "search": {"route": "POST /search", "effect": "read"},
        "refund": {"route": "POST /refunds"},
        "unsubscribe": {"route": "GET /unsubscribe", "effect": "write"},
    }


def goes_out(run, sent):
    run.call(sent)
    return run.permit is not None


@pytest.mark.parametrize(
    ("sent", "is_let_out"),
    [
        (request("GET /orders/7"), True),
        (request("POST /search", {"query": "mug"}), True),
        (request("POST /search", b"\xff\xfe\x00"), True),
        (CHAT, True),
        (REFUND, False),
        (request("GET /unsubscribe"), False),
        (request("GET /undeclared"), False),
        (request("GET https://other.test/orders/7"), False),
    ],
)
def test_only_declared_reads_and_model_calls_go_to_a_live_origin(offline, sent, is_let_out):
    offline.settings["live"] = ORIGIN
    assert goes_out(offline.replay(), sent) is is_let_out


@pytest.mark.parametrize(
    ("name", "is_let_out"),
    [
        ("a/b.txt", True),
        (".profile", True),
        ("etc./a", True),
        ("../refunds", False),
        ("a/..", False),
        ("./a", False),
        ("%2e%2e/refunds", False),
        ("%252e%252e/refunds", False),
        ("a%5Cb", False),
        ("a;b", False),
        ("a%253Bb", False),
        ("a%00", False),
        ("a%0D%0Ab", False),
    ],
)
def test_a_path_that_a_server_could_read_otherwise_stays_in(offline, name, is_let_out):
    offline.settings["live"] = ORIGIN
    assert goes_out(offline.replay(), request(f"GET /files/{name}")) is is_let_out


@pytest.mark.parametrize(
    "sent",
    [
        request("GET /orders/7", None, {"X-Original-URL": "/refunds"}),
        Request(method="GET", origin=ORIGIN, target="/orders/7?a=1#b"),
        request("POST /search", b"{}", [JSON, ("content-type", "text/plain")]),
        request("POST /search", b'{"a": 1, "a": 2}', [JSON]),
        request(
            "POST /search", gzip.compress(b'{"a": 1, "a": 2}'), [JSON, ("Content-Encoding", "gzip")]
        ),
    ],
    ids=["rerouted", "fragment", "two types", "a key twice", "a key twice in gzip"],
)
def test_a_declared_read_with_two_readings_stays_in(offline, sent):
    offline.settings["live"] = ORIGIN
    assert not goes_out(offline.replay(), sent)


def test_a_sandbox_gets_writes_and_only_a_read_may_be_sent_twice(offline):
    offline.settings |= {"sandbox": ORIGIN, "live": "https://other.test"}
    run = offline.replay()
    step = run.call(REFUND, live=response({"id": "re_1"}, 201))
    assert (step.source, step.committed, run.permit.is_read) == ("live", True, False)
    run.call("GET https://other.test/orders/7")
    assert run.permit.is_read
    assert not goes_out(run, request("POST https://other.test/refunds", {"order_id": 7}))


def test_a_fault_that_commits_nothing_keeps_a_write_from_its_sandbox_but_not_a_read(offline):
    offline.settings["sandbox"] = ORIGIN
    run = offline.replay(rules=[{"fault": "latency", "seconds": 1, "commit": False}])
    assert not goes_out(run, REFUND)
    assert goes_out(run, request("GET /orders/7"))


@pytest.mark.parametrize(
    ("sent", "is_let_out"),
    [
        (request("GET /orders/8"), True),
        (request("GET /orders/7"), False),
        (request("GET /undeclared"), False),
        (REFUND, False),
        (CHAT, False),
    ],
)
def test_record_misses_fetches_only_declared_reads_that_have_no_recording(
    offline, sent, is_let_out
):
    offline.record(exchange("GET /orders/7", "paid"))
    assert goes_out(offline.replay(record_misses=True), sent) is is_let_out


def test_a_miss_is_not_fetched_after_a_write_that_the_api_never_saw(offline):
    offline.record(exchange(REFUND, {}))
    run = offline.replay(record_misses=True)
    run.call(REFUND)
    assert not goes_out(run, request("GET /orders/7"))
    assert goes_out(run, request("GET /orders/8"))


def test_a_fetched_miss_joins_the_cassette_and_a_live_answer_does_not(offline):
    offline.record(exchange("GET /orders/7", "paid"))
    offline.settings |= {"live": "https://other.test", "sandbox": "https://sandbox.test"}
    origins = [ORIGIN, "https://other.test", "https://sandbox.test"]
    reads = [f"GET {origin}/orders/8" for origin in origins]
    run = offline.replay(record_misses=True)
    assert [run.call(read, live=response("new")).source for read in reads] == ["live"] * 3
    run.session.close()
    offline.settings |= {"live": [], "sandbox": []}
    run = offline.replay()
    assert [run.call(read).source for read in reads] == ["recorded", "miss", "miss"]
