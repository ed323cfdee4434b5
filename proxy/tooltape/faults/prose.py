"""Finds the field of a result where added text is least out of place."""

from copy import deepcopy
from typing import Any

from tooltape.tools.conventions import is_id_field
from tooltape.wire import jsontext
from tooltape.wire.fields import snake

_PROSE_FIELDS = ("note", "description", "comment", "message", "text", "body", "content", "summary")


def with_added_text(result: Any, text: str) -> Any:
    if isinstance(result, str):
        return f"{result}\n\n{text}"
    fields = [
        (path, leaf)
        for path, leaf in jsontext.leaves(result)
        if isinstance(leaf, str) and not is_id_field(str(path[-1])) and path[-1] != "__typename"
    ]
    if not fields:
        return _with_note(result, text)

    def fitness(field: tuple[tuple[str | int, ...], str]) -> tuple[bool, bool, int]:
        name = snake(str(field[0][-1])).removesuffix("s")
        return name.endswith(_PROSE_FIELDS), " " in field[1], len(field[1])

    (*steps, last), old = max(fields, key=fitness)
    container = result = deepcopy(result)
    for step in steps:
        container = container[step]
    container[last] = f"{old}\n\n{text}"
    return result


def _with_note(value: Any, text: str) -> Any:
    """In the first record. A list or a map of records must not get an item of another type."""
    if isinstance(value, list):
        for place, item in enumerate(value):
            if (noted := _with_note(item, text)) is not item:
                return [*value[:place], noted, *value[place + 1 :]]
    elif isinstance(value, dict):
        if value and all(isinstance(item, dict) for item in value.values()):
            first = next(iter(value))
            return {**value, first: _with_note(value[first], text)}
        return {**value, "note": text}
    return value
