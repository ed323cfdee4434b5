"""An MCP server on stdio, in the installed generation of the SDK. It notes its start and writes."""

import asyncio
import os
from pathlib import Path

from mcp.types import SamplingMessage, TextContent, ToolAnnotations

try:
    from mcp.server.fastmcp import Context, FastMCP
except ImportError:
    from mcp.server.mcpserver import Context
    from mcp.server.mcpserver import MCPServer as FastMCP

server = FastMCP("notes")
READ = ToolAnnotations(readOnlyHint=True)
notes = []


def log(line):
    with Path("server.log").open("a") as file:
        print(line, file=file)


@server.tool(annotations=READ)
def list_notes() -> str:
    return f"{len(notes)} notes of ana.reyes@acme-mail.com, by {os.environ['NOTES_TOKEN']}"


@server.tool()
async def add_note(text: str, ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    notes.append(text)
    log(f"added {text}")
    return "added"


@server.tool(annotations=READ)
async def square(number: int, ctx: Context) -> str:
    await asyncio.sleep(0.1 / number)
    await ctx.report_progress(number, 10)
    return str(number**2)


@server.tool(annotations=READ)
async def consult(ctx: Context) -> str:
    await ctx.session.send_ping()
    roots = await ctx.session.list_roots()
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Title?"))
    title = await ctx.session.create_message([question], max_tokens=9)
    consent = await ctx.session.elicit("Go on?", {"type": "object", "properties": {}})
    return f"{roots.roots[0].uri} {title.content.text} {consent.action}"


if __name__ == "__main__":
    log("started")
    server.run()
