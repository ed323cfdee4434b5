"""Chat messages of any provider or framework, as what was said, asked for and answered."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tooltape.convert.importers.traces.envelopes import result_in, unpacked
from tooltape.convert.importers.traces.values import ABSENT, decode, first, label, mapping


@dataclass(frozen=True)
class Said:
    """The text of one message."""

    role: str
    text: str


@dataclass(frozen=True)
class AskedCall:
    """A model's request for a tool call."""

    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolReply:
    """What a model was told of a tool call's result."""

    id: str
    name: str
    result: Any
    failed: bool


Item = Said | AskedCall | ToolReply

_ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_ROLES |= {"assistant": "assistant", "ai": "assistant", "model": "assistant"}
_ROLES |= {"tool": "tool", "function": "tool", "tool-response": "tool", "tool-call": "assistant"}
_ROLES |= {"customer": "user", "agent": "assistant", "bot": "assistant"}
_REQUESTS = {"tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call"}
_REQUESTS |= {"mcp_tool_use", "mcp_call"}
_REPLIES = {"tool_call_response", "tool-result", "tool_result", "tool-return", "tool-error"}
_REPLIES |= {"function_call_output", "custom_tool_call_output", "function_call_result"}
_REPLIES |= {"mcp_tool_result", "retry-prompt"}
_TEXTS = {"": "", "text": "", "input_text": "", "output_text": ""}
_TEXTS |= {"system-prompt": "system", "user-prompt": "user"}
_SYSTEM_FIELDS = ("system", "instructions", "system_instruction", "systemInstruction")
_HOLDERS = (
    "messages",
    "contents",
    "choices",
    "candidates",
    "generations",
    "message",
    "input",
    "output",
    "prompt",
    "data",
    "kwargs",
)
_CALL_IDS = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "callId", "id")
_DEFINITION = {"function", "parameters", "input_schema", "function_declarations", "toolSpec"}
_NAMES = ("name", "toolName", "tool_name")


def role_of(message: Any) -> str:
    """One of system, user, assistant and tool; or nothing, for what is no message."""
    message = unpacked(message)
    if not isinstance(message, dict):
        return ""
    name = (
        label(message, "role", "type").strip().lower().removesuffix("chunk").removesuffix("message")
    )
    return _ROLES.get(name.removeprefix("messagerole."), "")


def items_in(value: Any, role: str = "") -> Iterator[Item]:
    """From a message, a list of them, or a whole request or response. Bare text has `role`."""
    value = unpacked(decode(value))
    match value:
        case str() if role and value.strip():
            yield Said(role, value)
        case [str(speaker), str(text)] if speaker in _ROLES:
            yield Said(_ROLES[speaker], text)
        case list():
            for message in value:
                yield from items_in(message, role)
        case {"message": {"role": _} as inner} | {"type": _, "data": {"content": _} as inner}:
            yield from items_in({"type": value.get("type"), **inner}, role)
        case dict() if role_of(value):
            yield from _of_message(value, role_of(value))
        case dict() if label(value, "type") in _REQUESTS | _REPLIES or _is_bare_request(value):
            yield from _of_part(value, role)
        case {"tool_calls": [_, *_]}:
            yield from _of_message(value, "assistant")
        case {"role": str(name), "content": content}:  # Langfuse puts a tool's name there
            yield ToolReply(label(value, "tool_call_id"), name, *result_in(content))
        case {"parts": _}:
            yield from _of_message(value, role or "assistant")
        case dict():
            for holder in (value, mapping(value.get("config"))):
                yield from _of_message({"content": first(holder, *_SYSTEM_FIELDS)}, "system")
            if (inner := first(value, *_HOLDERS)) is not ABSENT:
                yield from items_in(inner, role)
            elif role_of(value.get("content")):
                yield from items_in(value["content"])
            elif role == "assistant" or (role and "text" in value):
                yield from _of_message({"content": first(value, "content", "text")}, role)


