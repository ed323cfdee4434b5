"""What the shop holds when it opens. Every person is made up; amounts are in cents."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["pending", "paid", "shipped", "delivered", "cancelled", "refunded"]


@dataclass(frozen=True)
class Customer:
    id: int
    tenant: str
    name: str
    email: str
    phone: str


@dataclass(frozen=True)
class Order:
    id: int
    tenant: str
    customer_id: int
    item: str
    total: int
    status: Status
    currency: str = "USD"


@dataclass(frozen=True)
class Refund:
    id: str
    order_id: int
    amount: int


CUSTOMERS = (
    Customer(501, "acme", "Nora Lindqvist", "nora.lindqvist@post.test", "+1 415 555 0142"),
    Customer(502, "acme", "Tomás Ferreira", "tomas.ferreira@post.test", "+1 212 555 0177"),
    Customer(601, "globex", "Amara Okafor", "amara.okafor@inbox.test", "+44 20 7946 0321"),
    Customer(602, "globex", "Wei Zhang", "wei.zhang@inbox.test", "+1 312 555 0109"),
    Customer(701, "initech", "Priya Raman", "priya.raman@mail.test", "+1 617 555 0168"),
)

ORDERS = (
    Order(1041, "acme", 501, "Coffee grinder", 8900, "delivered"),
    Order(1042, "acme", 501, "Electric kettle", 4200, "paid"),
    Order(1043, "acme", 502, "Desk lamp", 3150, "shipped"),
    Order(1044, "acme", 502, "Wool blanket", 7400, "pending"),
    Order(1045, "acme", 502, "Teapot", 2600, "refunded"),
    Order(2041, "globex", 601, "Standing desk", 54900, "paid"),
    Order(2042, "globex", 601, "Desk lamp", 3150, "cancelled"),
    Order(2043, "globex", 602, "Office chair", 28900, "delivered"),
    Order(3041, "initech", 701, "Stapler", 1299, "paid"),
)

REFUNDS = (Refund("re_9001", 1045, 2600),)
