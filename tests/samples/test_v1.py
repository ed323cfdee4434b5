"""Files that format version 1 really wrote. They are never rewritten: users have their like."""

from pathlib import Path

from tests.support.cli import read_lines
from tooltape.cassette.reader import Cassette
from tooltape.faults.profile import load_profile
from tooltape.project import load_project
from tooltape.trace.reader import read_trace

V1 = Path(__file__).with_name("v1")
PHOTO = bytes.fromhex("ffd83d002680")


def test_the_cassette_opens_whole():
    cassette = Cassette(V1 / "cassette.jsonl")
    (pair,) = cassette.pairs()
    order = b'{"id":1042,"total":19.90,"email":"%b"}' % pair.stand_in.encode()
    exchanges = cassette.exchanges()
    assert [(e.request.target, e.ending, e.response and e.response.body) for e in exchanges] == [
        ("/orders/1042", "complete", order),
        ("/search?q=kettle", "complete", b'{\n  "items": [\n    "kettle"\n  ]\n}'),
        ("/invoice", "complete", "Grüße".encode("latin-1")),
        ("/events", "complete", b"data: one\n\ndata: two\n\n"),
        ("/photo", "complete", PHOTO),
        ("/cart", "complete", b""),
        ("/reset", "reset", None),
        ("/silent", "silence", None),
        ("/gone", "unreachable", None),
        ("/refunds", "late", b'{"id": "re_1"}'),
        ("/refunds", "complete", b'{"id": "re_2"}'),
    ]
    assert (len(exchanges[3].event_ms), exchanges[4].request.body) == (2, PHOTO)
    assert exchanges[9].duration_ms > 1000


def test_the_cassette_still_replays_under_any_key(tooltape):
    recorded = Cassette(V1 / "cassette.jsonl").exchanges()[:6]
    with tooltape.replay(cassette=V1 / "cassette.jsonl") as proxy:
        for item in recorded:
            sent = item.request
            answer = proxy.http.request(sent.method, sent.url, content=sent.body)
            assert (answer.status_code, answer.content) == (
                item.response.status,
                item.response.body,
            )
    assert tooltape.summary()["sources"] == {"recorded": 6}


def test_the_trace_opens_whole():
    trace = read_trace(V1 / "trace.jsonl")
    assert len(trace.steps) == trace.summary.calls == len(read_lines(V1 / "trace.jsonl")) - 2
    assert [(step.tool, step.fault, step.status) for step in trace.steps] == [
        ("get_order", "status", 503),
        ("get_order", None, 200),
        ("search", "empty", 200),
        ("invoice", "latency", 200),
        ("refund", "timeout", None),
        ("refund", None, 200),
        ("refund", None, 501),
    ]
    assert [entry.committed for entry in trace.summary.ledger] == [True, True, False]
    assert trace.ledger == trace.summary.ledger
    assert trace.steps[-1].miss.nearest[0].differences[0].field == "amount"


def test_the_fault_profile_and_the_settings_open_whole():
    timeout, status, empty, latency = load_profile("faults.yaml", V1).rules
    assert (timeout.calls, timeout.commit, timeout.seconds) == ([1], True, 30)
    assert (status.attempts, status.status, status.retry_after, status.body) == (
        [1],
        503,
        1,
        "busy",
    )
    assert (empty.effect, empty.rate, latency.tool, latency.ms) == ("read", 1, ["invoice"], 5)
    assert len(load_project(V1 / "tooltape.yaml").settings.tools) == 4