def _of_message(message: dict[str, Any], role: str) -> Iterator[Item]:
    content = first(message, "parts", "content", "contents")
    if isinstance(content, dict) and "parts" in content:
        content = content["parts"]
    parts = _parts_of(content)
    if role == "tool" and not any(isinstance(i, ToolReply) for p in parts for i in _of_part(p, "")):
        # Langfuse lists the tools that a model was offered as messages of this role.
        is_offer = isinstance(content, dict) and not _DEFINITION.isdisjoint(content)
        if label(message, *_CALL_IDS) or not (is_offer or "function" in message):
            yield _reply({**message, "content": content})
        return
    items = [item for part in parts for item in _of_part(part, role)]
    yield from (item for item in items if isinstance(item, ToolReply))
    for speaker in dict.fromkeys(item.role for item in items if isinstance(item, Said)):
        texts = [item.text for item in items if isinstance(item, Said) and item.role == speaker]
        if speaker != "tool":
            yield Said(speaker, "\n".join(texts))
    extras = mapping(message.get("additional_kwargs"))
    calls = message.get("tool_calls") or message.get("toolCalls") or extras.get("tool_calls")
    if name := label(message, "function_call_name"):  # OpenInference
        calls = calls or {"name": name, "arguments": message.get("function_call_arguments_json")}
    calls = decode(calls or message.get("function_call") or extras.get("function_call") or [])
    listed = [_request(mapping(call)) for call in (calls if isinstance(calls, list) else [calls])]
    inline = [item for item in items if isinstance(item, AskedCall)]
    yield from (request for request in listed or inline if request.name)


def _parts_of(content: Any) -> list[Any]:
    """Text that spells content blocks is read as those. Any other text is the message."""
    parts = decode(content)
    parts = parts if isinstance(parts, list) else [parts]
    if isinstance(content, str):
        is_blocks = all(isinstance(part, dict) and any(_of_part(part, "user")) for part in parts)
        return parts if is_blocks else [content]
    return parts


def _of_part(part: Any, role: str) -> Iterator[Item]:
    if isinstance(part, str) and part.strip():
        yield Said(role, part)
    if not isinstance(part, dict):
        return
    part = mapping(part.get("message_content")) or part
    kind = label(part, "type", "part_kind")
    if request := mapping(first(part, "function_call", "functionCall", "toolUse")):
        yield _request(request)
    elif reply := mapping(first(part, "function_response", "functionResponse")):
        yield _reply({**reply, "response": without_result_key(reply.get("response", ABSENT))})
    elif reply := mapping(part.get("toolResult")):
        yield _reply(reply)
    elif kind in _REQUESTS or _is_bare_request(part):
        yield _request(part)
        if kind == "mcp_call":
            yield _reply(part)
    elif kind in _REPLIES:
        yield _reply(part)
    elif kind in _TEXTS and not part.get("thought"):
        text = part.get("text") or ((kind or len(part) == 1) and part.get("content"))
        if isinstance(text, str) and text.startswith("ResponseFunctionToolCall("):
            yield from _of_part(mapping(text), role)
        elif isinstance(text, str) and text.strip():
            yield Said(_TEXTS[kind] or role, text)


def _is_bare_request(part: dict[str, Any]) -> bool:
    match part:
        case {"function": {"name": _, "arguments": _}}:
            return True
    return (
        "toolName" in part and "type" not in part and part.keys().isdisjoint({"result", "output"})
    )


def without_result_key(response: Any) -> Any:
    """Gemini takes only objects, so its frameworks put any other result under `result`."""
    match decode(response):
        case {"result": result, **others} if not others and not isinstance(result, dict):
            return result
    return response


def _request(call: dict[str, Any]) -> AskedCall:
    call = mapping(call.get("tool_call")) or call
    function = mapping(call.get("function")) or call
    arguments = first(function, "arguments", "args", "input")
    arguments = {} if arguments == "" else decode(arguments)
    return AskedCall(label(call, *_CALL_IDS), label(function, *_NAMES), arguments)


def _reply(reply: dict[str, Any]) -> ToolReply:
    fields = ("response", "result", "output", "content", "error")
    result, failed = result_in(first(reply, *fields))
    flagged = any(reply.get(flag) for flag in ("is_error", "isError", "error"))
    flagged = flagged or reply.get("part_kind") == "retry-prompt"
    failed = failed or flagged or reply.get("status") == "error"
    return ToolReply(label(reply, *_CALL_IDS), label(reply, *_NAMES), result, failed)
