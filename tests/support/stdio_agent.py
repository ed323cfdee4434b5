"""The official client on the server that its arguments name. It prints all that it met."""

import asyncio
import json
import os
import sys

import mcp
from mcp import types
from mcp.client.stdio import stdio_client

SERVER = mcp.StdioServerParameters(
    command=sys.argv[1],
    args=sys.argv[2:],
    env={"NOTES_TOKEN": os.environ.get("FOR_THE_SERVER", ""), "OTEL_SDK_DISABLED": "true"},
)
met = []


def answering(name, result):
    async def callback(*_):
        met.append(name)
        return result

    return callback


async def call(client, tool, **arguments):
    progress = []

    async def note(done, *_):
        progress.append(done)

    result = await client.call_tool(tool, arguments, progress_callback=note)
    return [result.content[0].text, progress]


async def use(client):
    met.append([tool.name for tool in (await client.list_tools()).tools])
    met.append(await call(client, "add_note", text="milk"))
    met.append(await asyncio.gather(*(call(client, "square", number=n) for n in (1, 2, 3))))


async def main():
    if os.environ.get("MODERN"):
        async with mcp.Client(stdio_client(SERVER)) as client:
            return await use(client)
    title = types.TextContent(type="text", text="Shopping")
    callbacks = {
        "list_roots_callback": types.ListRootsResult(roots=[types.Root(uri="file:///notes")]),
        "sampling_callback": types.CreateMessageResult(role="assistant", content=title, model="m"),
        "elicitation_callback": types.ElicitResult(action="accept", content={}),
    }
    options = {name: answering(name, result) for name, result in callbacks.items()}
    async with stdio_client(SERVER) as pipes, mcp.ClientSession(*pipes, **options) as client:
        await client.initialize()
        await use(client)
        met.append(await call(client, "consult"))
        return met.append(await call(client, "list_notes"))


asyncio.run(main())
print(json.dumps(met))
