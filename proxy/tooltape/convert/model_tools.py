"""The tools that the model calls of a cassette were given, and which of them made calls."""

from collections.abc import Iterator, Sequence
from typing import Any

from tooltape.tools.call import ToolCall
from tooltape.tools.models.call import ModelCall
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.wire import jsontext
from tooltape.wire.message import Exchange

Calls = Sequence[tuple[ToolCall, Exchange]]

_HOLDERS = ("tools", "functions", "toolConfig", "function", "toolSpec")
_HOLDERS_OF_GEMINI = ("functionDeclarations", "function_declarations")


def given_tools(calls: Calls) -> dict[str, str]:
    """Descriptions by name. A tool that the provider runs itself is left out."""
    bodies = (call.body for call, _ in calls if isinstance(call, ModelCall))
    found = (tool for body in bodies for tool in _within(body))
    return {tool["name"]: str(tool.get("description") or "") for tool in found}


def _within(holder: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key in (*_HOLDERS, *_HOLDERS_OF_GEMINI):
        for each in filter(None, map(as_dict, as_list(holder.get(key)) or [holder.get(key)])):
            is_own = each.get("type", "function") in ("function", "custom")
            if is_own and isinstance(each.get("name"), str):
                yield each
            else:
                yield from _within(each)


def tools_that_call_out(calls: Calls) -> set[str]:
    """Those whose request by a model was followed by a call with one of its values."""
    names: set[str] = set()
    requested: list[dict[str, Any]] = []
    for call, exchange in calls:
        if isinstance(call, ModelCall):
            requested = call.details(exchange.response)["requested_tools"] or []
        elif call.type == "tool_call" and call.protocol != "function":
            sent = _values(call.arguments)
            for tool in requested:
                given = _values(tool["arguments"])
                if given & sent or not (given or sent):
                    names.add(tool["name"])
    return names


def _values(arguments: Any) -> set[str]:
    leaves = (leaf for _, leaf in jsontext.leaves(arguments))
    return {str(leaf) for leaf in leaves if isinstance(leaf, str | int | float)}
