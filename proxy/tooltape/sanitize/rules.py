import re
from dataclasses import dataclass, field
from typing import Any

from tooltape.wire.jsonpath import find_slots

KEEP, SECRET = "keep", "secret"

Slot = tuple[int, str | int]
"""The identity of an object or list, and a key or index in it."""


@dataclass(frozen=True)
class Rules:
    """What the user's settings say of fields and patterns: KEEP, SECRET or the name of a kind."""

    by_field: dict[str, str] = field(default_factory=dict)
    by_path: dict[str, str] = field(default_factory=dict)
    by_pattern: dict[re.Pattern[str], str] = field(default_factory=dict)

    def select(self, document: Any) -> dict[Slot, str]:
        return {
            (id(container), key): rule
            for path, rule in self.by_path.items()
            for container, key in find_slots(path, document)
        }
