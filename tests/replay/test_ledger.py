"""What a write leaves behind: idempotent retries, refusals, and the counts of a run."""

import pytest

from tests.support.offline import exchange, request, response

REFUND = request("POST /refunds", {"order_id": 7})


def keyed(key):
    return request("POST /refunds", {"order_id": 7}, {"Idempotency-Key": key})


def test_a_retry_gets_the_answer_of_the_try_whose_key_it_repeats(offline):
    offline.settings["tools"] = {"refund": {"route": "POST /refunds", "deduplicates": True}}
    offline.record(exchange(keyed("a"), "re_1"), exchange(keyed("b"), "re_2"))
    run = offline.replay()
    steps = [run.call(keyed(key)) for key in "abba"]
    assert [(step.result, step.source, step.duplicate_of) for step in steps[2:]] == [
        ("re_2", "recorded", 1),
        ("re_1", "recorded", 0),
    ]


@pytest.mark.parametrize(("status", "ending"), [(504, "complete"), (201, "reset")])
def test_a_retry_after_a_doubtful_or_broken_answer_gets_a_whole_success(offline, status, ending):
    offline.record(exchange(REFUND, response({}, status), ending=ending), exchange(REFUND, "re_1"))
    run = offline.replay()
    run.call(keyed("a"))
    retry = run.call(keyed("a"))
    assert (retry.result, retry.error, retry.source) == ("re_1", None, "approximate")
    assert (retry.committed, retry.duplicate_of) == (False, 0)


@pytest.mark.parametrize(
    ("simulate", "source", "error"), [(False, "approximate", "reset"), (True, "simulated", None)]
)
def test_a_retry_with_no_recorded_success_fails_again_unless_it_is_simulated(
    offline, simulate, source, error
):
    offline.record(exchange(keyed("a"), ending="reset"), exchange(keyed("a"), ending="reset"))
    run = offline.replay(simulate=simulate)
    assert run.call(keyed("a")).committed is None
    assert run.call(keyed("a")).source == "recorded"
    retry = run.call(keyed("a"))
    assert (retry.source, retry.error, retry.duplicate_of) == (source, error, 0)


@pytest.mark.parametrize("is_lost", [False, True])
def test_an_mcp_retry_is_answered_under_its_own_request_id(offline, is_lost):
    def refund(number):
        params = {"name": "refund", "arguments": {"idempotency_key": "a"}}
        message = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        return request("POST /mcp", message)

    done = exchange(refund(1), {"jsonrpc": "2.0", "id": 1, "result": {"content": []}})
    offline.record(*[exchange(refund(0), ending="reset")] * is_lost, done)
    run = offline.replay()
    run.call(refund(5))
    assert (run.call(refund(6)).duplicate_of, run.answer.json()["id"]) == (0, 6)


@pytest.mark.parametrize(
    ("stubs", "sources"),
    [([], ["recorded", "approximate"]), ([{"tool": "ticket", "result": 1}], ["stub", "stub"])],
)
def test_a_reworded_retry_never_passes_for_recorded(offline, stubs, sources):
    def ticket(text):
        return request("POST /tickets", {"text": text}, {"Idempotency-Key": "a"})

    offline.settings["tools"] = {"ticket": {"route": "POST /tickets", "loose": "text"}}
    offline.settings["stubs"] = stubs
    offline.record(exchange(ticket("the lamp is broken"), 1))
    run = offline.replay()
    steps = [run.call(ticket(text)) for text in ("the lamp is broken", "lamp is broken")]
    assert [step.source for step in steps] == sources
    assert steps[1].duplicate_of == 0


def test_a_key_that_is_not_valid_utf_8_is_still_a_key(offline):
    offline.record(exchange(REFUND, {}))
    run = offline.replay()
    assert [run.call(keyed("\udcff")).committed for _ in range(2)] == [True, False]


def test_a_retry_to_a_sandbox_goes_out_since_the_sandbox_keeps_its_own_keys(offline):
    offline.settings["sandbox"] = REFUND.origin
    run = offline.replay()
    assert [run.call(keyed("a"), live=response(n)).result for n in (1, 2)] == [1, 2]


@pytest.mark.parametrize(
    ("before", "committed", "source"),
    [([], False, "recorded"), (["POST /orders/7/cancel"], None, "approximate")],
)
def test_a_refusal_from_another_state_leaves_what_follows_in_doubt(
    offline, before, committed, source
):
    offline.record(
        exchange("GET /orders/7", "paid"),
        *(exchange(write, {}) for write in before),
        exchange(REFUND, response({}, 422)),
    )
    run = offline.replay()
    assert run.call(REFUND).committed is committed
    step = run.call("GET /orders/7")
    assert (step.result, step.source) == ("paid", source)


def test_a_simulated_read_shows_committed_writes_and_no_refused_one(offline):
    wrap = request("PATCH /orders/7", {"gift": True})
    offline.record(
        exchange("GET /orders/7", {"id": 7, "status": "paid", "gift": False}),
        exchange(wrap, response({}, 422)),
        exchange("POST /orders/7/cancel", {"id": 7, "status": "cancelled"}),
    )
    run = offline.replay(simulate=True)
    run.call(wrap)
    run.call("POST /orders/7/cancel")
    assert run.call("GET /orders/7").result == {"id": 7, "status": "cancelled", "gift": False}


def test_what_a_simulated_write_borrowed_from_another_record_reaches_no_read(offline):
    offline.record(
        exchange("GET /orders/7", {"id": 7, "item": "mug"}),
        exchange("POST /orders/8/cancel", {"id": 8, "item": "lamp"}),
    )
    run = offline.replay(simulate=True)
    run.call("POST /orders/7/cancel")
    step = run.call("GET /orders/7")
    assert (step.source, step.result) == ("simulated", {"id": 7, "item": "mug"})


def test_an_error_is_not_taken_for_the_record_that_it_names(offline):
    offline.record(
        exchange("GET /orders/7", response({"id": 7, "message": "Slow down"}, 429)),
        exchange("POST /orders/8/cancel", {"id": 8, "message": "Done"}),
    )
    run = offline.replay(simulate=True)
    run.call("GET /orders/7")
    assert run.call("POST /orders/7/cancel").result == {"id": 7, "message": "Done"}


def test_a_fault_that_commits_nothing_holds_even_if_it_finds_no_field(offline):
    offline.record(exchange(REFUND, {"id": "re_1"}))
    run = offline.replay(rules=[{"fault": "mutate", "path": "$.absent", "commit": False}])
    step = run.call(REFUND)
    assert (step.committed, step.fault) == (False, "mutate")


def test_the_summary_counts_each_fault_and_no_span_of_the_agents(offline):
    offline.record(exchange(REFUND, {}))
    run = offline.replay(rules=[{"fault": "reset", "calls": [1, 2]}])
    for _ in range(3):
        run.call(REFUND)
    run.session.add_span({"name": "plan"}, "2026-01-01T00:00:00Z")
    summary = run.session.trace.summary
    assert (summary.calls, summary.faults) == (3, {"reset": 2})
    assert summary.sources == {"fault": 2, "recorded": 1}
