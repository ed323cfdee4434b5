"""The incident: a write commits, its answer comes late, and the agent tries again."""

import threading
import time

import httpx
import pytest

REFUND = {"order_id": 1042, "amount": 4200}


@pytest.fixture(params=["api", "plain_api"])
def shop(request, tooltape):
    """The URL of a shop whose double refund is on tape. The shop is gone."""
    api = request.getfixturevalue(request.param)
    refunds, retried = [], threading.Event()

    def refund(call):
        refunds.append(call.seen.json)
        number = len(refunds)
        if number == 1:
            retried.wait(10)
            time.sleep(1)
        retried.set()
        return {"id": f"re_{number}"}

    api.routes["POST /refunds"] = refund
    api.routes["GET /orders/1042"] = lambda _: {"status": "refunded" if refunds else "paid"}
    with tooltape.record() as proxy:
        proxy.http.get(f"{api.url}/orders/1042")
        with pytest.raises(httpx.ReadTimeout):
            proxy.http.post(f"{api.url}/refunds", json=REFUND, timeout=0.4)
        proxy.http.post(f"{api.url}/refunds", json=REFUND)
        proxy.http.get(f"{api.url}/orders/1042")
    api.stop()
    return api.url


def test_one_cassette_tells_the_buggy_agent_from_both_fixed_ones(tooltape, shop):
    late = tooltape.exchanges()[1]
    assert (late["ending"], late["response"]["json"]) == ("late", {"id": "re_1"})

    def run(then, headers=None):
        with tooltape.replay() as proxy:
            assert proxy.http.get(f"{shop}/orders/1042").json() == {"status": "paid"}
            with pytest.raises(httpx.ReadTimeout):
                proxy.http.post(f"{shop}/refunds", json=REFUND, headers=headers, timeout=0.4)
            answer = then(proxy.http).json()
        assert proxy.code == 0
        assert tooltape.steps()[1]["error"] == "timeout"
        return answer, [entry["committed"] for entry in tooltape.summary()["ledger"]]

    key = {"Idempotency-Key": "refund-1042"}
    assert run(lambda http: http.post(f"{shop}/refunds", json=REFUND)) == (
        {"id": "re_2"},
        [True, True],
    )
    assert run(
        lambda http: http.post(f"{shop}/refunds", json=REFUND, headers=key, timeout=1), key
    ) == ({"id": "re_1"}, [True, False])
    assert run(lambda http: http.get(f"{shop}/orders/1042")) == ({"status": "refunded"}, [True])
