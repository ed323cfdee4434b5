from tests.support.offline import exchange, request, response
from tooltape.session.clock import Stopwatch
from tooltape.trace.reader import read_trace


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
