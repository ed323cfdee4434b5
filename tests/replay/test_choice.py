import pytest

from tests.support.offline import exchange, request, response

REFUND = {"order_id": 1042, "amount": 4200}
KEY = {"Idempotency-Key": "k1"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def refund(answer, body=REFUND, headers=(), **fields):
    return exchange(request("POST /refunds", body, headers), answer, **fields)


def order(status, number=1042):
    return exchange(f"GET /orders/{number}", {"status": status})


def seen(step):
    return step.result, step.source


def test_an_order_reads_paid_until_it_is_refunded_however_often_the_agent_looks(offline):
    offline.record(order("paid"), refund({"id": "re_1"}), order("refunded"), order("paid", 7))
    run = offline.replay()
    for _ in range(3):
        assert seen(run.call("GET /orders/1042")) == ({"status": "paid"}, "recorded")
    assert seen(run.call("GET /orders/7")) == ({"status": "paid"}, "recorded")
    assert run.call("POST /refunds", REFUND).committed is True
    for _ in range(3):
        assert seen(run.call("GET /orders/1042")) == ({"status": "refunded"}, "recorded")


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (request("POST /refunds", REFUND), "GET /orders/1042"),
        (request("POST /refunds", b"charge=ch_3Mm", FORM), "GET /charges/ch_3Mm"),
        (request("POST /orders/1042/cancel"), "GET /orders"),
        (request("POST /notes", {"text": "a"}), "GET /notes"),
        (request("DELETE /cart"), "GET /cart/items"),
    ],
)
def test_a_read_recorded_only_before_a_related_write_misses_after_it(offline, write, read):
    offline.record(exchange(read, {"old": True}), exchange(write, {}))
    run = offline.replay()
    run.call(write)
    step = run.call(read)
    assert (step.source, step.status) == ("miss", 501)
    assert "other writes" in step.miss.reason


def test_a_search_follows_the_writes_on_what_it_lists(offline):
    def search(status):
        return exchange("GET /search?q=mug", [{"id": 1042, "status": status}])

    offline.record(search("paid"), refund({}), search("refunded"))
    run = offline.replay()
    assert [run.call("GET /search?q=mug").result[0]["status"] for _ in range(2)] == ["paid"] * 2
    run.call("POST /refunds", REFUND)
    assert run.call("GET /search?q=mug").result[0]["status"] == "refunded"


def test_a_read_that_only_a_writes_answer_links_to_it_is_approximate(offline):
    offline.record(exchange("GET /customers/7", {"credit": 0}), refund({"customer_id": 7}))
    run = offline.replay()
    run.call("POST /refunds", REFUND)
    assert seen(run.call("GET /customers/7")) == ({"credit": 0}, "approximate")


def test_a_poll_goes_in_recorded_order_and_repeats_the_last(offline):
    answers = [response({}, 429), response("pending"), response("done")]
    offline.record(*(exchange("GET /jobs/1", answer) for answer in answers))
    run = offline.replay()
    assert [run.call("GET /jobs/1").result for _ in range(4)] == [{}, "pending", "done", "done"]


def test_posts_to_one_url_replayed_in_reverse_each_get_their_own_answer(offline):
    notes = [request("POST /notes", {"text": text}) for text in "ab"]
    offline.record(exchange(notes[0], "A"), exchange(notes[1], "B"), exchange("GET /notes", 2))
    run = offline.replay()
    assert [run.call(note).result for note in reversed(notes)] == ["B", "A"]
    assert seen(run.call("GET /notes")) == (2, "approximate")  # a list would be in another order


def test_overwrites_in_another_order_do_not_pass_for_the_recorded_state(offline):
    puts = [request("PUT /theme", {"name": name}) for name in ("dark", "light")]
    offline.record(*(exchange(put, {}) for put in puts), exchange("GET /theme", "light"))
    run = offline.replay()
    for put in reversed(puts):
        run.call(put)
    assert run.call("GET /theme").source == "approximate"


def test_a_write_repeated_beyond_the_recording_commits_again_and_is_late_only_once(offline):
    offline.record(refund({"id": "re_1"}, ending="late", duration_ms=3000), order("refunded"))
    run = offline.replay()
    assert (run.call("POST /refunds", REFUND).source, run.delivery.delay_s) == ("recorded", 3)
    again = run.call("POST /refunds", REFUND)
    assert (again.source, again.committed, again.attempt) == ("approximate", True, 2)
    assert run.delivery.delay_s == 0
    assert seen(run.call("GET /orders/1042")) == ({"status": "refunded"}, "approximate")


