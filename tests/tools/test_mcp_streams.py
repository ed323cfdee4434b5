"""MCP calls that take more than one request: resumed streams, and questions to the user."""

import json
import re

import pytest

from tests.support.offline import exchange, request, response
from tooltape.wire.events import event_values

EVENTS = {"Content-Type": "text/event-stream"}


def use(name, number, **more):
    params = {"name": name, **more}
    return request(
        "POST /mcp", {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
    )


def resume(event_id):
    return request("GET /mcp", None, {"Accept": "text/event-stream", "Last-Event-ID": event_id})


def stream(event_id, *messages):
    data = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages] or [""]
    return response("".join(f"id: {event_id}\ndata: {d}\n\n" for d in data).encode(), 200, EVENTS)


def done(number, text):
    return {"id": number, "result": {"content": [{"type": "text", "text": text}]}}


def follow(run):
    return run.call(resume(re.findall(r"^id: (.+)$", run.answer.text(), re.MULTILINE)[-1]))


@pytest.mark.parametrize("number", [1, 9, "a b"])
def test_a_resumed_stream_brings_the_reply_of_its_own_call(offline, number):
    offline.record(
        exchange(use("a", 1), stream("e1")),
        exchange(resume("e1"), stream("e2", done(1, "A"))),
        exchange(use("b", 2), stream("e3")),
        exchange(resume("e3"), stream("e4")),
        exchange(resume("e4"), stream("e5", done(2, "B"))),
    )
    run = offline.replay()
    assert run.call(use("b", number)).committed is None
    assert [follow(run).source for _ in "12"] == ["recorded"] * 2
    assert event_values(run.answer.text()) == [{"jsonrpc": "2.0", **done(number, "B")}]


def test_a_resumption_that_was_never_recorded_is_a_miss(offline):
    offline.record(
        exchange(use("a", 1), stream("e1")),
        exchange(resume("e7"), stream("e8", done(2, "B"))),
    )
    run = offline.replay()
    run.call(use("a", 1))
    assert follow(run).source == "miss"


def told(number, **result):
    return request("POST /mcp", {"jsonrpc": "2.0", "id": number, "result": result})


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        (told(0, action="accept", content={"amount": 5}), "recorded"),
        (told(0, action="accept", content={"amount": 6}), "miss"),
        (told(0, action="decline"), "miss"),
        (told(1, action="decline"), "recorded"),
        (told(0, roots=[]), "simulated"),
    ],
)
def test_an_elicitation_must_be_answered_as_it_was(offline, reply, source):
    asks = [{"id": number, "method": "elicitation/create", "params": {}} for number in (0, 1)]
    offline.record(
        exchange(use("refund", 1), stream("e1", *asks, done(1, "refunded"))),
        exchange(told(0, action="accept", content={"amount": 5}), response(None, 202)),
        exchange(told(1, action="decline"), response(None, 202)),
    )
    run = offline.replay(simulate=True)
    run.call(use("refund", 1))
    assert run.call(reply).source == source
    assert bool(run.session.trace.misses) is (source == "miss")


def test_an_answer_that_comes_with_the_call_counts_too(offline):
    def refund(action):
        return use("refund", 1, inputResponses={"confirm": {"action": action}})

    offline.record(exchange(refund("accept"), {"jsonrpc": "2.0", **done(1, "refunded")}))
    step = offline.replay().call(refund("decline"))
    assert (step.source, step.committed) == ("miss", False)
