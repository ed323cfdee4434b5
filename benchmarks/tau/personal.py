"""The airline's personal fields, known here by name, independently of the sanitizer."""

import json
import re
from collections.abc import Iterator
from typing import Any

FIELDS = frozenset({"first_name", "last_name", "address1", "address2", "dob", "email"})
EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def parsed(text: str) -> Any:
    return json.loads(text) if text.startswith(("{", "[")) else text


def values_in(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """Each personal field at any depth with its value, and each e-mail address in any text."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from values_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from values_in(item, field)
    elif isinstance(value, str) and value and field in FIELDS:
        yield field, value
    elif isinstance(value, str):
        yield from (("email", address) for address in EMAIL.findall(value))


def masked(value: Any) -> Any:
    """With nothing in its personal fields, so that all else can be compared."""
    if isinstance(value, dict):
        return {name: None if name in FIELDS else masked(item) for name, item in value.items()}
    return [masked(item) for item in value] if isinstance(value, list) else value
