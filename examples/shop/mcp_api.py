"""The store as an MCP server, on either generation of the `mcp` package."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from mcp.types import ToolAnnotations
from starlette.types import Receive, Scope, Send

from examples.shop.api import Found
from examples.shop.data import Customer, Order, Refund, Status
from examples.shop.store import ShopError, Store

IS_MCP_1 = version("mcp").startswith("1.")
if IS_MCP_1:
    from mcp.server.fastmcp import FastMCP as MCPServer
    from mcp.server.fastmcp.exceptions import ToolError
else:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

READS = ToolAnnotations.model_validate({"readOnlyHint": True})
WRITES = ToolAnnotations.model_validate({"readOnlyHint": False})


@contextmanager
def refusals_told() -> Iterator[None]:
    """Only a ToolError's message is sure to reach the agent."""
    try:
        yield
    except ShopError as error:
        raise ToolError(str(error)) from None


def create_server(store: Store) -> MCPServer:
    server = MCPServer("Example shop", log_level="WARNING")

    @server.tool(annotations=READS)
    async def get_order(order_id: int) -> Order:
        """Look up an order. Its total is in cents."""
        with refusals_told():
            return store.order(order_id)

    @server.tool(annotations=READS)
    async def list_refunds(order_id: int) -> list[Refund]:
        """The refunds made so far on an order."""
        with refusals_told():
            return store.refunds(order_id)

    @server.tool(annotations=READS)
    async def get_customer(customer_id: int) -> Customer:
        """Look up a customer."""
        with refusals_told():
            return store.customer(customer_id)

    @server.tool(annotations=READS)
    async def search(
        query: str = "", tenant: str | None = None, status: Status | None = None
    ) -> Found:
        """Find orders by number, item, customer name or e-mail address."""
        orders = store.search(query, tenant, status)
        return Found(orders=orders, total=len(orders))

    @server.tool(annotations=WRITES)
    async def refund(order_id: int, amount: int, idempotency_key: str | None = None) -> Refund:
        """Pay back an amount in cents. A retry with the same key pays nothing more."""
        with refusals_told():
            return store.refund(order_id, amount, idempotency_key)

    return server


def mount(app: FastAPI, server: MCPServer, token: str, *, json_answers: bool = False) -> None:
    """Serve it at /mcp, beside the REST routes and under the same token."""
    if IS_MCP_1:
        server.settings.json_response = json_answers
        inner = server.streamable_http_app()
    else:
        inner = server.streamable_http_app(json_response=json_answers)

    class Guarded:  # a class, since Starlette takes a function for a request handler
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            given = Request(scope).headers.get("Authorization", "")
            is_known = secrets.compare_digest(given.encode(), f"Bearer {token}".encode())
            refusal = Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
            await (inner if is_known else refusal)(scope, receive, send)

    app.router.add_route("/mcp", Guarded())
    app.router.lifespan_context = lambda _: server.session_manager.run()
