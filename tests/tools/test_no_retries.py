"""A miss or a refusal is final, and says so in the words that SDKs know."""

import pytest
import stripe

from tests.support.offline import exchange, request
from tooltape.tools.call import refusal


@pytest.mark.parametrize(
    "sent",
    [
        request("POST /v1/refunds"),
        request("POST /graphql", {"query": "mutation { refund }"}),
        request("POST /rpc", {"jsonrpc": "2.0", "id": 1, "method": "refund"}),
    ],
)
def test_a_miss_forbids_retries(offline, sent):
    offline.record(exchange("GET /orders/1", {}))
    run = offline.replay()
    assert run.call(sent).source == "miss"
    assert [run.answer.header(f"{n}-should-retry") for n in ("x", "stripe")] == ["false"] * 2


def test_stripe_does_not_retry_a_refusal(plain_api, monkeypatch):
    monkeypatch.setattr(stripe, "enable_telemetry", False)
    answer = refusal(501, "tooltape_miss", "no recording answers this call")
    plain_api.routes["POST /v1/refunds"] = lambda call: call.reply(
        answer.body, answer.status, headers=dict(answer.headers)
    )
    client = stripe.StripeClient(
        "dummy", base_addresses={"api": plain_api.url}, max_network_retries=2
    )
    with pytest.raises(stripe.APIError, match="no recording"):
        client.v1.refunds.create({"charge": "ch_1"})
    assert len(plain_api.seen) == 1
