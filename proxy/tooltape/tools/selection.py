"""Picking calls by tool and arguments, as fault rules, stubs and cases all do."""

import operator
import re
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from typing import Any

from tooltape.config_files import check_regex
from tooltape.tools.call import ToolCall
from tooltape.tools.documents import with_documents_opened
from tooltape.tools.protocols.actions import spellings
from tooltape.wire import embedded, xmltext

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def name_fits(name: str, patterns: Sequence[str]) -> bool:
    return any(n == p or fnmatchcase(n, p) for n in spellings(name) for p in patterns)


def call_fits(name: str, arguments: dict[str, Any], patterns: Sequence[str]) -> bool:
    """`GET shop.test/reports/{id}` also answers to its name with the day in it."""
    if name_fits(name, patterns):
        return True
    day = arguments.get("id")
    if not (isinstance(day, str) and _DAY.fullmatch(day) and "{id}" in name):
        return False
    dated = name.replace("{id}", day).replace("{id2}", "{id}").replace("{id3}", "{id2}")
    return name_fits(dated, patterns)


def is_named(call: ToolCall, patterns: Sequence[str]) -> bool:
    """No pattern means every tool. What is no tool must be named, by its name or its type."""
    if call.type == "tool_call":
        return not patterns or call_fits(call.name, call.arguments, patterns)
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


def _ordered(compare: Callable[[Decimal, Decimal], bool]) -> Callable[[Any, Any], bool]:
    def holds(actual: Any, bound: Any) -> bool:
        left, right = as_number(xmltext.text_of(actual)), as_number(bound)
        return left is not None and right is not None and compare(left, right)

    return holds


_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": _ordered(operator.gt),
    "$gte": _ordered(operator.ge),
    "$lt": _ordered(operator.lt),
    "$lte": _ordered(operator.le),
    "$ne": lambda actual, other: not includes(actual, other),
    "$in": lambda actual, others: any(includes(actual, other) for other in others),
    "$nin": lambda actual, others: not any(includes(actual, other) for other in others),
    "$regex": lambda actual, regex: bool(re.search(str(regex), str(xmltext.text_of(actual)))),
}
_SLIP = re.compile(
    r"[<>!]=?|\$([gl][te]+|n?eq?|n?in|not(_?in)?|re(gexp?)?|contains|exists)", re.IGNORECASE
)


def is_comparison(expected: Any) -> bool:
    return isinstance(expected, dict) and bool(expected) and expected.keys() <= _COMPARISONS.keys()


def check_comparisons(arguments: dict[str, Any]) -> dict[str, Any]:
    """A prohibition with a slip in its comparison would silently forbid nothing."""
    for name, expected in arguments.items():
        _check_value(name, expected)
    return arguments


def _check_value(name: str, expected: Any) -> None:
    if isinstance(expected, list):
        for item in expected:
            _check_value(name, item)
    if not isinstance(expected, dict):
        return
    for key, bound in expected.items():
        if f"${key}" in _COMPARISONS and all(f"${k}" in _COMPARISONS for k in expected):
            raise ValueError(f"{name}: write the comparison as '${key}'")
        # Any other `$` name may be the API's own, such as `$ref` or `$set`.
        if key not in _COMPARISONS and (
            expected.keys() & _COMPARISONS.keys() or _SLIP.fullmatch(str(key))
        ):
            raise ValueError(f"{name}: '{key}' is no comparison; use {', '.join(_COMPARISONS)}")
        if key in ("$in", "$nin") and not isinstance(bound, list):
            raise ValueError(f"{name}: {key} takes a list")
        if key in ("$gt", "$gte", "$lt", "$lte") and as_number(bound) is None:
            raise ValueError(f"{name}: {key} takes a number")
        if key == "$regex":
            check_regex(str(bound))
        _check_value(name if key in _COMPARISONS else key, bound)


def includes(actual: Any, expected: Any, *, in_any_item: bool = False) -> bool:
    """A subset at every depth, where a number equals its text. Lists keep their length.

    A text that spells a document, such as XML, is compared by field if fields are expected.
    With `in_any_item`, as for a prohibition, one value is also found among several, such as those
    of a repeated XML element.
    """
    is_one_of_several = in_any_item and isinstance(actual, list) and not isinstance(expected, list)
    if is_one_of_several and any(includes(item, expected, in_any_item=True) for item in actual):
        return True
    if (
        isinstance(actual, str)
        and isinstance(expected, dict | list)
        and not is_comparison(expected)
    ):
        found = embedded.fields_in(actual)
        actual = embedded.mail_in(actual) if found is actual else found
    elif not isinstance(expected, dict):
        actual = xmltext.text_of(actual)
    # An API's own filter may be spelled like a comparison, and is then matched as it stands.
    if is_comparison(expected) and not (isinstance(actual, dict) and actual.keys() & expected):
        return all(_COMPARISONS[name](actual, bound) for name, bound in expected.items())
    if isinstance(expected, dict):
        if not isinstance(actual, dict):
            return False
        if not expected.keys() <= actual.keys():
            actual = with_documents_opened(actual) | actual
        return all(
            str(key) in actual and includes(actual[str(key)], item, in_any_item=in_any_item)
            for key, item in expected.items()
            if key != xmltext.ORDER  # a subset leaves elements out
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
