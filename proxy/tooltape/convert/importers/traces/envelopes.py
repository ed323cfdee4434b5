"""Takes a tool's own arguments and result out of what frameworks put around them."""

from typing import Any

from tooltape.convert.importers.traces.values import ABSENT, decode, first

_CALL_EXTRAS = {"args", "kwargs", "sanitize_inputs_outputs", "input_str", "tags", "metadata"}
_MCP_RESULT = {"content", "isError", "is_error", "structuredContent", "structured_content"}
_MCP_EXTRAS = {"meta", "_meta", "status", "toolUseId"}
_TYPED_OUTPUTS = {"text": False, "json": False, "content": False}
_TYPED_OUTPUTS |= {"error-text": True, "error-json": True}


def unpacked(value: Any) -> Any:
    """The fields of an object that LangChain serialized."""
    if isinstance(value, dict) and "lc" in value and isinstance(value.get("kwargs"), dict):
        path = value.get("id")
        return {"type": path[-1] if isinstance(path, list) and path else "", **value["kwargs"]}
    return value


def is_tool_message(value: Any) -> bool:
    return isinstance(value, dict) and "tool_call_id" in value and "content" in value


def arguments_in(value: Any) -> Any:
    """An object if the arguments have names, and otherwise what there is."""
    value = decode(value)
    match value:
        case {"type": "tool_call", "args": inner} | {"input_str": _, "inputs": dict(inner)}:
            return arguments_in(inner)
        case {"input_str": inner} if value.keys() <= _CALL_EXTRAS | {"inputs"}:
            return arguments_in(inner)
        case {"args": list(unnamed), "kwargs": dict(named)} if value.keys() <= _CALL_EXTRAS:
            return [*unnamed, named] if unnamed and named else arguments_in(unnamed or named)
        case {"kwargs": dict(named)} if len(value) == 1:
            return named
        case {"method": "tools/call", "params": dict(params)}:
            return params.get("arguments") or {}
        case [dict(only)]:
            return only
    return value


def result_in(value: Any) -> tuple[Any, bool]:
    """The result, and whether its envelope calls it an error."""
    value = unpacked(decode(value))
    match value:
        case dict() if is_tool_message(value):
            result, failed = result_in(value["content"])
            return result, failed or value.get("status") == "error"
        case {"output": inner, "kwargs": dict()} if len(value) == 2:
            return result_in(inner)
        case {"tool_name": _, "raw_input": _, "raw_output": inner}:  # LlamaIndex
            return result_in(inner)[0], bool(value.get("is_error"))
        case {"update": {"messages": [inner]}, "goto": _}:  # LangGraph's Command
            return result_in(inner)
        case {"type": str(kind), "value": inner} if len(value) == 2 and kind in _TYPED_OUTPUTS:
            return result_in(inner)[0], _TYPED_OUTPUTS[kind]
        case {"content": list(blocks)} if value.keys() <= _MCP_RESULT | _MCP_EXTRAS:
            failed = bool(first(value, "isError", "is_error", default=False))
            failed = failed or value.get("status") == "error"
            if (result := _in_blocks(blocks)) is ABSENT:
                result = first(value, "structuredContent", "structured_content", default=value)
            return result, failed
        case list() | {"type": "text"}:
            result = _in_blocks(value if isinstance(value, list) else [value])
            return value if result is ABSENT else result, False
    return value, False


def _in_blocks(blocks: list[Any]) -> Any:
    found = []
    for block in blocks:
        match block:
            case {"type": "text" | "input_text" | "output_text", "text": str(text)} if (
                block.keys() <= {"type", "text", "annotations", "meta", "_meta", "id"}
            ):
                found.append(text)
            case {"text": only} | {"json": only} if len(block) == 1:
                found.append(only)
            case _:
                return ABSENT
    decoded = [decode(item) for item in found]
    if len(decoded) < 2:
        return decoded[0] if decoded else ABSENT
    return "\n".join(decoded) if all(isinstance(item, str) for item in decoded) else decoded
