"""What holds for the request bodies of all providers."""

from typing import Any

from tooltape.tools.models.chat import text_at
from tooltape.wire import jsontext
from tooltape.wire.fields import snake
from tooltape.wire.repeated import once_a_message

INCIDENTAL_FIELDS = frozenset(
    {"user", "safety_identifier", "metadata", "requestMetadata", "labels", "store"}
    | {"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"}
)
_CACHE_MARKERS = frozenset({"cache_control", "cachePoint", "prompt_cache_breakpoint"})
# An object under one of these is a schema or a tool's data, so its keys are not the provider's.
OWN_DATA = frozenset(
    {"parameters", "parameters_json_schema", "input_schema", "schema", "response_schema"}
    | {"response_json_schema", "input", "args", "response", "json"}
)
_TOOL_RESULTS = frozenset({"tool", "function", "tool_result", "function_call_output"})
_GEMINI_CALLS = frozenset({"function_call", "function_response"})


def essence(body: dict[str, Any]) -> Any:
    """A request without what SDKs spell in several ways. Prompts stay to the letter.

    Its messages are shared with other calls that have them, so nothing may change it.
    """
    return _essence(body, is_outermost=True)


def _essence(
    value: Any, field: str = "", in_result: bool = False, *, is_outermost: bool = False
) -> Any:
    if isinstance(value, str):
        return _parsed(value) if in_result or field == "arguments" else value
    if isinstance(value, list):
        items = [
            _message_essence(item)
            if is_outermost and not in_result
            else _essence(item, "", in_result)
            for item in value
            if not _is_cache_point(item)
        ]
        # A cache marker forces plain text into a block.
        is_lone_text = len(items) == 1 and isinstance(items[0], dict) and _is_text(items[0])
        return items[0]["text"] if is_lone_text else items
    if not isinstance(value, dict):
        return value
    if field in OWN_DATA:
        is_result = field == "response"
        return {k: _parsed(v) if is_result and isinstance(v, str) else v for k, v in value.items()}
    kind = text_at(value, "role") or text_at(value, "type")
    in_result = (
        in_result or field == "tool_result" or (kind in _TOOL_RESULTS and _has_result(value))
    )
    return {
        key: _essence(item, snake(key), in_result, is_outermost=is_outermost)
        for key, item in value.items()
        if item not in (None, [])
        and key not in _CACHE_MARKERS
        and not (key == "id" and field in _GEMINI_CALLS)  # clients make these up
    }


_message_essence = once_a_message(_essence)


def _has_result(value: dict[str, Any]) -> bool:
    return "content" in value or "output" in value


def _is_cache_point(block: Any) -> bool:
    return isinstance(block, dict) and block.keys() == {"cachePoint"}


def _is_text(block: dict[str, Any]) -> bool:
    return block.keys() == {"type", "text"} and block["type"] in ("text", "input_text")


def _parsed(text: str) -> Any:
    return text if (value := jsontext.parse_container(text)) is None else value
