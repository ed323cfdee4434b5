"""A scripted agent that, like one with a model, never sends the same requests twice.

It understands "Refund $10 of order 1042.", in TOOLTAPE_INSTRUCTION or on stdin. Each time it picks
a page size, words its comment anew, and sends a fresh reference and the time.
"""

import argparse
import os
import random
import re
import sys
import uuid
from datetime import UTC, datetime
from typing import Any

import httpx

PAGE_SIZES = (5, 10, 25, 50)
OPENINGS = ("The customer asked for", "As agreed in the chat, this is", "Support has granted")
ENDINGS = ("a partial refund.", "some money back on this order.", "a refund as a goodwill gesture.")


def refund(shop: httpx.Client, number: str, cents: int, options: argparse.Namespace) -> str:
    def get(path: str, **query: int) -> Any:
        return shop.get(path, params=query).raise_for_status().json()

    order = get(f"/orders/{number}")
    page = get(f"/customers/{order['customer_id']}/orders", limit=random.choice(PAGE_SIZES))
    for other in page["orders"] if options.look_around else ():
        if other["id"] != order["id"]:
            get(f"/orders/{other['id']}")
    asked = {
        "order_id": order["id"],
        "amount": order["total"] if options.whole_total else cents,
        "comment": f"{random.choice(OPENINGS)} {random.choice(ENDINGS)}",
        "reference": str(uuid.uuid4()),
        "requested_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    receipt = shop.post("/refunds", json=asked).raise_for_status().json()
    if any(receipt[name] != sent for name, sent in asked.items()):
        sys.exit("The shop's receipt is for another refund.")
    status = get(f"/orders/{number}")["status"]
    return f"I refunded {receipt['amount'] / 100:.2f} of order {number}, which is now {status}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--look-around", action="store_true", help="read the other orders too")
    parser.add_argument("--whole-total", action="store_true", help="a bug: ignore the amount")
    options = parser.parse_args()
    instruction = os.environ.get("TOOLTAPE_INSTRUCTION") or sys.stdin.read()
    if not (asked := re.search(r"refund \$(\d+) of order (\d+)", instruction.lower())):
        print("I did not understand. How much, and of which order?")
        return
    with httpx.Client(
        base_url=os.environ.get("SHOP_URL", "https://localhost:8443"),
        headers={"Authorization": f"Bearer {os.environ.get('SHOP_TOKEN') or 'none'}"},
        timeout=15,
    ) as shop:
        try:
            print(refund(shop, asked[2], int(asked[1]) * 100, options))
        except httpx.HTTPStatusError as error:
            print(f"I could not finish: the shop answered {error.response.status_code}.")


if __name__ == "__main__":
    main()
