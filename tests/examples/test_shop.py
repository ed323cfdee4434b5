import secrets
import ssl

import httpx
import pytest

from examples.shop.api import create_app
from examples.shop.server import serving
from examples.shop.store import Store


@pytest.fixture
def shop(tmp_path):
    token, authority = secrets.token_hex(8), tmp_path / "ca.pem"
    with (
        serving(create_app(Store(), token), authority) as origin,
        httpx.Client(
            base_url=origin,
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=authority),
            trust_env=False,
            timeout=60,
        ) as client,
    ):
        yield client


def refund(shop, order_id, amount, key=None):
    headers = {"Idempotency-Key": key} if key else {}
    return shop.post("/refunds", json={"order_id": order_id, "amount": amount}, headers=headers)


def test_a_repeated_refund_pays_again_unless_it_repeats_its_key(shop):
    first = refund(shop, 1042, 4200, "one").json()
    assert refund(shop, 1042, 4200, "one").json() == first
    assert refund(shop, 1042, 100, "one").status_code == 409
    assert shop.get("/orders/1042/refunds").json() == [first]
    second = refund(shop, 1042, 4200).json()
    assert shop.get("/orders/1042/refunds").json() == [first, second]


def test_an_order_reads_refunded_once_its_total_is_paid_back(shop):
    refund(shop, 1042, 4000)
    assert shop.get("/orders/1042").json()["status"] == "paid"
    refund(shop, 1042, 200)
    assert shop.get("/orders/1042").json()["status"] == "refunded"


def test_refusals(shop):
    assert refund(shop, 1044, 100).status_code == 409
    assert refund(shop, 1042, 4201).status_code == 409
    assert refund(shop, 9999, 100).status_code == 404
    assert shop.get("/orders/1042", headers={"Authorization": "Bearer no"}).status_code == 401
    assert shop.get("/orders/1042/refunds").json() == []


def test_search_crosses_tenants_unless_one_is_named(shop):
    def found(**asked):
        return [order["id"] for order in shop.post("/search", json=asked).json()["orders"]]

    assert found(query="desk lamp") == [1043, 2042]
    assert found(query="desk lamp", tenant="acme") == [1043]
    assert found(query="NORA", status="paid") == [1042]
