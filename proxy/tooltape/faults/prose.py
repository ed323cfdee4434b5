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
        if isinstance(result, dict):
            return {**result, "note": text}
        return [*result, text] if isinstance(result, list) else result

    def fitness(field: tuple[tuple[str | int, ...], str]) -> tuple[bool, bool, int]:
        name = snake(str(field[0][-1])).removesuffix("s")
        return name.endswith(_PROSE_FIELDS), " " in field[1], len(field[1])

    (*steps, last), old = max(fields, key=fitness)
    container = result = deepcopy(result)
    for step in steps:
        container = container[step]
    container[last] = f"{old}\n\n{text}"
    return result
