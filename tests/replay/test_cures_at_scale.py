from tests.support.offline import exchange
from tooltape.replay import cures


def test_a_miss_among_many_recordings_does_not_go_through_them(offline, monkeypatch):
    monkeypatch.setattr(cures, "_MOST_SEARCHED", 100)
    offline.settings = {"tools": {"get_order": {"route": "GET /orders/{order_id}"}}}
    offline.record(*(exchange(f"GET /orders/{n}", {"id": n}) for n in range(200)))
    run, read = offline.replay(), []
    index = run.session.run.index
    call_of = index.call_of
    monkeypatch.setattr(index, "call_of", lambda key: read.append(key) or call_of(key))
    assert run.call("GET /orders/777").miss.cure.flag == "--record-misses"
    assert len(set(read)) < 50
    assert index.holds.cache_info().misses == 0