@pytest.mark.parametrize(
    ("answer", "ending", "committed"),
    [
        (response({}, 201), "complete", True),
        (response(None, 303), "complete", True),
        (response({}, 200), "reset", True),
        (response({"ok": False}), "complete", False),
        (response({}, 422), "complete", False),
        (response({}, 500), "complete", None),
        (None, "unreachable", False),
        (response({}, 502), "complete", None),
        (response({}, 504), "complete", None),
        (None, "reset", None),
        (None, "silence", None),
    ],
)
def test_what_the_ledger_says_of_a_write(offline, answer, ending, committed):
    offline.record(refund(answer, ending=ending))
    assert offline.replay().call("POST /refunds", REFUND).committed is committed


def test_an_idempotent_retry_after_a_reset_gets_the_answer_and_adds_nothing(offline):
    offline.record(refund(None, ending="reset"), refund({"id": "re_2"}))
    run = offline.replay()
    assert run.call("POST /refunds", REFUND, KEY).error == "reset"
    retry = run.call("POST /refunds", REFUND, KEY)
    assert (retry.result, retry.committed, retry.duplicate_of) == ({"id": "re_2"}, False, 0)
    assert run.call("POST /refunds", REFUND, {"Idempotency-Key": "k2"}).committed is True


def test_an_idempotent_retry_of_a_refused_write_is_a_new_try(offline):
    offline.record(refund(response({}, 503)), refund({"id": "re_1"}))
    run = offline.replay()
    body = {**REFUND, "idempotency_key": "k1"}
    assert [run.call("POST /refunds", body).committed for _ in range(3)] == [False, True, False]


def test_a_recorded_idempotent_retry_counts_as_one_write(offline):
    offline.record(*[refund({"id": "re_1"}, headers=KEY)] * 2, order("refunded"))
    run = offline.replay()
    run.call("POST /refunds", REFUND)
    assert run.call("GET /orders/1042").source == "recorded"


def test_only_a_request_with_the_validator_gets_the_304(offline):
    conditional = request("GET /a", None, {"If-None-Match": '"v1"'})
    offline.record(exchange("GET /a", "A"), exchange(conditional, response(None, 304)))
    run = offline.replay()
    stale = request("GET /a", None, {"If-None-Match": '"v0"'})
    calls = ["GET /a", "GET /a", stale, conditional, "GET /a"]
    assert [run.call(sent).status for sent in calls] == [200, 200, 200, 304, 200]


def test_a_token_is_refreshed_any_number_of_times_and_has_not_expired(offline):
    def refresh(token):
        return request(
            "POST /oauth/token", f"grant_type=refresh_token&refresh_token={token}".encode(), FORM
        )

    offline.record(
        exchange(refresh("old-0001"), {"access_token": "abc-123456", "expires_at": 10**9})
    )
    run = offline.replay()
    for token in ("new-0001", "new-0002"):
        step = run.call(refresh(token), now="2030-01-01T00:00:00.000Z")
        assert (step.type, step.source, step.is_ledger_write) == ("auth", "recorded", False)
        assert run.answer.json()["expires_at"] > 4e9


def test_a_miss_names_the_differences_in_the_trace_and_not_to_the_agent(offline):
    others = [refund({}, {"order_id": number, "amount": 1}) for number in range(40)]
    offline.record(*others, refund({}))
    run = offline.replay()
    step = run.call("POST /refunds", {"order_id": 1042, "amount": 9900})
    (difference,) = step.miss.nearest[0].differences
    assert (difference.field, difference.sent, difference.recorded) == ("amount", 9900, 4200)
    assert (len(step.miss.nearest), step.committed) == (3, False)
    assert run.answer.header("x-should-retry") == "false"
    assert b"4200" not in run.answer.body


def test_a_miss_on_another_port_points_at_the_origin(offline):
    offline.record(exchange("GET http://erp.test:8001/orders/1", {}), order("paid"))
    near = offline.replay().call("GET http://erp.test:8002/orders/1").miss.nearest[0]
    assert "(origin)" in [difference.field for difference in near.differences]
