"""The values that calls and answers show, each under the names by which a read may take it.

{"orders": [{"id": 7}]}         7 is an `order`
{"order_ids": [7]}              so is this
{"id": 7}, from `get_order`     and this
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tooltape.tools.conventions import DISTINCTIVE, NAMING_SUFFIX, READ_VERBS, WRAPPERS, WRITE_VERBS
from tooltape.wire.fields import snake

Scalar = str | int
_LONGEST_VALUE, _MOST_WORDS = 100, 4
_COMMAND = re.compile(rf"({WRITE_VERBS.pattern}|alter|truncate|remove|replace|call|exec)\b")
_PLURAL = re.compile(r"(?<=[^aeiou])ies$|(?<=ss|ch|sh)es$|(?<=x)es$|(?<![su])s$")
_NO_NOUN = re.compile(rf"{READ_VERBS.pattern}|details?|all|api|v\d+|\d+")


class Record(NamedTuple):
    """The values of one object of an answer, or one item of a bare list."""

    values: dict[str, Scalar]
    """By `stem`."""
    around: dict[str, Scalar]
    """Those of the objects that hold it."""


@lru_cache(maxsize=8192)
def stem(field: str) -> str:
    """`orderId`, `order_ids` and `orders` all give `order`. A bare `id` gives nothing."""
    name = NAMING_SUFFIX.sub("", snake(field))
    return _PLURAL.sub(lambda end: "y" * (end[0] == "ies"), name)


def noun_in(name: str) -> str:
    """What a tool or a path is about: `get_order_details` and `/v1/orders/{id}` give `order`."""
    words = snake(re.sub(r"\{.*?\}", "", name).rpartition(" ")[2]).partition("_by_")[0].split("_")
    nouns = [word for word in words if word and not _NO_NOUN.fullmatch(word)]
    nouns = [word for word in nouns if not WRITE_VERBS.fullmatch(word)] or nouns
    return stem(nouns[-1]) if nouns else ""


def label(field: str, noun: str) -> str:
    """The stem of a field in a record about `noun`."""
    return stem(field) or (noun if snake(field).startswith("id") else f"{noun}_{snake(field)}")


def is_value(value: Any) -> bool:
    return type(value) is int or (type(value) is str and 0 < len(value) <= _LONGEST_VALUE)


def may_be_a_command(value: Scalar) -> bool:
    """A read that runs a query must not be handed `DELETE FROM orders`, as a write was."""
    words = str(value).lower().split()
    return len(words) > _MOST_WORDS or (len(words) > 1 and bool(_COMMAND.match(words[0])))


def records_in(value: Any, noun: str, around: dict[str, Scalar] | None = None) -> Iterator[Record]:
    around = around or {}
    if isinstance(value, list):
        for item in value:
            yield from records_in(item, noun, around)
    elif isinstance(value, dict):
        values = {label(field, noun): item for field, item in value.items() if is_value(item)}
        if values:
            yield Record(values, around)
        for field, item in value.items():
            if isinstance(item, dict | list):
                if is_key := bool(DISTINCTIVE.fullmatch(field)):  # the id of what it holds
                    yield Record({noun: field}, around | values)
                inner = noun if is_key or WRAPPERS.fullmatch(stem(field) or "data") else stem(field)
                yield from records_in(item, inner, around | values)
    elif is_value(value):
        yield Record({noun: value}, around)
