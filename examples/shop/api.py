"""The store as a REST API."""

import asyncio
import secrets
from typing import Annotated

from fastapi import Depends, FastAPI, Header, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from examples.shop.data import Customer, Order, Refund, Status
from examples.shop.store import NotFoundError, ShopError, Store


class Search(BaseModel):
    query: str = ""
    tenant: str | None = None
    status: Status | None = None


class Found(BaseModel):
    orders: list[Order]
    total: int


class NewRefund(BaseModel):
    order_id: int
    amount: int
    comment: str | None = None
    reference: str | None = None
    requested_at: str | None = None


class Receipt(BaseModel):
    id: str
    order_id: int
    amount: int
    comment: str | None = None
    reference: str | None = None
    requested_at: str | None = None


def create_app(store: Store, token: str, late_refund_s: float = 0) -> FastAPI:
    """The first refund commits at once, but is answered `late_refund_s` later."""
    delays = iter([late_refund_s])

    async def check_token(
        given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())],
    ) -> None:
        if not secrets.compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(401, "wrong token", {"WWW-Authenticate": "Bearer"})

    # The handlers are async so that they share one thread, and the store needs no lock.
    app = FastAPI(title="Example shop", dependencies=[Depends(check_token)])

    @app.exception_handler(ShopError)
    async def refuse(_: Request, error: ShopError) -> JSONResponse:
        status = 404 if isinstance(error, NotFoundError) else 409
        return JSONResponse({"detail": str(error)}, status)

    @app.get("/orders/{order_id}", operation_id="get_order")
    async def get_order(order_id: int) -> Order:
        return store.order(order_id)

    @app.get("/orders/{order_id}/refunds", operation_id="list_refunds")
    async def list_refunds(order_id: int) -> list[Refund]:
        return store.refunds(order_id)

    @app.get("/customers/{customer_id}", operation_id="get_customer")
    async def get_customer(customer_id: int) -> Customer:
        return store.customer(customer_id)

    @app.get("/customers/{customer_id}/orders", operation_id="list_orders")
    async def list_orders(customer_id: int, limit: Annotated[int, Query(ge=1)] = 20) -> Found:
        orders = store.orders_of(customer_id)
        return Found(orders=orders[:limit], total=len(orders))

    @app.post("/search", operation_id="search")
    async def search(asked: Search) -> Found:
        orders = store.search(asked.query, asked.tenant, asked.status)
        return Found(orders=orders, total=len(orders))

    @app.post("/refunds", operation_id="refund", status_code=201, response_model_exclude_none=True)
    async def refund(
        asked: NewRefund, idempotency_key: Annotated[str | None, Header()] = None
    ) -> Receipt:
        made = store.refund(asked.order_id, asked.amount, idempotency_key)
        await asyncio.sleep(next(delays, 0))
        return Receipt(id=made.id, **asked.model_dump())

    return app
