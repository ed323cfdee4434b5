"""The API is on another port today, or under a declared alias."""

import pytest

from tests.support.offline import exchange, response

A, B, TODAY, OTHER = (f"http://127.0.0.1:{port}" for port in (8000, 8001, 9411, 9412))
STAGING = "https://staging.shop.test"


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (TODAY, "recorded"),
        ("http://localhost:9411", "recorded"),
        ("http://shop.test:8000", "miss"),
        ("http://localhost.shop.test:8000", "miss"),
    ],
)
def test_another_loopback_port_matches_and_another_host_does_not(offline, origin, source):
    offline.settings = {"tools": {"get_order": {"route": f"GET {A}/orders/{{order_id}}"}}}
    offline.record(exchange(f"GET {A}/orders/7", {"id": 7}))
    step = offline.replay().call(f"GET {origin}/orders/7")
    assert (step.source, step.tool == "get_order") == (source, source == "recorded")


@pytest.fixture
def two_services(offline):
    offline.record(
        exchange(f"GET {A}/items/1", {"from": "a"}),
        exchange(f"GET {A}/stock", {"from": "a"}),
        exchange(f"GET {B}/items/1", {"from": "b"}),
        exchange(f"GET {B}/items/2", {"from": "b"}),
    )
    return offline.replay()


def test_a_path_that_two_services_share_is_a_miss_that_names_both(two_services):
    for item in (1, 2):
        step = two_services.call(f"GET {TODAY}/items/{item}")
        assert f"may stand for {A} or {B}" in step.miss.reason
    assert two_services.call(f"GET {B}/items/1").result == {"from": "b"}


def test_a_port_keeps_the_service_that_it_has_shown_itself_to_be(two_services):
    assert two_services.call(f"GET {TODAY}/stock").source == "recorded"
    assert two_services.call(f"GET {TODAY}/items/1").result == {"from": "a"}
    assert two_services.call(f"GET {TODAY}/items/2").source == "miss"
    assert two_services.call(f"GET {OTHER}/stock").source == "miss"
    assert two_services.call(f"GET {OTHER}/items/1").result == {"from": "b"}


def test_links_lead_to_todays_origin_and_may_be_sent_back(offline):
    links = {"next": f"{A}/p/2", "other": f"{A}1/p"}
    offline.record(
        exchange(f"GET {A}/p", response(links, 302, {"Location": f"{A}/p/2"})),
        exchange(f"GET {A}/p/2?from=http%3A%2F%2F127.0.0.1%3A8000%2Fp", {}),
    )
    run = offline.replay()
    run.call(f"GET {TODAY}/p")
    assert run.answer.header("location") == f"{TODAY}/p/2"
    assert run.answer.json() == links | {"next": f"{TODAY}/p/2"}
    back = run.call(f"GET {TODAY}/p/2?from=http%3A%2F%2F127.0.0.1%3A9411%2Fp")
    assert back.source == "recorded"


@pytest.mark.parametrize("reach", ["live", "sandbox"])
def test_an_alias_matches_and_lets_nothing_out(offline, reach):
    recorded = "https://api.shop.test"
    offline.record(exchange("GET /orders/7", {"id": 7}))
    tools = {"get_order": {"route": f"GET {recorded}/orders/{{order_id}}"}}
    offline.settings = {"aliases": {STAGING: recorded}, reach: [recorded], "tools": tools}
    run = offline.replay(record_misses=True)
    for line, source in [
        ("GET /orders/7", "recorded"),
        ("GET /orders/8", "miss"),
        ("PUT /x", "miss"),
    ]:
        assert (run.call(line.replace(" ", f" {STAGING}")).source, run.permit) == (source, None)
    run.session.close()


def test_a_fetched_miss_is_stored_under_the_recorded_origin(offline):
    offline.settings = {"tools": {"get_order": {"route": "GET /orders/{order_id}"}}}
    offline.record(exchange(f"GET {A}/orders/7", {"id": 7}))
    run = offline.replay(record_misses=True)
    run.call(f"GET {TODAY}/orders/8", live=response({"id": 8}))
    assert run.permit.request.origin == TODAY
    run.session.close()
    run = offline.replay()
    assert [run.call(f"GET {OTHER}/orders/{n}").result for n in (7, 8)] == [{"id": 7}, {"id": 8}]


def test_a_port_that_a_route_names_is_a_service_of_its_own(offline):
    offline.settings = {"tools": {"mail": {"route": f"POST {TODAY}/send"}}}
    offline.record(exchange(f"GET {A}/health", {"ok": True}))
    run = offline.replay()
    assert run.call(f"POST {TODAY}/send").tool == "mail"
    assert run.call(f"GET {TODAY}/health").source == "miss"


def test_a_port_is_another_service_once_the_recorded_one_is_called(offline):
    offline.record(exchange(f"GET {A}/health", {"ok": True}))
    run = offline.replay()
    sources = [run.call(f"GET {origin}/health").source for origin in (TODAY, A, TODAY)]
    assert sources[1:] == ["recorded", "miss"]
