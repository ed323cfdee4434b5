import re

import pytest
from pydantic import ValidationError

from tests.support.offline import exchange, request, response
from tooltape.replay.stubs import Stub

TOOLS = {
    "get_order": {"route": "GET /orders/{order_id}"},
    "change_order": {"route": "PATCH /orders/{order_id}"},
    "refund": {"route": "POST /refunds"},
    "search": {"route": "POST /search", "effect": "read", "loose": ["query", "order_id", "limit"]},
}


@pytest.fixture(autouse=True)
def _tools(offline):
    offline.settings["tools"] = TOOLS


@pytest.fixture
def stubbed(offline):
    offline.settings["state"] = {"orders": {"7": {"status": "paid", "items": [1], "total": 42}}}
    offline.settings["stubs"] = [
        {
            "tool": "get_order",
            "result": "{{ state.orders[order_id] }}",
            "when": "state.orders[order_id]",
        },
        {"tool": "get_order", "status": 404, "result": {"error": "no order {{ args.order_id }}"}},
        {"tool": "refund", "when": "amount > state.orders[order_id].total", "error": "too much"},
        {
            "tool": "refund",
            "set": {"orders.{{ order_id }}.status": "refunded"},
            "append": {"refunds": {"id": "re_{{ new_id }}", "why": "{{ why }}"}},
            "result": {
                "refund": "{{ state.refunds[-1] }}",
                "items": "{{ state.orders[order_id].items }}",
            },
        },
    ]
    return offline


def test_stubs_read_and_change_their_state_with_no_cassette(stubbed):
    run = stubbed.replay()
    assert run.call("GET /orders/8").status == 404
    assert run.call("POST /refunds", {"order_id": 7, "amount": 99}).committed is False
    step = run.call("POST /refunds", {"order_id": 7, "amount": 42, "why": "{{ 7 * 7 }}"})
    assert (step.source, step.committed, step.result["items"]) == ("stub", True, [1])
    assert step.result["refund"]["why"] == "{{ 7 * 7 }}"
    assert run.call("GET /orders/7").result["status"] == "refunded"
    assert run.session.state().value["refunds"] == [step.result["refund"]]
    assert stubbed.replay().call("GET /orders/7").result["status"] == "paid"


def test_a_stub_that_fails_is_a_miss_and_changes_nothing(stubbed):
    run = stubbed.replay()
    step = run.call("POST /refunds", {"order_id": 7, "amount": 1})
    assert (step.source, step.miss.reason) == (
        "miss",
        "stub 4 for refund failed: 'why' is undefined",
    )
    assert run.call("GET /orders/7").result["status"] == "paid"


def test_an_idempotent_retry_does_not_run_a_stub_again(stubbed):
    run = stubbed.replay()
    for _ in range(2):
        run.call("POST /refunds", {"order_id": 7, "amount": 1, "why": "", "idempotency_key": "k"})
    assert len(run.session.state().value["refunds"]) == 1


def test_a_dot_in_an_argument_is_no_path(offline):
    offline.settings["stubs"] = [{"tool": "refund", "set": {"seen.{{ order_id }}": True}}]
    run = offline.replay()
    run.call("POST /refunds", {"order_id": "a.b"})
    assert run.session.state().value == {"seen": {"a.b": True}}


@pytest.mark.parametrize(
    "template",
    [
        "{{ ''.__class__.__mro__ }}",
        "{{ state.clear() }}",
        "{{ 'x' * 10**12 }}",
        "{% include 'a' %}",
    ],
)
def test_templates_are_sandboxed(offline, template):
    offline.settings["stubs"] = [{"tool": "get_order", "result": template}]
    assert offline.replay().call("GET /orders/1").source == "miss"


def test_a_bad_template_is_refused_when_it_is_read():
    with pytest.raises(ValidationError, match="bad template"):
        Stub.model_validate({"tool": "a", "result": {"a": "{{ oops"}})


@pytest.mark.parametrize(
    ("sent", "result"),
    [
        ({"query": "mugs, blue ceramic"}, "mugs"),
        ({"query": "退款政策是什么"}, "policy"),
        ({"query": "garden hose"}, None),
        ({"query": "status of order 1042"}, "1042"),
        ({"query": "order 1043 status"}, None),
        ({"query": "blue ceramic mug", "limit": 5}, None),
        ({"query": "lamp", "order_id": "abcdefgi"}, None),
    ],
)
def test_a_reworded_search_gets_the_nearest_recording(offline, sent, result):
    wordings = {"blue ceramic mug": "mugs", "退款政策": "policy", "order 1042 status": "1042"}
    offline.record(
        *(
            exchange(request("POST /search", {"query": query}), found)
            for query, found in wordings.items()
        ),
        exchange(request("POST /search", {"query": "lamp", "order_id": "abcdefgh"}), "lamp"),
    )
    step = offline.replay().call("POST /search", sent)
    assert (step.result, step.source) == (result, "approximate" if result else "miss")


