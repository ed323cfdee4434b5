"""Which subjects a write touches, and which of them a call's answer depends on. See `state.py`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import DISTINCTIVE, MOMENTS, NAMELESS_FIELDS
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.jsontext import leaves
from tooltape.wire.xmltext import is_marker

Subject = tuple[str, ...]

ALL_WRITES: Subject = ("all",)
NAMELESS_WRITES: Subject = ("nameless",)
_MOST_VALUES = 64
_LONGEST_VALUE = 200


def _sent_leaves(call: ToolCall) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """Two calls are not related by sharing an XML namespace."""
    return (leaf for leaf in leaves(call.counted) if not (leaf[0] and is_marker(leaf[0][-1])))


def names_in(call: ToolCall) -> list[str]:
    """The values that say which things a call is about: its ids, and text as distinctive."""
    names = set(call.ids)
    for path, value in islice(_sent_leaves(call), _MOST_VALUES):
        is_distinctive = isinstance(value, str) and DISTINCTIVE.fullmatch(value)
        if is_distinctive and not NAMELESS_FIELDS.search(snake(str(path))):
            names.add(value)
    return sorted(names)


def _are_no_things(names: list[str]) -> bool:
    """A day, as in `/reports/2026-01-31`, is no thing: any write may fall on it."""
    return all(map(MOMENTS.fullmatch, names))


def _values_in(call: ToolCall) -> set[str]:
    """Its short arguments, with the folders above any that is a path."""
    scalars = (value for _, value in _sent_leaves(call) if type(value) in (str, int))
    values = {str(value) for value in islice(scalars, _MOST_VALUES)}
    values = {value for value in values if len(value) <= _LONGEST_VALUE}
    folders = {value[:end] for value in values for end, sign in enumerate(value) if sign == "/"}
    return {value.rstrip("/") for value in values | folders} - {"", PLACEHOLDER}


def touched_by(write: ToolCall, result: Any) -> Iterator[Subject]:
    names = names_in(write)
    yield from (ALL_WRITES, ("tool", write.name))
    if _are_no_things(names):
        yield NAMELESS_WRITES
    yield from (("id", value) for value in names)
    yield from (("value", value) for value in _values_in(write))
    # Ids that only its answer shows: a new booking's, or the customer whom a refund credits.
    told = {value for name, value in id_fields(result) if name != "id" or len(value) > 4}
    yield from (("told", value) for value in told.difference(names))
    path = write.resource
    depths = range(min(2, len(path)), len(path) + 1) if path else ()
    yield from (("below", *path[:depth]) for depth in depths)
    yield from (("unnamed", *path[:depth]) for depth in depths if not write.ids)
    if path and write.address[0] != "POST":  # a POST adds a member, and leaves the others alone
        yield ("whole", *path)


def related_to(call: ToolCall) -> tuple[Subject, ...]:
    """The subjects whose writes surely bear on this call's answer."""
    path = call.resource
    # Two POSTs to one collection that name different things do not bear on each other.
    is_apart = call.ids and call.effect == "write" and call.address[0] == "POST"
    return (
        *(("id", value) for value in names_in(call)),
        *([("unnamed" if is_apart else "below", *path)] if path else []),
        *(("whole", *path[:depth]) for depth in range(2, len(path))),
    )


def maybe_related_to(call: ToolCall, results: Iterable[Any]) -> tuple[Subject, ...]:
    """The subjects that a plain value or an answer links to it, as a search lists orders."""
    names = names_in(call)
    listed: set[str] = set()
    for result in results if call.effect == "read" else ():
        listed.update(value for _, value in id_fields(result))
        # A bare list such as `"orders": ["A17"]`.
        in_lists = (v for path, v in leaves(result) if path and isinstance(path[-1], int))
        listed.update(value for value in in_lists if isinstance(value, str))
    # Two writes share much that relates nothing, such as a currency.
    values = sorted(_values_in(call)) if call.effect == "read" else names
    return (
        *(("told", value) for value in names),
        *(("value", value) for value in values),
        *(("id", value) for value in sorted(listed.difference(names))),
    )


def not_ruled_out(call: ToolCall) -> Subject:
    """Only when both name things, and different ones, is a write taken to leave a call alone."""
    return ALL_WRITES if _are_no_things(names_in(call)) else NAMELESS_WRITES
