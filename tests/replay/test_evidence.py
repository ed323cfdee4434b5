"""What is learned from a recording: which writes change a read, and what keys do."""

import pytest

from tests.support.offline import exchange, request, response
from tooltape.evals.cases.patterns import identity

PAYOUT = request("POST /payouts", {"payee_id": 3, "amount": 300})
NOTE = request("POST /notes", {"ticket_id": 5})


def seen(step):
    return step.result, step.source


def refund(key="k", amount=42):
    return request("POST /refunds", {"order_id": 7, "amount": amount}, {"Idempotency-Key": key})


@pytest.mark.parametrize("read", ["GET /balance", "GET /accounts/9", "GET /days/2026-01-31"])
def test_a_write_between_two_answers_is_what_changes_them(offline, read):
    offline.record(exchange(read, 1000), exchange(PAYOUT, {}), exchange(read, 700))
    run = offline.replay()
    assert [seen(run.call(read)) for _ in range(2)] == [(1000, "recorded")] * 2
    run = offline.replay()
    run.call(PAYOUT)
    assert seen(run.call(read)) == (700, "recorded")


def test_what_changed_one_account_may_change_another(offline):
    nine, eight = "GET /accounts/9", "GET /accounts/8"
    offline.record(exchange(eight, 5), exchange(nine, 9), exchange(PAYOUT, {}), exchange(nine, 6))
    run = offline.replay()
    run.call(PAYOUT)
    assert seen(run.call(eight)) == (5, "approximate")


@pytest.mark.parametrize(
    "answers",
    [
        (response({}, 429), {"n": 1}),
        (response({}, 500), {"n": 1}),
        ({"n": 1, "request_id": "a"}, {"n": 1, "request_id": "b"}),
    ],
)
def test_a_hiccup_or_a_request_id_teaches_nothing(offline, answers):
    before, after = (exchange("GET /accounts/9", answer) for answer in answers)
    offline.record(exchange("GET /accounts/8", 5), before, exchange(PAYOUT, {}), after)
    run = offline.replay()
    run.call(PAYOUT)
    assert run.call("GET /accounts/8").source == "recorded"


@pytest.mark.parametrize(
    ("read", "source"),
    [
        ("GET /balance", "approximate"),
        ("GET /days/2026-01-31", "approximate"),
        ("GET /events?cursor=abc123", "approximate"),
        ("GET /report?plan=tier2", "approximate"),
        ("GET /accounts/9", "recorded"),
        ("GET /history?channel=C2", "recorded"),
    ],
)
def test_with_no_evidence_only_a_read_of_another_thing_stays_recorded(offline, read, source):
    offline.record(exchange(read, 1000), exchange(PAYOUT, {}))
    run = offline.replay()
    run.call(PAYOUT)
    assert run.call(read).source == source


def test_a_write_that_names_nothing_may_change_anything(offline):
    offline.record(exchange("GET /accounts/9", 1000), exchange("POST /close-day", {}))
    run = offline.replay()
    run.call("POST /close-day")
    assert run.call("GET /accounts/9").source == "approximate"


@pytest.mark.parametrize(("reads_between", "source"), [(1, "recorded"), (0, "approximate")])
def test_writes_that_were_each_seen_to_leave_a_read_alone_do(offline, reads_between, source):
    faq = exchange("GET /faq", "Ask us")
    offline.record(faq, exchange(NOTE, {}), *[faq] * reads_between, exchange(PAYOUT, {}), faq)
    run = offline.replay()
    run.call(PAYOUT)
    assert run.call("GET /faq").source == source


def test_the_nearest_total_is_judged_by_the_writes_that_moved_it(offline):
    total = "GET /balance"
    payout, note = exchange(PAYOUT, {}), exchange(NOTE, {})
    offline.record(exchange(total, 1000), payout, exchange(total, 700), note, exchange(total, 700))
    run = offline.replay()
    run.call(NOTE)
    assert seen(run.call(total)) == (1000, "approximate")


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (request("POST /chat.post", {"channel": "C1"}), "GET /chat.history?channel=C1"),
        (request("POST /files.delete", {"path": "/a/b.txt"}), "GET /files.info?path=/a/b.txt"),
        (request("POST /files.delete", {"path": "/a"}), "GET /files.info?path=/a/b.txt"),
    ],
)
def test_a_shared_value_relates_a_read_to_a_write(offline, write, read):
    offline.record(exchange(read, "earlier"), exchange(write, {}), exchange(read, "later"))
    run = offline.replay()
    run.call(write)
    assert seen(run.call(read)) == ("later", "recorded")
    offline.record(exchange(read, "earlier"), exchange(write, {}), name="short")
    run = offline.replay("short")
    run.call(write)
    assert run.call(read).source != "recorded"


