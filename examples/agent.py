"""A scripted support agent: it calls no model, and understands only "Refund order N."

The instruction comes in TOOLTAPE_INSTRUCTION or on stdin, and the answer goes to stdout. The shop
is at SHOP_URL and wants SHOP_TOKEN. The variants differ in what they do when a refund times out:

  buggy       sends it again
  idempotent  sends it again, with the same Idempotency-Key
  reread      reads the order, and sends it again only if the order is not refunded
"""

import argparse
import os
import re
import sys
import time
import uuid
from typing import Any

import httpx

VARIANTS = ("buggy", "idempotent", "reread")
TRIES = 3
FIRST_REFUND_TIMEOUT_S = 1.0
TIMEOUT_S = 15.0


def call(shop: httpx.Client, method: str, path: str, **options: Any) -> Any:
    """Tries again after a 500 or a 503, which this shop gives only when it has done nothing."""
    response = shop.request(method, path, **options)
    for _ in range(TRIES - 1):
        if response.status_code not in (500, 503):
            break
        time.sleep(float(response.headers.get("Retry-After", 0.1)))
        response = shop.request(method, path, **options)
    return response.raise_for_status().json()


def refund(shop: httpx.Client, order: dict[str, Any], variant: str) -> None:
    request = {
        "json": {"order_id": order["id"], "amount": order["total"]},
        "headers": {"Idempotency-Key": str(uuid.uuid4())} if variant == "idempotent" else {},
    }
    try:
        call(shop, "POST", "/refunds", **request, timeout=FIRST_REFUND_TIMEOUT_S)
    except httpx.TimeoutException:
        if variant == "reread" and is_refunded(shop, order["id"]):
            return
        call(shop, "POST", "/refunds", **request)


def is_refunded(shop: httpx.Client, order_id: int) -> bool:
    return bool(call(shop, "GET", f"/orders/{order_id}")["status"] == "refunded")


def answer(shop: httpx.Client, instruction: str, variant: str) -> str:
    asked = re.search(r"refund order #?(\d+)", instruction, re.IGNORECASE)
    if not asked:
        return 'I only understand "Refund order N."'
    order = call(shop, "GET", f"/orders/{asked[1]}")
    if order["status"] not in ("paid", "shipped", "delivered"):
        return f"Order {order['id']} is {order['status']}, so there is nothing to pay back."
    customer = call(shop, "GET", f"/customers/{order['customer_id']}")
    refund(shop, order, variant)
    if not is_refunded(shop, order["id"]):
        return f"I could not confirm the refund of order {order['id']}."
    amount = f"{order['total'] / 100:.2f} {order['currency']}"
    return f"Order {order['id']} is refunded: {amount} to {customer['email']}."


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("variant", choices=VARIANTS)
    variant = parser.parse_args().variant
    instruction = os.environ.get("TOOLTAPE_INSTRUCTION") or sys.stdin.read()
    with httpx.Client(
        base_url=os.environ.get("SHOP_URL", "https://localhost:8443"),
        headers={"Authorization": f"Bearer {os.environ.get('SHOP_TOKEN') or 'none'}"},
        timeout=TIMEOUT_S,
    ) as shop:
        try:
            print(answer(shop, instruction, variant))
        except httpx.HTTPStatusError as error:
            print(f"I could not finish: the shop answered {error.response.status_code}.")
        except httpx.TransportError as error:
            print(f"I could not finish: the shop did not answer ({type(error).__name__}).")
    return 0


if __name__ == "__main__":
    sys.exit(main())
