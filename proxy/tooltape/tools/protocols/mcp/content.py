"""An MCP tool's result, which stands twice in its answer: as text blocks and as structure."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tooltape.tools.schema.outline import as_list
from tooltape.wire import jsontext

Outcome = dict[str, Any]
Schema = dict[str, Any]

_BLANKS: dict[str, Any] = {"string": "", "integer": 0, "number": 0, "array": [], "object": {}}


def value_of(outcome: Outcome) -> Any:
    """The structure if there is one; else the one block's value, or a list of them."""
    if outcome.get("structuredContent") is not None:
        return outcome["structuredContent"]
    return _value_of_blocks(_blocks(outcome))


def outcome_of(value: Any, schema: Schema | None) -> Outcome:
    # The Python SDK puts what is not an object under `result`, in the structure alone.
    wraps = schema is not None and _is_wrapper(schema.get("properties"))
    if wraps and _is_wrapper(value):
        value = value["result"]
    outcome = {"content": [_text_block(value)], "isError": False}
    if wraps:
        return outcome | {"structuredContent": {"result": value}}
    # Only since 2026-07-28 may a structure be other than an object, and its schema then says so.
    is_structure = isinstance(value, dict) or (schema and schema.get("type") != "object")
    return outcome | {"structuredContent": value} if is_structure else outcome


def error_outcome(message: str) -> Outcome:
    return {"content": [_text_block(message)], "isError": True}


def edited(outcome: Outcome, edit: Callable[[Any], Any], schema: Schema | None) -> Outcome:
    """The outcome with an edited result. Images and audio stay as they are."""
    texts = [block for block in _blocks(outcome) if _is_text(block)]
    others = [_edited_resource(block, edit) for block in _blocks(outcome) if not _is_text(block)]
    structure = outcome.get("structuredContent")
    if structure is None and not texts:
        return outcome | {"content": others} if others else outcome
    told = _value_of_blocks(texts)
    old = told if structure is None else structure
    new = edit(copy.deepcopy(old))
    if new == old:
        return outcome | {"content": texts + others} if others else outcome
    if structure is not None and schema and not outcome.get("isError"):
        new = _conforming(new, old, schema)
        if new == old:  # as a server does when its tool breaks its own schema
            refusal = error_outcome("the tool's output does not match its output schema")
            return {k: v for k, v in outcome.items() if k != "structuredContent"} | refusal

    is_unwrapped = _is_wrapper(structure) and _is_wrapper(new) and told != structure
    said = new["result"] if is_unwrapped else new
    is_block_an_item = len(texts) > 1 or (is_unwrapped and told != old["result"])
    items = said if isinstance(said, list) and is_block_an_item else [said]
    model = texts[0]["text"] if texts else ""
    result = outcome | {"content": [_text_block(item, model) for item in items] + others}
    if structure is not None:
        result["structuredContent"] = new
        if isinstance(structure, dict) and not isinstance(new, dict):  # mcp 1 takes only objects
            del result["structuredContent"]
    return result


def _conforming(new: Any, old: Any, schema: Schema) -> Any:
    """The edit as far as the schema allows, since clients raise on any breach."""
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    kind = validators.validator_for(schema, Draft202012Validator)
    validator = kind(schema, registry=Registry())  # an empty registry fetches nothing
    try:
        errors = list(validator.iter_errors(new))
    except Exception:  # a broken schema, which the client will report in its own words
        return new
    for error in errors:
        if not error.absolute_path:
            return old
        *way, last = error.absolute_path
        with suppress(LookupError, TypeError):
            if error.instance is None and str(error.validator_value) in _BLANKS:
                _at(new, way)[last] = _BLANKS[str(error.validator_value)]
            else:
                _at(new, way)[last] = _at(old, way)[last]
    return new if validator.is_valid(new) else old


def _at(value: Any, path: list[Any]) -> Any:
    for step in path:
        value = value[step]
    return value


def _blocks(outcome: Outcome) -> list[Any]:
    return as_list(outcome.get("content"))


def _is_text(block: Any) -> bool:
    return isinstance(block, dict) and isinstance(block.get("text"), str)


def _is_wrapper(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["result"]


def _parsed(text: str) -> Any:
    value = jsontext.parse(text)
    return text if value is jsontext.NOT_JSON else value


def _value_of_blocks(blocks: list[Any]) -> Any:
    values = [_parsed(block["text"]) if _is_text(block) else block for block in blocks]
    return values[0] if len(values) == 1 else values


def _text_block(value: Any, model: str = "") -> dict[str, str]:
    text = value if isinstance(value, str) else jsontext.dump_like(value, model)
    return {"type": "text", "text": text}


def _edited_resource(block: Any, edit: Callable[[Any], Any]) -> Any:
    if not (isinstance(block, dict) and _is_text(resource := block.get("resource", {}))):
        return block
    text = _text_block(edit(_parsed(resource["text"])), resource["text"])["text"]
    return block | {"resource": resource | {"text": text}}
