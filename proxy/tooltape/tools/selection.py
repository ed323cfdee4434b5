"""Picking calls by tool and arguments, as fault rules, stubs and cases all do."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from typing import Any

from tooltape.tools.call import ToolCall


def name_fits(name: str, patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def is_named(call: ToolCall, patterns: Sequence[str]) -> bool:
    """No pattern means every tool. What is no tool must be named, by its name or its type."""
    if call.type == "tool_call":
        return not patterns or name_fits(call.name, patterns)
    return call.type in patterns or name_fits(call.name, [p for p in patterns if p.strip("*")])


def as_number(value: Any) -> Decimal | None:
    """Of a number, or of its text."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = Decimal(value if isinstance(value, str) else repr(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def includes(actual: Any, expected: Any) -> bool:
    """A subset at every depth, where a number equals its text. Lists keep their length."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            str(key) in actual and includes(actual[str(key)], item)
            for key, item in expected.items()
        )
    if isinstance(expected, list):
        same_length = isinstance(actual, list) and len(actual) == len(expected)
        return same_length and all(map(includes, actual, expected))
    if isinstance(actual, bool) or isinstance(expected, bool):
        return str(actual).lower() == str(expected).lower()
    if isinstance(actual, str) and isinstance(expected, str):
        return actual == expected
    number = as_number(expected)
    return actual is expected if number is None else as_number(actual) == number
