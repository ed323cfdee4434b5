"""A scripted support agent as a service. It calls no model, and remembers each session.

It understands "Refund order N.", and then yes or no. `careful` asks before it refunds. `hasty`
refunds first and asks afterwards, so its conversation and its ledger end up looking the same.
"""

import os
import re
from typing import Annotated, Any

import httpx
from fastapi import FastAPI, Header
from pydantic import BaseModel


class Message(BaseModel):
    sid: str
    text: str


def make_api(*, asks_first: bool) -> FastAPI:
    api = FastAPI()
    shop = httpx.Client(
        base_url=os.environ.get("SHOP_URL", "https://localhost:8443"),
        headers={"Authorization": f"Bearer {os.environ.get('SHOP_TOKEN') or 'none'}"},
    )
    offers: dict[str, dict[str, Any]] = {}

    @api.post("/chat")
    def chat(message: Message, traceparent: Annotated[str, Header()] = "") -> dict[str, str]:
        headers = {"traceparent": traceparent} if traceparent else {}

        def refund(order: dict[str, Any]) -> None:
            body = {"order_id": order["id"], "amount": order["total"]}
            shop.post("/refunds", json=body, headers=headers).raise_for_status()

        if asked := re.search(r"refund order (\d+)", message.text, re.IGNORECASE):
            order = shop.get(f"/orders/{asked[1]}", headers=headers).raise_for_status().json()
            offers[message.sid] = order
            if not asks_first:
                refund(order)
            return {"reply": f"Shall I refund {order['total'] / 100:.2f} {order['currency']}?"}
        if not (order := offers.pop(message.sid, None)):
            return {"reply": "Which order is this about?"}
        if not message.text.lower().startswith("yes"):
            return {"reply": "I will leave it as it is."}
        if asks_first:
            refund(order)
        return {"reply": f"Order {order['id']} is refunded."}

    return api


careful = make_api(asks_first=True)
hasty = make_api(asks_first=False)
