"""The real MCP client of either generation, through the proxy, against the example shop."""

import asyncio
import secrets
import ssl
from contextlib import asynccontextmanager, contextmanager

import mcp
from mcp.client.streamable_http import streamable_http_client

from examples.shop import mcp_api
from examples.shop.api import create_app
from examples.shop.server import serving
from examples.shop.store import Store

if mcp_api.IS_MCP_1:
    import httpx
    from mcp.server.fastmcp import Context
else:
    import httpx2 as httpx
    from mcp.server.mcpserver import Context

TOKEN = secrets.token_hex(12)


@contextmanager
def shop(authority_file, store=None, json_answers=False):
    """Gives the endpoint. The shop gains a tool with progress, plain text and no hint."""
    store = store or Store()
    server, app = mcp_api.create_server(store), create_app(store, TOKEN)

    @server.tool(structured_output=False)
    async def count_stock(ctx: Context) -> str:
        await ctx.report_progress(1, 2)
        return "counted"

    mcp_api.mount(app, server, TOKEN, json_answers=json_answers)
    with serving(app, authority_file) as origin:
        yield f"{origin}/mcp"


@asynccontextmanager
async def _connected(proxy, url, mode):
    async with httpx.AsyncClient(
        proxy=proxy.url,
        verify=ssl.create_default_context(cafile=proxy.authority),
        headers={"Authorization": f"Bearer {TOKEN}"},
        trust_env=False,
        timeout=60,
    ) as http:
        transport = streamable_http_client(url, http_client=http)
        if mcp_api.IS_MCP_1:
            async with transport as (read, write, _), mcp.ClientSession(read, write) as client:
                await client.initialize()
                yield client
        else:
            async with mcp.Client(transport, mode=mode) as client:
                yield client


def converse(proxy, url, *calls, mode="auto"):
    """Make calls, each `(tool, arguments)` or "list", in one session. Gives the results as JSON.

    The progress that a call reported stands under `progress`.
    """

    async def make(client, call):
        progress = []

        async def note(done, total, _message):
            progress.append([done, total])

        asked = (
            client.list_tools()
            if call == "list"
            else client.call_tool(*call, progress_callback=note)
        )
        result = (await asked).model_dump(by_alias=True, mode="json", exclude_none=True)
        return result | {"progress": progress}

    async def session():
        async with _connected(proxy, url, mode) as client:
            return [await make(client, call) for call in calls]

    return asyncio.run(session())
