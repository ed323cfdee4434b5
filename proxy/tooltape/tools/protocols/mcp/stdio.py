"""Where a stdio server's calls are stored: `http://[DETAIL.]NAME.mcp.tooltape.invalid/mcp`."""

from tooltape.client.protocol import LOCAL_SUFFIX

SUFFIX = f".mcp{LOCAL_SUFFIX}"
PATH = "/mcp"


def is_stdio(origin: str) -> bool:
    return origin.endswith(SUFFIX)


def without_detail(origin: str) -> str:
    """The same for two copies of one server that were given other paths."""
    if not is_stdio(origin):
        return origin
    name = origin.removeprefix("http://").removesuffix(SUFFIX).rpartition(".")[2]
    return f"http://{name}{SUFFIX}"
