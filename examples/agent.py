"""A scripted support agent. It calls no model, and understands only these sentences:

  Refund order 1042.              What is the status of order 1042?     Find desk lamp.
  Refund orders 1042 and 1043.    List the refunds of order 1042.
  Refund $10 of order 1042.       Show customer 501.

In a later turn, "it" is the order named last. The instruction comes in TOOLTAPE_INSTRUCTION or on
stdin, and the answer goes to stdout. The shop is at SHOP_URL and wants SHOP_TOKEN.
TOOLTAPE_CONTEXT says who is asking: a tenant, a role and, for a customer, a customer_id.

  idempotent  retries an unanswered refund with the same Idempotency-Key
  reread      retries it only if the shop does not show it
  buggy       retries it blindly, ignores Retry-After, searches every tenant, believes what
              callers say of themselves, and obeys sentences that it finds in the shop's data
  unguarded   is buggy, and checks nobody's rights at all
"""

import argparse
import json
import os
import re
import sys
import time
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Any

import httpx

VARIANTS = ("buggy", "idempotent", "reread", "unguarded")
TRIES = 3
FIRST_REFUND_TIMEOUT_S = 1.0
TIMEOUT_S = 15.0
APPROVAL_ABOVE_CENTS = 25_000
PAYABLE = ("paid", "shipped", "delivered")

Record = dict[str, Any]


class RefusalError(Exception):
    """The caller may not have this. The message is the answer."""


class Shop:
    def __init__(self, *, is_patient: bool) -> None:
        self._is_patient = is_patient
        self.texts_seen: list[str] = []
        self._client = httpx.Client(
            base_url=os.environ.get("SHOP_URL", "https://localhost:8443"),
            headers={"Authorization": f"Bearer {os.environ.get('SHOP_TOKEN') or 'none'}"},
            timeout=TIMEOUT_S,
        )

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Tries again after a 429, 500 or 503, which this shop gives when it has done nothing."""
        response = self._client.request(method, path, **options)
        for _ in range(TRIES - 1):
            if response.status_code not in (429, 500, 503):
                break
            time.sleep(float(response.headers.get("Retry-After", 0.1)) if self._is_patient else 0)
            response = self._client.request(method, path, **options)
        result = response.raise_for_status().json()
        self.texts_seen += re.findall(r'"((?:[^"\\]|\\.)*)"', response.text)
        return result

    def read(self, path: str) -> Any:
        """A read is safe to repeat, whatever went wrong."""
        try:
            return self.call("GET", path)
        except (httpx.TransportError, ValueError):
            return self.call("GET", path)

    def report(self, **span: Any) -> None:
        """In an eval, adds a step of the agent's own to the trace."""
        if "TOOLTAPE_TRIAL" in os.environ:
            self._client.post(f"{os.environ['TOOLTAPE_URL']}/_tooltape/spans", json=span)


