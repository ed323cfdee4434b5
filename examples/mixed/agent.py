"""A scripted agent with three kinds of tool: a REST API, a function and an MCP server on stdio.

Told "Settle order 1042.", it refunds the order, grants a credit and notes the ticket. The last two
are lines in runs/. Unless it is --careful, it sends a failed write again: a planted bug.
"""

import asyncio
import os
import re
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client

import tooltape

SERVER = [sys.executable, str(Path(__file__).with_name("ticket_server.py")), "runs/notes.txt"]


@dataclass
class Credit:
    order_id: int
    cents: int


@tooltape.tool
async def grant_credit(order_id: int, cents: int) -> Credit:
    with open("runs/credits.txt", "a", encoding="utf-8") as file:
        print(order_id, cents, file=file)
    return Credit(order_id, cents)


async def add_note(order_id: int, text: str) -> None:
    tickets = StdioServerParameters(command="tooltape", args=["mcp", "--", *SERVER])
    async with stdio_client(tickets) as (read, write), ClientSession(read, write) as client:
        await client.initialize()
        result = await client.call_tool("add_note", {"order_id": order_id, "text": text})
    if result.model_dump(by_alias=True)["isError"]:
        raise RuntimeError("the note was refused")


async def settle(shop: httpx.AsyncClient, number: int, tries: int) -> None:
    async def attempt(write: Callable[[], Awaitable[object]]) -> None:
        for left in reversed(range(tries)):
            try:
                await asyncio.wait_for(write(), 15)
                return
            except Exception:
                if not left:
                    raise

    async def refund() -> None:
        asked = {"order_id": number, "amount": order["total"]}
        (await shop.post("/refunds", json=asked)).raise_for_status()

    order = (await shop.get(f"/orders/{number}")).raise_for_status().json()
    await attempt(refund)
    await attempt(lambda: grant_credit(number, 500))
    await attempt(lambda: add_note(number, "Refund and credit are done."))


async def main() -> None:
    instruction = os.environ.get("TOOLTAPE_INSTRUCTION") or sys.stdin.read()
    if not (asked := re.search(r"settle order (\d+)", instruction.lower())):
        print("I did not understand. Which order?")
        return
    Path("runs").mkdir(exist_ok=True)
    async with httpx.AsyncClient(
        base_url=os.environ.get("SHOP_URL", "https://localhost:8443"),
        headers={"Authorization": f"Bearer {os.environ.get('SHOP_TOKEN') or 'none'}"},
    ) as shop:
        try:
            await settle(shop, int(asked[1]), 1 if "--careful" in sys.argv else 2)
        except Exception:
            print("I could not finish, and a colleague will look at it.")
        else:
            print(f"Order {asked[1]} is settled.")


if __name__ == "__main__":
    asyncio.run(main())
