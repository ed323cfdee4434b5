"""Files that format version 2 really wrote. They are never rewritten: users have their like."""

from pathlib import Path

from tooltape.cassette.reader import Cassette
from tooltape.trace.reader import read_trace

V2 = Path(__file__).with_name("v2")
MESSAGES = [2, 1, 1, 4, 3, 3, 6, 5, 5]
"""Three conversations take turns: OpenAI's, Anthropic's, and a write whose log grows."""


def test_the_cassette_opens_whole():
    requests = [each.request for each in Cassette(V2 / "cassette.jsonl").exchanges()]
    bodies = [each.json() for each in requests]
    assert [len(b.get("messages") or b["batch"][0]["the log"]) for b in bodies] == MESSAGES
    assert (bodies[7]["system"], bodies[7]["tools"]) == (bodies[1]["system"], bodies[1]["tools"])
    assert requests[7].body.count(b"cache_control") == 2
    assert not any(b"$repeats" in each.body for each in requests)


def test_the_cassette_still_replays(offline):
    replay = offline.replay(V2 / "cassette.jsonl")
    for recorded in Cassette(V2 / "cassette.jsonl").exchanges():
        assert replay.call(recorded.request).source == "recorded"
        assert replay.answer.body == recorded.response.body


def test_the_trace_opens_whole():
    trace = read_trace(V2 / "trace.jsonl")
    assert [len(step.messages) for step in trace.steps if step.messages] == [2, 2, 4, 4, 6, 6]
    assert [len(e.arguments["batch"][0]["the log"]) for e in trace.ledger] == MESSAGES[2::3]
    assert trace.summary.ledger == trace.ledger
