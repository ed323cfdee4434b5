"""Chat messages in OpenAI's style, and ways to read JSON that may have any shape."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tooltape.tools.prices import Usage
from tooltape.wire import jsontext

Json = dict[str, Any]
SYSTEM_ROLES = ("system", "developer")


class Reply(NamedTuple):
    """What a model answered, in the same form for all providers."""

    message: Json | None = None
    usage: Usage | None = None
    model: str = ""
    passes: tuple["Reply", ...] = ()
    """Where the provider ran several for one call: each is billed by itself, as its own model."""


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    """The objects in a list; a lone object counts as a list of one."""
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, dict)]


def text_at(value: Any, *keys: str) -> str:
    return found if isinstance(found := at(value, *keys), str) else ""


def count_at(value: Any, *keys: str) -> int:
    return found if isinstance(found := at(value, *keys), int) and 0 < found < 2**53 else 0


def output_tokens(usage: Any, input_name: str, output_name: str) -> int:
    """With reasoning. OpenAI counts it within the output and xAI beside it, as the total shows."""
    output = count_at(usage, output_name)
    reasoning = count_at(usage, f"{output_name}_details", "reasoning_tokens")
    is_beside = count_at(usage, "total_tokens") == count_at(usage, input_name) + output + reasoning
    return output + reasoning if is_beside else output


def last(records: Iterable[Json], *keys: str) -> Any:
    """The latest value of a field that a stream repeats or sends once."""
    return next((v for record in reversed(list(records)) if (v := at(record, *keys))), None)


def are_turns(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(text_at(m, "role") for m in value)


def content(parts: Any) -> str | list[Json] | None:
    """Plain text where all is text. Images and the like are named only, being large."""
    if isinstance(parts, str):
        return parts
    named = [
        {"type": "text", "text": part["text"]}
        if isinstance(part.get("text"), str)
        else {"type": text_at(part, "type") or next(iter(part), "")}
        for part in objects(parts)
    ]
    if all("text" in part for part in named):
        return "\n".join(part["text"] for part in named) if named else None
    return named


def message(role: str, parts: Any, tool_calls: Iterable[Json] = ()) -> Json:
    calls = list(tool_calls)
    return {"role": role, "content": content(parts), **({"tool_calls": calls} if calls else {})}


def turn(
    role: str, parts: Any, calls: Iterable[Json] = (), results: Iterable[Json] = ()
) -> list[Json]:
    """One turn of an API that puts tool results inside the user's message. Empty gives nothing."""
    said = message(role, parts, calls)
    return [*results, *([said] if said["content"] or "tool_calls" in said else [])]


def tool_call(call_id: str, name: str, arguments: Any) -> Json:
    text = arguments if isinstance(arguments, str) else jsontext.dump(arguments or {})
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def tool_result(call_id: str, parts: Any) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": content(parts)}


def requested_tools(said: Json | None) -> list[Json]:
    """Arguments that are not valid JSON stay text, as the model wrote them."""
    tools = []
    for call in objects(at(said, "tool_calls")):
        name, text = call["function"]["name"], call["function"]["arguments"]
        value = jsontext.parse(text or "{}")
        arguments = text if value is jsontext.NOT_JSON else value
        tools.append({"id": call["id"], "name": name, "arguments": arguments})
    return tools
