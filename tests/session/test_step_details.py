import pytest
from msgspec import UNSET
from msgspec.structs import replace

from tests.support.offline import exchange, request, response
from tooltape.session.clock import Stopwatch
from tooltape.trace.otlp import spans_of
from tooltape.trace.reader import read_trace
from tooltape.trace.transcript import TrialTexts, transcript


def test_a_step_keeps_the_headers_that_tell_and_no_secret_or_person(offline, tooltape, tmp_path):
    answer = response({"ok": True}, headers={"ETag": "v1", "Date": "Thu, 01 Jan 2026 00:00:00 GMT"})
    offline.record(exchange("GET /orders/1", answer))
    trace, token = tmp_path / "trace.jsonl", "sk-" + "live-" + "a1B2c3D4" * 4
    run = offline.replay(trace=trace)
    sent = {"Host": "api.shop.test", "Authorization": f"Bearer {token}", "Idempotency-Key": "k1"}
    run.call("GET /orders/1", headers=sent | {"X-Note": "for Ingrid Vasquez"})
    run.call("POST /people", {"full_name": "Ingrid Vasquez"})
    run.session.close()
    step = read_trace(trace).steps[0]
    assert step.request_headers["idempotency-key"] == "k1"
    assert "host" not in step.request_headers
    assert step.response_headers == {"etag": "v1"}
    assert token not in trace.read_text()
    assert "Vasquez" not in trace.read_text()
    assert tooltape.run("scan", str(trace)).returncode == 0


def test_a_lost_answer_is_withheld_and_no_result(offline):
    offline.record(exchange(request("POST /refunds", {"order": 1}), {"refunded": 5}))
    run = offline.replay(rules=[{"fault": "timeout", "commit": True}])
    step = run.call("POST /refunds", {"order": 1})
    assert (step.result, step.withheld, step.error) == (None, {"refunded": 5}, "timeout")
    assert not step.late_ms


def test_a_late_answer_says_when_it_would_have_come(offline):
    offline.record(exchange("GET /orders/1", {"paid": True}, ending="late", duration_ms=2500.0))
    with offline.replay().session.answer(request("GET /orders/1"), Stopwatch()) as pending:
        pending.agent_waited = False
    step = pending.step.value
    assert (step.result, step.withheld, step.late_ms) == (None, {"paid": True}, 2500.0)


def test_a_withheld_answer_is_in_no_export_and_one_seed_gives_equal_steps(offline, tmp_path):
    offline.record(exchange(request("POST /refunds", {"order": 1}), {"receipt": "unseen-7"}))
    traces = []
    for path in (tmp_path / "a.jsonl", tmp_path / "b.jsonl"):
        run = offline.replay(rules=[{"fault": "timeout", "commit": True}], seed=3, trace=path)
        run.call("POST /refunds", {"order": 1}, {"X-Tenant": "t1"}, now="2026-01-01T00:00:00Z")
        run.session.close()
        traces.append(read_trace(path))
    first, second = ([replace(step, duration_ms=0) for step in each.steps] for each in traces)
    assert first == second
    assert first[0].withheld == {"receipt": "unseen-7"}
    spans = [span.to_json() for span in spans_of(traces[0], TrialTexts())]
    assert "unseen-7" not in str([transcript(traces[0], TrialTexts()), spans])


@pytest.mark.parametrize(
    ("header", "parent"),
    [("3", 3), ("three", UNSET), ("9" * 5000, UNSET)],
    ids=["3", "word", "long"],
)
def test_a_write_keeps_its_step_whatever_it_names_as_its_span(offline, header, parent):
    offline.record(exchange(request("POST /refunds", {"order": 1}), {"refunded": 5}))
    step = offline.replay().call("POST /refunds", {"order": 1}, {"X-Tooltape-Span": header})
    assert (step.committed, step.parent) == (True, parent)
