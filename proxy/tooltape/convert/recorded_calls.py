"""A cassette as tool calls, for what looks at its tools rather than replays them."""

from typing import Any

from tooltape.cassette.reader import Cassette
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.wire.content import content_of
from tooltape.wire.message import Exchange, Request

ToolList = dict[str, dict[str, Any]]
"""An MCP server's tool definitions, by name."""


def endpoint_of(request: Request) -> str:
    return request.origin + request.path


def tool_list_in(message: Any) -> ToolList | None:
    """From an answer to `tools/list`, its result, or the bare list."""
    tools = as_dict(as_dict(message).get("result", message)).get("tools", message)
    if not isinstance(tools, list) or not all("name" in as_dict(tool) for tool in tools):
        return None
    return {str(tool["name"]): tool for tool in tools}


def is_last_page(message: Any) -> bool:
    return not as_dict(as_dict(message).get("result", message)).get("nextCursor")


def is_read_only(definition: dict[str, Any]) -> bool:
    return as_dict(definition.get("annotations")).get("readOnlyHint") is True


class RecordedCalls:
    """A cassette's tool calls, read by the tool lists that it holds."""

    def __init__(self, cassette: Cassette, catalog: Catalog) -> None:
        self.name = str(cassette.path)
        self.tool_lists: dict[str, ToolList] = {}
        """By endpoint."""
        self.listed_in_full: set[str] = set()
        exchanges = cassette.exchanges()
        for exchange in exchanges:
            if exchange.response:
                catalog = catalog.after(catalog.read(exchange.request), exchange.response)
                self._note_tool_list(exchange)
        self.all_calls = [(catalog.read(exchange.request), exchange) for exchange in exchanges]
        """With those to models, and a protocol's housekeeping."""
        self.calls = [pair for pair in self.all_calls if pair[0].type == "tool_call"]

    def definition_of(self, call: ToolCall) -> dict[str, Any] | None:
        return self.tool_lists.get(endpoint_of(call.request), {}).get(call.name)

    def _note_tool_list(self, exchange: Exchange) -> None:
        request = exchange.request
        if not exchange.response or as_dict(request.json()).get("method") != "tools/list":
            return
        content = content_of(exchange.response)
        for message in as_list(content) or [content]:
            if (tools := tool_list_in(message)) is not None:
                self.tool_lists.setdefault(endpoint_of(request), {}).update(tools)
                if is_last_page(message):
                    self.listed_in_full.add(endpoint_of(request))