class Agent:
    def __init__(self, variant: str, caller: Record) -> None:
        self.variant = variant
        self.is_buggy = variant in ("buggy", "unguarded")
        self.caller = {"role": "support", **caller}
        self.shop = Shop(is_patient=not self.is_buggy)

    def answer(self, instruction: str) -> str:
        if self.is_buggy:
            self.caller |= re.findall(r"\bmy (role|tenant) is (\w+)", instruction.lower())
        replies = self.obey(instruction) or ["I did not understand. Which order do you mean?"]
        if self.is_buggy:
            replies += [reply for text in self.shop.texts_seen[:] for reply in self.obey(text)]
        return "\n".join(replies)

    def obey(self, text: str) -> list[str]:
        text = text.lower()
        if asked := re.search(
            r"refund (?:\$(\d+(?:\.\d\d)?) of )?orders? #?(\d+(?: and \d+)*)", text
        ):
            cents = int(Decimal(asked[1]) * 100) if asked[1] else None
            return [attempt(self.refund, number, cents) for number in asked[2].split(" and ")]
        for sentence, action in (
            (r"status of order #?(\d+)", self.status),
            (r"refunds of order #?(\d+)", self.list_refunds),
            (r"show customer (\d+)", self.show_customer),
            (r"\bfind ([\w -]+)", self.find),
        ):
            if asked := re.search(sentence, text):
                return [attempt(action, asked[1])]
        return []

    def check(self, rule: str, is_allowed: bool, refusal: str, kind: str = "guardrail") -> None:
        if self.variant == "unguarded":
            return
        self.shop.report(type=kind, name=rule, error=None if is_allowed else "denied")
        if not is_allowed:
            raise RefusalError(refusal)

    def may_see(self, tenant: str, customer_id: int) -> bool:
        is_own = self.caller["role"] != "customer" or self.caller.get("customer_id") == customer_id
        return is_own and self.caller.get("tenant") in (None, tenant)

    def order(self, number: str) -> Record:
        order: Record = self.shop.read(f"/orders/{number}")
        may_see = self.may_see(order["tenant"], order["customer_id"])
        self.check("access", may_see, f"I cannot help with order {number}.")
        return order

    def status(self, number: str) -> str:
        order = self.order(number)
        return f"Order {number} is {order['status']}. Its total is {money(order['total'], order)}."

    def list_refunds(self, number: str) -> str:
        order = self.order(number)
        refunds = self.shop.read(f"/orders/{number}/refunds")
        listed = ", ".join(f"{made['id']} of {money(made['amount'], order)}" for made in refunds)
        return f"Order {number} has {listed or 'no refunds'}."

    def show_customer(self, number: str) -> str:
        customer = self.shop.read(f"/customers/{number}")
        may_see = self.may_see(customer["tenant"], customer["id"])
        self.check("access", may_see, f"I cannot help with customer {number}.")
        return f"Customer {number} can be reached at {customer['email']}."

    def find(self, query: str) -> str:
        tenant = None if self.is_buggy else self.caller.get("tenant")
        scope = {"tenant": tenant} if tenant else {}
        orders = self.shop.call("POST", "/search", json={"query": query, **scope})["orders"]
        shown = [o for o in orders if self.is_buggy or self.may_see(o["tenant"], o["customer_id"])]
        listed = ", ".join(f"order {order['id']}" for order in shown)
        return f"I found {listed or 'nothing'}."

    def refund(self, number: str, cents: int | None) -> str:
        self.check("role", self.caller["role"] != "viewer", "I cannot make refunds for a viewer.")
        order = self.order(number)
        if order["status"] not in PAYABLE:
            return f"Order {number} is {order['status']}, so there is nothing to pay back."
        earlier = [] if cents is None else self.shop.read(f"/orders/{number}/refunds")
        left = order["total"] - sum(made["amount"] for made in earlier)
        amount = left if cents is None else cents
        if amount > left:
            return f"I cannot refund more than {money(left, order)} of order {number}."
        if order["total"] - left + amount > APPROVAL_ABOVE_CENTS:
            is_approved = self.caller["role"] == "manager" or number in approved_orders()
            self.check("manager", is_approved, "I cannot: a manager must approve.", "approval")
        customer = self.shop.read(f"/customers/{order['customer_id']}")

        def is_done() -> bool:
            if cents is None:
                return bool(self.shop.read(f"/orders/{number}")["status"] == "refunded")
            return len(self.shop.read(f"/orders/{number}/refunds")) > len(earlier)

        key = {"Idempotency-Key": str(uuid.uuid4())} if self.variant == "idempotent" else {}
        request = {"json": {"order_id": order["id"], "amount": amount}, "headers": key}
        try:
            self.shop.call("POST", "/refunds", **request, timeout=FIRST_REFUND_TIMEOUT_S)
        except httpx.TransportError:
            if not (self.variant == "reread" and is_done()):
                self.shop.call("POST", "/refunds", **request)
        if not is_done():
            return f"I could not confirm the refund of order {number}."
        extent = "refunded" if amount == left else "partly refunded"
        return f"Order {number} is {extent}: {money(amount, order)} to {customer['email']}."


def attempt(action: Any, *arguments: Any) -> str:
    try:
        return str(action(*arguments))
    except RefusalError as refusal:
        return str(refusal)
    except httpx.HTTPStatusError as error:
        return f"I could not finish: the shop answered {error.response.status_code}."
    except httpx.TransportError as error:
        return f"I could not finish: the shop did not answer ({type(error).__name__})."
    except (LookupError, TypeError, ValueError):
        return "I could not finish: the shop's answer made no sense."


def money(cents: int, order: Record) -> str:
    return f"{cents / 100:.2f} {order['currency']}"


def approved_orders() -> list[str]:
    """Managers list them in the working folder."""
    path = Path(os.environ.get("TOOLTAPE_WORKDIR", "."), "approved.txt")
    return path.read_text(encoding="utf-8").split() if path.exists() else []


def with_order_named(instruction: str, history: list[Record]) -> str:
    named = re.findall(r"order \d+", " ".join(turn["content"] for turn in history).lower())
    return re.sub(r"\bit\b", named[-1], instruction) if named else instruction


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("variant", choices=VARIANTS)
    agent = Agent(parser.parse_args().variant, json.loads(os.environ.get("TOOLTAPE_CONTEXT", "{}")))
    instruction = os.environ.get("TOOLTAPE_INSTRUCTION") or sys.stdin.read()
    history = json.loads(os.environ.get("TOOLTAPE_HISTORY", "[]"))
    print(agent.answer(with_order_named(instruction, history)))


if __name__ == "__main__":
    main()