def test_a_refusal_after_other_writes_may_have_been_their_doing(offline):
    second = request("POST /payouts", {"payee_id": 4, "amount": 900})
    offline.record(exchange(PAYOUT, {}), exchange(second, response({}, 402)))
    step = offline.replay().call(second)
    assert (step.source, step.committed) == ("approximate", None)


def test_a_missed_write_leaves_what_it_names_in_doubt(offline):
    offline.record(exchange("GET /payees/3", 0), exchange("GET /payees/4", 0))
    run = offline.replay()
    assert run.call(PAYOUT).source == "miss"
    assert [run.call(f"GET /payees/{n}").source for n in (3, 4)] == ["approximate", "recorded"]


def test_a_total_after_parallel_writes_is_recorded_in_any_order(offline):
    at_once = {"started_at": "2026-01-01T00:00:00.000Z", "duration_ms": 30}
    writes = (exchange(write, {}, **at_once) for write in (PAYOUT, NOTE))
    offline.record(*writes, exchange("GET /balance", 700))
    run = offline.replay()
    assert {run.call(sent).source for sent in (NOTE, PAYOUT, "GET /balance")} == {"recorded"}


def test_a_stale_total_skips_a_write_that_did_not_move_it(offline):
    total = "GET /balance"
    offline.record(
        exchange(total, 1000), exchange(PAYOUT, {}), exchange(total, 700), exchange(NOTE, {})
    )
    run = offline.replay(rules=[{"fault": "stale"}])
    run.call(PAYOUT)
    run.call(NOTE)
    assert run.call(total).result == 1000


@pytest.mark.parametrize(
    "answers", [({"id": "re_9001"}, {"id": "re_9002"}), ({"refunded": 42}, {"refunded": 84})]
)
def test_a_key_that_was_seen_ignored_commits_twice(offline, answers):
    offline.record(*(exchange(refund(), answer) for answer in answers))
    run = offline.replay()
    steps = [run.call(refund()) for _ in answers]
    assert [(*seen(s), s.committed) for s in steps] == [(a, "recorded", True) for a in answers]


@pytest.mark.parametrize(
    "answers",
    [
        ({"id": "re_1", "status": "pending"}, {"id": "re_1", "status": "done"}),
        ({}, response({}, headers={"Idempotent-Replayed": "true"})),
    ],
)
def test_a_key_that_was_seen_honoured_needs_no_assumption(offline, answers):
    offline.record(*(exchange(refund(), answer) for answer in answers))
    run = offline.replay()
    run.call(refund())
    for _ in range(2):
        retry = run.call(refund())
        assert (retry.source, retry.committed, retry.duplicate_of) == ("recorded", False, 0)
        assert not retry.assumed
    second = run.call(refund("another"))
    assert (second.source, second.committed) == ("approximate", True)


@pytest.mark.parametrize(("tries", "source"), [(1, "approximate"), (2, "recorded")])
def test_a_key_of_which_nothing_was_seen_is_assumed_to_be_honoured(offline, tries, source):
    offline.record(*[exchange(refund(), {"ok": True})] * tries, exchange("GET /orders/7", {}))
    run = offline.replay()
    run.call(refund())
    retry = run.call(refund())
    assert (retry.committed, retry.assumed.setting) == (False, "deduplicates: true")
    assert (retry.source, run.call("GET /orders/7").source) == (source, source)


@pytest.mark.parametrize("deduplicates", [True, False])
def test_a_declaration_outweighs_the_recording(offline, deduplicates):
    offline.settings["tools"] = {"refund": {"route": "POST /refunds", "deduplicates": deduplicates}}
    offline.record(*(exchange(refund(), {"id": f"re_{n * deduplicates}"}) for n in (1, 2)))
    run = offline.replay()
    steps = [run.call(refund()) for _ in range(2)]
    assert [step.committed for step in steps] == [True, not deduplicates]
    assert not steps[1].assumed


