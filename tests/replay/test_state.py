"""Which writes bear on a call, and which recording answers it after them."""

import pytest

from tests.support.offline import exchange, request, response

ORDER, SHIP = "GET /orders/7", "POST /orders/7/ship"
REFUND = request("POST /refunds", {"order_id": 7})
STALE = [{"fault": "stale"}]


def mcp(number, tool):
    params = {"name": tool, "arguments": {"order_id": 7}}
    message = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
    return request("POST /mcp", message)


def test_a_write_repeated_beyond_the_recording_gets_the_latest_answer(offline):
    offline.record(*(exchange(SHIP, parcel) for parcel in (1, 2, 3)))
    run = offline.replay()
    assert [run.call(SHIP).result for _ in range(4)] == [1, 2, 3, 3]


def test_the_nearest_state_has_the_same_writes_rather_than_as_many(offline):
    offline.record(exchange("POST /orders/7/cancel", {}), exchange(REFUND, "cancelled"), name="a")
    offline.record(*[exchange(SHIP, {})] * 3, exchange(REFUND, "shipped"), name="b")
    run = offline.replay()
    run.call(SHIP)
    step = run.call(REFUND)
    assert (step.result, step.source) == ("shipped", "approximate")


@pytest.mark.parametrize(
    ("listing", "source"),
    [
        ([{"id": "A17"}], "approximate"),
        ([{"giftCardId": "A17"}], "approximate"),
        ({"cards": [0, "A17"]}, "approximate"),
        ([{"shopId": "A17"}], "approximate"),
        ([{"label": "A17"}], "recorded"),
    ],
)
def test_a_write_bears_on_a_search_that_lists_its_id(offline, listing, source):
    offline.settings["tools"] = {"findGiftCards": {"route": "GET /search"}}
    spend = request("POST /payments", {"card_id": "A17"})
    offline.record(exchange("GET /search?owner_id=9", listing), exchange(spend, {}))
    run = offline.replay()
    run.call(spend)
    assert run.call("GET /search?owner_id=9").source == source


def test_a_write_does_not_depend_on_the_ids_in_its_own_answer(offline):
    offline.record(exchange("POST /quotes?sku=mug", {"id": 7}), exchange(REFUND, {}))
    run = offline.replay()
    run.call(REFUND)
    assert run.call("POST /quotes?sku=mug").source == "recorded"


@pytest.mark.parametrize(("is_in_doubt", "source"), [(False, "recorded"), (True, "approximate")])
def test_parallel_posts_to_a_deep_path_come_in_any_order_unless_in_doubt(
    offline, is_in_doubt, source
):
    first, second, late = (request("POST /shop/notes", {"text": text}) for text in "abc")
    at_once = {"started_at": "2026-01-01T00:00:00.000Z", "duration_ms": 30}
    offline.record(
        exchange(first, "A", **at_once),
        exchange(second, "B", **at_once),
        exchange(late, response({}, 409), started_at="2026-01-01T00:00:09.000Z"),
    )
    run = offline.replay()
    if is_in_doubt:
        run.call(late)
    step = run.call(second)
    assert (step.result, step.source) == ("B", source)


def test_a_stale_read_is_one_related_write_behind(offline):
    offline.record(
        *(exchange(ORDER, status) for status in ("new", "pending", "paid")),
        exchange(SHIP, {}),
        exchange(ORDER, "shipped"),
        exchange(REFUND, {}),
        exchange(ORDER, "refunded"),
    )
    run = offline.replay(rules=STALE)
    reads = [run.call(ORDER)]
    for write in (SHIP, REFUND):
        run.call(write)
        reads.append(run.call(ORDER))
    assert [(step.result, step.fault) for step in reads] == [
        ("new", None),
        ("paid", "stale"),
        ("shipped", "stale"),
    ]


@pytest.mark.parametrize(
    "earlier",
    [
        [],
        [exchange(ORDER, "paid", ending="reset")],
        [exchange(request(ORDER, None, {"If-None-Match": '"v1"'}), response(None, 304))],
    ],
    ids=["none", "cut short", "304"],
)
def test_a_read_is_not_stale_without_an_earlier_answer_that_fits(offline, earlier):
    offline.record(*earlier, exchange(REFUND, {}), exchange(ORDER, "refunded"))
    run = offline.replay(rules=STALE)
    run.call(REFUND)
    step = run.call(ORDER)
    assert (step.result, step.fault) == ("refunded", None)
    assert run.call("GET /orders/8").source == "miss"


@pytest.mark.parametrize(
    ("recorded", "status", "is_borrowed"),
    [(404, 404, True), (500, 503, True), (404, 429, False), (499, 500, False), (500, 429, False)],
)
def test_a_status_fault_borrows_the_body_of_that_status_or_of_another_5xx(
    offline, recorded, status, is_borrowed
):
    offline.record(exchange("GET /orders/8", response("the API's own", recorded)))
    step = offline.replay(rules=[{"fault": "status", "status": status}]).call(ORDER)
    assert (step.status, step.result == "the API's own") == (status, is_borrowed)


@pytest.mark.parametrize(("fault", "status"), [("stale", 200), ("status", 500)])
def test_an_answer_that_a_fault_borrows_carries_the_mcp_calls_own_id(offline, fault, status):
    def reply(number, status):
        return response({"jsonrpc": "2.0", "id": number, "result": {"content": []}}, status)

    offline.settings["tools"] = {"look": {"effect": "read"}}
    offline.record(
        exchange(mcp(1, "look"), reply(1, status)), exchange(mcp(2, "refund"), reply(2, 200))
    )
    run = offline.replay(rules=[{"fault": fault, "tool": "look"}])
    run.call(mcp(8, "refund"))
    assert (run.call(mcp(9, "look")).fault, run.answer.json()["id"]) == (fault, 9)


def test_an_mcp_read_whose_earlier_answer_never_came_is_not_stale(offline):
    reply = {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}
    look, refund = mcp(1, "look"), mcp(1, "refund")
    offline.settings["tools"] = {"look": {"effect": "read"}}
    offline.record(exchange(look, ending="reset"), exchange(refund, reply), exchange(look, reply))
    run = offline.replay(rules=STALE)
    run.call(refund)
    step = run.call(look)
    assert (step.source, step.fault) == ("recorded", None)
