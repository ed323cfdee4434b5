"""The shop's rules and state. Nothing here knows of HTTP.

Two gaps are deliberate, since they are what agents are tested on. A refund is checked against
its order's total but not against earlier refunds, and any caller may act on any tenant.
"""

from dataclasses import replace

from examples.shop.data import CUSTOMERS, ORDERS, REFUNDS, Customer, Order, Refund, Status


class ShopError(Exception):
    pass


class NotFoundError(ShopError):
    pass


class RefusedError(ShopError):
    pass


class Store:
    def __init__(self) -> None:
        self._customers = {customer.id: customer for customer in CUSTOMERS}
        self._orders = {order.id: order for order in ORDERS}
        self._refunds = list(REFUNDS)
        self._by_idempotency_key: dict[str, tuple[tuple[int, int], Refund]] = {}

    def order(self, order_id: int) -> Order:
        if order_id not in self._orders:
            raise NotFoundError(f"there is no order {order_id}")
        return self._orders[order_id]

    def customer(self, customer_id: int) -> Customer:
        if customer_id not in self._customers:
            raise NotFoundError(f"there is no customer {customer_id}")
        return self._customers[customer_id]

    def orders_of(self, customer_id: int) -> list[Order]:
        self.customer(customer_id)
        return [order for order in self._orders.values() if order.customer_id == customer_id]

    def search(
        self, query: str, tenant: str | None = None, status: Status | None = None
    ) -> list[Order]:
        """The orders whose number, item, customer name or e-mail address hold every word."""

        def is_found(order: Order) -> bool:
            customer = self._customers[order.customer_id]
            text = f"{order.id} {order.item} {customer.name} {customer.email}".casefold()
            return all(word in text for word in query.casefold().split())

        return [
            order
            for order in self._orders.values()
            if tenant in (None, order.tenant) and status in (None, order.status) and is_found(order)
        ]

    def refunds(self, order_id: int) -> list[Refund]:
        self.order(order_id)
        return [refund for refund in self._refunds if refund.order_id == order_id]

    def refund(self, order_id: int, amount: int, idempotency_key: str | None = None) -> Refund:
        if idempotency_key in self._by_idempotency_key:
            asked, refund = self._by_idempotency_key[idempotency_key]
            if asked != (order_id, amount):
                raise RefusedError("this idempotency key belongs to another refund")
            return refund
        order = self.order(order_id)
        if order.status in ("pending", "cancelled"):
            raise RefusedError(f"order {order_id} is {order.status}, so nothing was paid")
        if not 0 < amount <= order.total:
            raise RefusedError(f"the amount must be from 1 to {order.total}")
        refund = Refund(f"re_{9001 + len(self._refunds)}", order_id, amount)
        self._refunds.append(refund)
        if sum(made.amount for made in self.refunds(order_id)) >= order.total:
            self._orders[order_id] = replace(order, status="refunded")
        if idempotency_key:
            self._by_idempotency_key[idempotency_key] = ((order_id, amount), refund)
        return refund