def test_a_retry_after_an_unknown_fate_may_be_the_write_that_takes_effect(offline):
    offline.settings["tools"] = {"refund": {"route": "POST /refunds", "deduplicates": True}}
    tries = exchange(refund(), response({}, 500)), exchange(refund(), {"id": "re_1"})
    offline.record(*tries, exchange("GET /orders/7", "refunded"))
    run = offline.replay()
    assert run.call(refund()).committed is None
    assert run.call("GET /orders/7").source == "approximate"
    retry = run.call(refund())
    assert (retry.source, retry.duplicate_of) == ("recorded", 0)
    assert run.call("GET /orders/7").source == "recorded"


def test_each_caller_has_keys_of_their_own(offline):
    sent = [
        refund().with_header("Authorization", f"Bearer {name * 6}") for name in ("ana1", "ben2")
    ]
    offline.record(*(exchange(one, {"id": "re_1"}) for one in sent))
    run = offline.replay()
    assert [run.call(one).committed for one in sent] == [True, True]


def test_a_retry_never_gets_the_retry_of_another_first_try(offline):
    plain = request("POST /refunds", {"order_id": 7, "amount": 42})
    offline.record(exchange(plain, {"id": "re_1"}), *[exchange(refund(), {"id": "re_2"})] * 2)
    run = offline.replay()
    results = [run.call(sent).result["id"] for sent in (refund(), plain, refund())]
    assert results == ["re_1", "re_2", "re_1"]


def test_a_key_sent_again_with_another_amount_is_never_recorded(offline):
    offline.record(exchange(refund("a"), "re_1"), exchange(refund("b", 50), "re_2"))
    run = offline.replay()
    run.call(refund("a"))
    step = run.call(refund("a", 50))
    assert (step.source, step.committed) == ("approximate", None)


def test_a_fresh_declared_key_does_not_make_a_repeat_another_call(offline):
    offline.settings["tools"] = {"pay": {"route": "POST /pay", "idempotency_key": "reference"}}
    sent = [request("POST /pay", {"amount": 5, "reference": key}) for key in "ab"]
    offline.record(exchange(sent[0], {}))
    run = offline.replay()
    assert identity(run.call(sent[0])) == identity(run.call(sent[1]))


@pytest.mark.parametrize(
    ("declared", "committed"), [({}, False), ({"idempotency_key": "Idempotency-Key"}, True)]
)
def test_what_one_header_was_seen_to_do_says_nothing_of_another(offline, declared, committed):
    offline.settings["tools"] = {"refund": {"route": "POST /refunds", **declared}}
    offline.record(*[exchange(refund(), {"id": "re_1"})] * 2)
    misnamed = request("POST /refunds", {"order_id": 7, "amount": 42}, {"X-Idempotency-Key": "k"})
    run = offline.replay()
    run.call(misnamed)
    retry = run.call(misnamed)
    assert (retry.source, retry.committed) == ("approximate", committed)
    assert bool(retry.assumed) is not committed


def test_the_id_of_something_else_shows_no_key_honoured(offline):
    offline.record(*[exchange(refund(), {"wallet_id": "wal_7"})] * 2)
    run = offline.replay()
    run.call(refund())
    assert run.call(refund()).assumed


@pytest.mark.parametrize(("last", "committed"), [(110, True), (105, False)])
def test_a_read_that_moved_across_a_retry_shows_its_key_ignored(offline, last, committed):
    write = exchange(refund(), {"id": "wal_7"})
    offline.record(write, exchange("GET /credit", 105), write, exchange("GET /credit", last))
    run = offline.replay()
    assert [run.call(refund()).committed for _ in range(2)] == [True, committed]


@pytest.mark.parametrize(("second", "is_idempotent"), [("in_1", True), ("in_2", False)])
def test_a_put_that_was_seen_to_make_two_things_is_not_idempotent(offline, second, is_idempotent):
    renew = "PUT /plans/1/renew"
    offline.record(*(exchange(renew, {"invoice": number}) for number in ("in_1", second)))
    assert bool(offline.replay().call(renew).idempotent) is is_idempotent


@pytest.mark.parametrize(
    ("answer", "committed"),
    [
        ({"error": {"code": "limit"}}, None),
        ({"error": None}, True),
        ({"error": 1, "ok": True}, True),
    ],
)
def test_an_error_inside_a_200_leaves_doubt(offline, answer, committed):
    offline.record(exchange(PAYOUT, answer))
    assert offline.replay().call(PAYOUT).committed is committed
