"""Writes cases as commented YAML, in which recorded text can never become structure."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import count
from typing import Any

_WIDTH = 100
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)\Z)[A-Za-z_][A-Za-z0-9_./-]*")


def _visible(text: str) -> str:
    return "".join(
        c if c.isprintable() else f"\\u{ord(c):04x}" if ord(c) < 0x10000 else f"\\U{ord(c):08x}"
        for c in text
    )


def _key(key: Any) -> str:
    return str(key) if type(key) is int else _inline(str(key))


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    if isinstance(value, float):  # a case's reader takes an exponent only after a point
        return repr(value) if "." in repr(value) else f"{Decimal(repr(value)):.17e}"
    return _visible(json.dumps(value, ensure_ascii=False))


def comment(text: str, indent: str = "") -> list[str]:
    start = f"{indent}# "
    options: dict[str, Any] = {"initial_indent": start, "subsequent_indent": start}
    return textwrap.wrap(_visible(text), _WIDTH, break_on_hyphens=False, **options) or [start[:-1]]


def fields(data: Mapping[str, Any], notes: Mapping[str, str], indent: str = "") -> Iterator[str]:
    """The lines of a mapping. A note stands above the key that it names, here or under `expect`."""
    for key, value in data.items():
        if key in notes:
            yield from comment(notes[key], indent)
        name = f"{indent}{_key(key)}:"
        is_long = len(f"{name} {_inline(value)}") > _WIDTH
        if isinstance(value, dict) and value and (is_long or key == "expect"):
            yield name
            yield from fields(value, notes if key == "expect" else {}, indent + "  ")
        elif isinstance(value, list) and (is_long or any(isinstance(v, dict) for v in value)):
            yield name
            yield from (f"{indent}  - {_inline(item)}" for item in value)
        else:
            yield f"{name} {_inline(value)}"


def slug(text: str) -> str:
    """Fit for a case's id and a file's name."""
    return re.sub(r"[\W_]+", "-", text)[:40].strip("-") or "case"


def numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))
