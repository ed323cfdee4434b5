"""The tools that count as writes only because nothing says what they do."""

from collections.abc import Container, Iterable

from tooltape.client.protocol import EFFECT_HEADER
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.protocols.traced import guess_by_name


def unknown_effects(
    calls: Iterable[ToolCall], catalog: Catalog, known: Container[str], traced: Container[str]
) -> list[str]:
    """A tool that is not `known` was made up by the agent, and so is a write."""
    hinted = {tool.name: tool.is_hinted for tool in catalog.listed_tools}

    def is_unknown(call: ToolCall) -> bool:
        if call.effect != "write" or call.tool.effect or hinted.get(call.name):
            return False
        # A draft from a trace expects it among the writes if its name says that it is one.
        if call.name in traced and guess_by_name(call.name) == "write":
            return False
        if call.protocol == "function":
            return call.name in traced and not call.request.header(EFFECT_HEADER.lower())
        return call.protocol == "mcp" and (call.name in known or call.name in hinted)

    return [call.name for call in calls if is_unknown(call)]
