"""Which subjects a write touches, and which of them a call's answer depends on. See `state.py`."""

from collections.abc import Iterable, Iterator
from typing import Any

from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.wire.fields import snake
from tooltape.wire.jsontext import leaves

Subject = tuple[str, ...]


def touched_by(write: ToolCall, result: Any) -> Iterator[Subject]:
    yield from (("id", value) for value in write.ids)
    # Ids that only its answer shows: a new booking's, or the customer whom a refund credits.
    told = {value for name, value in id_fields(result) if name != "id" or len(value) > 4}
    yield from (("told", value) for value in told.difference(write.ids))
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
        *(("id", value) for value in call.ids),
        *([("unnamed" if is_apart else "below", *path)] if path else []),
        *(("whole", *path[:depth]) for depth in range(2, len(path))),
    )


def maybe_related_to(call: ToolCall, results: Iterable[Any]) -> tuple[Subject, ...]:
    """The subjects that only answers link to this call, such as the orders that a search lists."""
    about = snake(call.name)
    listed: set[str] = set()
    for result in results if call.effect == "read" else ():
        listed.update(v for k, v in id_fields(result) if snake(k).rpartition("_")[0] in about)
        # A bare list such as `"orders": ["A17"]`.
        in_lists = (v for path, v in leaves(result) if path and isinstance(path[-1], int))
        listed.update(value for value in in_lists if isinstance(value, str))
    return (
        *(("told", value) for value in call.ids),
        *(("id", value) for value in sorted(listed.difference(call.ids))),
    )
