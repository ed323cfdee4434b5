"""What the three agents' tools do. Each run of a body leaves a line in ran.txt."""

import os
from dataclasses import dataclass
from decimal import Decimal

from pydantic import BaseModel

MODEL = {"base_url": os.environ["MODEL_URL"], "api_key": "none"}


class Order(BaseModel):
    id: int
    total: Decimal


@dataclass
class Refund:
    order: Order
    lines: tuple


def ran(name, result=None):
    with open("ran.txt", "a") as file:
        print(name, file=file)
    return result


def order(order_id):
    return Order(id=order_id, total=Decimal("4.20"))


def refunded(order_id):
    return ran("refund", Refund(order(order_id), (1, {2: "a"})))
