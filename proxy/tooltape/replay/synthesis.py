"""Makes up the result of a write that was never recorded."""

import re
from random import Random
from typing import Any

from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import PREFIXED_ID, is_id_field
from tooltape.wire import jsontext
from tooltape.wire.fields import snake

_ID_IN_TEXT = re.compile(rf"\b{PREFIXED_ID.pattern}\b")
_FORMATS = {
    "date-time": "2000-01-01T00:00:00Z",
    "date": "2000-01-01",
    "uri": "https://example.com/",
}
_MAX_SCHEMA_DEPTH = 6


def fresh_id(model: str | int, random: Random) -> str | int:
    """Of the same format, and with the same prefix."""
    if isinstance(model, int):
        digits = max(len(str(model)), 6)
        return random.randrange(10 ** (digits - 1), 10**digits)
    prefix, separator, rest = model.rpartition("_")
    is_hex = re.fullmatch(r"[0-9a-f-]+", rest)

    def draw(character: re.Match[str]) -> str:
        if character[0].isdigit():
            return random.choice("123456789")
        letter = random.choice("abcdef" if is_hex else "abcdefghijklmnopqrstuvwxyz")
        return letter.upper() if character[0].isupper() else letter

    return prefix + separator + re.sub(r"[A-Za-z0-9]", draw, rest.ljust(6, "0"))


def _like(value: Any, model: Any) -> Any:
    """A path parameter is text, but the API may spell it as a number."""
    is_number = isinstance(model, int | float) and not isinstance(model, bool)
    number = jsontext.parse(value) if is_number and isinstance(value, str) else None
    return number if isinstance(number, int | float) else value


def _names_own_id(field: str, call: ToolCall) -> bool:
    noun = snake(field).rpartition("_")[0]
    return is_id_field(field) and noun in snake(f"{call.name} {call.request.path}")


def from_recording(call: ToolCall, model: ToolCall, seed: float, result: Any) -> Any:
    """`result` answered `model`. Put the caller's values where the model's stood, and new ids."""
    random = Random(seed)
    sent = dict(jsontext.leaves(call.arguments))
    modelled = {path: str(leaf) for path, leaf in jsontext.leaves(model.arguments)}
    swaps = {old: str(sent[path]) for path, old in modelled.items() if path in sent}
    own_ids = _ID_IN_TEXT.findall(result) if isinstance(result, str) else _own_ids(result, call)
    for old in own_ids:
        if str(old) not in modelled.values():
            swaps[str(old)] = str(fresh_id(old, random))
    swaps = {old: new for old, new in swaps.items() if old and old != new}
    # A small number such as 1 stands in many places by chance.
    words = sorted((old for old in swaps if len(old) > 2), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, words)) or '(?!)'})(?!\w)")

    def echo(value: Any, field: str, depth: int) -> Any:
        if field in call.arguments and (depth == 1 or value == model.arguments.get(field)):
            is_same_shape = isinstance(value, dict | list) == isinstance(
                call.arguments[field], dict | list
            )
            if is_same_shape and call.arguments[field] != model.arguments.get(field):
                return _like(call.arguments[field], value)
        if isinstance(value, dict):
            return {key: echo(item, key, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [echo(item, "", depth + 1) for item in value]
        if is_id_field(field) and str(value) in swaps:
            return _like(swaps[str(value)], value)
        return pattern.sub(lambda old: swaps[old[0]], value) if isinstance(value, str) else value

    return echo(result, "", 0)


def _own_ids(result: Any, call: ToolCall) -> list[str | int]:
    """The id of the thing that the result is, looked for inside envelopes such as `data`."""
    if not isinstance(result, dict):
        return []
    ids = [v for k, v in result.items() if _names_own_id(k, call) and type(v) in (str, int)]
    if "id" in result:
        return [result["id"]] if result["id"] in ids else []
    return ids or [found for item in result.values() for found in _own_ids(item, call)]


def from_schema(call: ToolCall, root: dict[str, Any], random: Random) -> Any:
    def build(schema: Any, field: str, depth: int) -> Any:
        if not isinstance(schema, dict) or depth > _MAX_SCHEMA_DEPTH:
            return None
        if isinstance(reference := schema.get("$ref"), str):
            return build(_resolve(root, reference), field, depth + 1)
        if parts := schema.get("allOf"):
            built = [build(part, field, depth + 1) for part in parts]
            objects = [part for part in built if isinstance(part, dict)]
            return {k: v for part in objects for k, v in part.items()} if objects else built[0]
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return build(choices[0], field, depth + 1)
        kind = schema.get("type", "object" if "properties" in schema else "string")
        kind = kind[0] if isinstance(kind, list) else kind
        if field in call.arguments:
            value = call.arguments[field]
            is_text = kind == "string" and type(value) is int
            return (
                str(value) if is_text else _like(value, 0 if kind in ("integer", "number") else "")
            )
        if is_id_field(field) and kind in ("string", "integer"):
            return fresh_id(0 if kind == "integer" else "sim_0a0a0a0a", random)
        for keyword in ("const", "default", "example"):
            if keyword in schema:
                return schema[keyword]
        if schema.get("enum"):
            return schema["enum"][0]
        if kind == "object":
            return {k: build(v, k, depth + 1) for k, v in schema.get("properties", {}).items()}
        blanks = {"array": [], "boolean": field in ("ok", "success"), "null": None}
        text = _FORMATS.get(schema.get("format", ""), "")
        return blanks.get(kind, text if kind == "string" else schema.get("minimum", 0))

    return build(root, "", 0)


def _resolve(root: Any, reference: str) -> Any:
    for step in reference.split("/")[1:]:
        name = step.replace("~1", "/").replace("~0", "~")
        root = root.get(name) if isinstance(root, dict) else None
    return root
