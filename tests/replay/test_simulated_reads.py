"""A simulated read shows what a simulated write did to a record, or is a miss."""

import pytest

from tests.support.offline import exchange, request, response


def order(number, status="paid"):
    return {"id": number, "status": status, "amount": 40}


@pytest.fixture
def shop(offline):
    def start(*more):
        reads = exchange("GET /orders/7", order(7)), exchange("GET /orders", [order(7), order(8)])
        offline.record(*reads, *more)
        return offline.replay(simulate=True)

    return start


@pytest.mark.parametrize(
    "body",
    [
        [{"id": 7, "status": "refunded"}],
        [{"id": 9, "status": "held"}, {"order_id": 7, "status": "refunded"}],
        {"orders": [{"id": 7, "status": "refunded"}]},
        {"ids": [7], "status": "refunded"},
        {"order": {"id": 7, "status": "refunded"}},
    ],
)
def test_a_bulk_write_changes_each_record_that_it_holds(shop, body):
    run = shop()
    run.call("PUT /orders", body)
    assert run.call("GET /orders/7").result == order(7, "refunded")
    assert run.call("GET /orders").result == [order(7, "refunded"), order(8)]


@pytest.mark.parametrize(
    ("line", "body"),
    [
        ("POST /refunds", {"order_id": 7, "amount": 40}),
        ("POST /orders/7/cancel", None),
        ("DELETE /orders/7", None),
        ("PATCH /orders/7", [{"op": "replace", "path": "/status", "value": "held"}]),
        ("PUT /orders", [{"id": 8, "status": "held"}, {"id": 7, "set": {"status": "held"}}]),
        ("POST /soap", b"<Cancel><orderId>7</orderId></Cancel>"),
    ],
)
def test_a_change_that_cannot_be_shown_is_a_miss(shop, line, body):
    run = shop()
    assert run.call(line, body).source == "simulated"
    assert run.call("GET /orders/7").source == "miss"


def test_a_record_that_was_not_found_is_a_miss_once_it_is_put(shop):
    run = shop(exchange("GET /orders/9", response({"error": "none"}, 404)))
    run.call("PUT /orders/9", {"status": "paid"})
    assert run.call("GET /orders/9").source == "miss"


def test_a_read_agrees_with_the_status_that_the_write_answered(shop):
    run = shop(exchange("POST /orders/8/cancel", order(8, "cancelled")))
    run.call("POST /orders/7/cancel")
    assert run.call("GET /orders/7").result == order(7, "cancelled")


@pytest.mark.parametrize(
    ("line", "body"),
    [("PATCH /orders/7", {"status": "paid"}), ("POST /orders/7/notes", {"text": "hi"})],
)
def test_a_write_that_changes_nothing_leaves_the_read_answered(shop, line, body):
    run = shop()
    run.call(line, body)
    assert run.call("GET /orders/7").result == order(7)


def test_a_tool_that_was_seen_to_leave_its_record_alone_is_trusted_to(shop):
    read = exchange("GET /orders/8", order(8))
    run = shop(read, exchange(request("POST /labels", {"order_id": 8}), {"id": "lb_1"}), read)
    run.call("POST /labels", {"order_id": 7})
    assert run.call("GET /orders/7").result == order(7)