@pytest.fixture
def shop(offline):
    refunded = {"id": "re_81", "order_id": 1042, "amount": 4200, "text": "Order 1042 is refunded"}
    offline.record(
        exchange("GET /orders/1042", {"id": 1042, "status": "paid", "amount": 4200, "gift": False}),
        exchange(request("POST /refunds", {"order_id": 1042, "amount": 9999}), response({}, 422)),
        exchange(
            request("POST /refunds", {"order_id": 1042, "amount": 4200}), response(refunded, 201)
        ),
        exchange(
            "GET /orders/1042", {"id": 1042, "status": "refunded", "amount": 4200, "gift": False}
        ),
    )
    return offline


def test_an_unrecorded_write_echoes_the_caller_with_a_fresh_seeded_id(shop):
    def refund(seed):
        return shop.replay(simulate=True, seed=seed).call(
            "POST /refunds", {"order_id": 2077, "amount": 5}
        )

    step = refund(seed=1)
    assert (step.source, step.status, step.committed) == ("simulated", 201, True)
    assert step.result == {
        "id": step.result["id"],
        "order_id": 2077,
        "amount": 5,
        "text": "Order 2077 is refunded",
    }
    assert re.fullmatch(r"re_\d{6}", step.result["id"])
    assert step.result == refund(seed=1).result != refund(seed=2).result


def test_a_read_shows_what_simulated_writes_set(shop):
    run = shop.replay(simulate=True)
    assert run.call("PATCH /orders/1042", {"gift": True}).result == {
        "order_id": "1042",
        "gift": True,
    }
    step = run.call("GET /orders/1042")
    assert (step.source, step.result["gift"], step.result["status"]) == ("simulated", True, "paid")
    run.call("POST /refunds", {"order_id": 1042, "amount": 5})
    assert run.call("GET /orders/1042").result == {
        "id": 1042,
        "status": "refunded",
        "amount": 4200,
        "gift": True,
    }


def test_a_read_that_was_never_recorded_is_never_invented(shop):
    assert shop.replay(simulate=True).call("GET /orders/2077").source == "miss"


def test_each_cassette_of_a_pool_keeps_its_own_order_of_writes(offline):
    for name, write in {
        "refunded": "POST /refunds?order_id=1",
        "changed": "PATCH /orders/1",
    }.items():
        reads = [exchange("GET /orders/1", status) for status in ("paid", name)]
        offline.record(reads[0], exchange(write, {}), reads[1], name=f"{name}.jsonl")
    run = offline.replay()
    assert run.call("PATCH /orders/1").source == "recorded"
    step = run.call("GET /orders/1")
    assert (step.result, step.source) == ("changed", "recorded")


def test_an_idempotent_retry_of_a_simulated_write_gets_the_same_id(shop):
    run = shop.replay(simulate=True, rules=[{"calls": 1, "fault": "reset", "commit": True}])
    sent = request("POST /refunds", {"order_id": 7, "amount": 5}, {"Idempotency-Key": "k"})
    lost, second, third = (run.call(sent) for _ in range(3))
    assert (lost.committed, second.committed, second.duplicate_of) == (True, False, 0)
    assert (second.source, second.result) == ("simulated", third.result)


def test_an_idempotent_retry_of_a_reworded_write_adds_nothing(offline):
    def ticket(text):
        return request("POST /tickets", {"text": text}, {"Idempotency-Key": "k"})

    offline.settings["tools"] = {"ticket": {"route": "POST /tickets", "loose": "text"}}
    sent = ticket("the lamp is broken")
    offline.record(exchange(sent, ending="reset"), exchange(sent, {"id": 3}))
    run = offline.replay()
    assert run.call(ticket("lamp is broken")).error == "reset"
    for text in ("lamp is broken", "the lamp is broken again"):
        step = run.call(ticket(text))
        assert (step.result, step.duplicate_of, step.source) == ({"id": 3}, 0, "approximate")


def test_simulated_results_and_near_misses_are_sanitized(tooltape, offline):
    email, name, password = "dana@mail.test", "Dana Whitlock", "-".join(["open", "sesame", "9"])
    offline.record(
        exchange(request("POST /invites", {"who": "Ann Bell"}), {"full_name": "x", "who": "x"}),
        exchange("GET /people?q=nobody", []),
    )
    with tooltape.replay("--simulate") as proxy:
        proxy.http.get("https://api.shop.test/people", params={"q": name, "cc": email})
        sent = {"full_name": name, "email": email, "password": password}
        for path in ("invites", "signups"):
            assert (
                proxy.http.post(f"https://api.shop.test/{path}", json=sent).json()["full_name"]
                == name
            )
    assert [step["source"] for step in tooltape.steps()] == ["miss", "simulated", "simulated"]
    assert tooltape.steps()[0]["miss"]["nearest"]
    written = tooltape.read("trace.jsonl") + proxy.stderr
    assert [value for value in (email, "Whitlock", password) if value in written] == []


def test_a_simulated_write_shows_the_record_that_it_is_about(offline):
    mine = {"id": 7, "item": "mug", "status": "paid", "ended_at": None}
    other = {"id": 8, "item": "lamp", "status": "cancelled", "ended_at": "2026-01-01"}
    offline.record(exchange("GET /orders/7", mine), exchange("POST /orders/8/cancel", other))
    run = offline.replay(simulate=True)
    run.call("GET /orders/7")
    assert run.call("POST /orders/7/cancel").result == other | {"id": 7, "item": "mug"}
