from typing import Annotated

import typer

from tooltape.errors import TooltapeError


def mcp(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="The server's name in cassettes; default: its program's."
        ),
    ] = None,
) -> None:
    """Take the place of an MCP server on stdio: record it, replay it, or just run it."""
    from tooltape.transports.stdio.command import stand_in

    if not context.obj:
        raise TooltapeError("name the server after '--', as in: tooltape mcp -- python server.py")
    stand_in(context.obj, name)
