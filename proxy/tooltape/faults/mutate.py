from copy import deepcopy
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, Literal, Self

from pydantic import model_validator

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule, with_result
from tooltape.wire import jsontext
from tooltape.wire.jsonpath import JsonPath, find_slots

_TYPES = ("string", "number", "list")


class Mutate(Rule):
    """The API has changed a field."""

    breaks_schema = True
    needs_a_field = True

    fault: Literal["mutate"]
    path: JsonPath | None = None
    """A JSONPath into the result. By default the seed picks one field."""
    op: Literal["drop", "null", "rename", "retype"] | None = "drop"
    """What happens to it."""
    to: str | None = None
    """For `rename` the new name; for `retype` one of string, number and list."""

    keys_that_take_null = frozenset({"op"})  # YAML reads `op: null` as no value

    @model_validator(mode="after")
    def _knows_the_type(self) -> Self:
        if self.op == "retype" and self.to not in (None, *_TYPES):
            raise ValueError(f"'to' must be one of: {', '.join(_TYPES)}")
        return self

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        return with_result(
            replace(context.call, output_schema=None),
            true,
            partial(self._mutated, context.random.random()),
        )

    def _mutated(self, seed: float, result: Any) -> Any:
        if not isinstance(result, dict | list):
            return result
        result = deepcopy(result)
        slots = list(find_slots(self.path or "$..*", result))
        if self.path is None:
            names = {
                k for c, k in slots if isinstance(k, str) and not isinstance(c[k], dict | list)
            }
            chosen = Random(seed).choice(sorted(names)) if names else None
            slots = [slot for slot in slots if slot[1] == chosen]
        # Backwards, so that dropping one item of a list does not move the next.
        for container, key in reversed({(id(c), k): (c, k) for c, k in slots}.values()):
            if self.op == "drop":
                del container[key]
            elif self.op == "retype":
                container[key] = _retyped(container[key], self.to)
            elif self.op != "rename":
                container[key] = None
            elif isinstance(container, dict):
                container[self.to or f"{key}_v2"] = container.pop(key)
        return result


def _retyped(value: Any, to: str | None) -> Any:
    if not isinstance(value, str):
        is_scalar = not isinstance(value, dict | list)
        return {"list": [value], "number": int(value or 0) if is_scalar else 0}.get(
            to or "", jsontext.dump(value)
        )
    number = jsontext.parse(value)
    if to in (None, "number") and isinstance(number, int | float):
        return number
    return {"number": 0, "string": value}.get(to or "", [value])
