"""The arguments of a call that a case can expect to see again."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from tooltape.replay.made.forms import TIME, readings, seconds_of
from tooltape.replay.page import Page
from tooltape.replay.wording import Place, is_aside, wording_of
from tooltape.tools.arguments import counted_arguments
from tooltape.tools.call import ToolCall
from tooltape.tools.selection import check_comparisons
from tooltape.tools.settings import Tool
from tooltape.wire import jsontext, xmltext
from tooltape.wire.message import Response

_SAME_MOMENT_S = 60


def _is_the_time(value: Any, called_at: str | None) -> bool:
    if not TIME.fullmatch(text := str(value)) or (now_s := seconds_of(called_at)) is None:
        return False
    return any(abs(moment - now_s) < _SAME_MOMENT_S for moment in readings(text, None))


def stable_arguments(
    arguments: dict[str, Any], tool: Tool, called_at: str | None, made: Collection[str] = ()
) -> dict[str, Any]:
    """Without keys, signatures, loose text, the time of the call, and what the client `made`."""
    ignoring = tool.model_copy(update={"ignore": [*tool.ignore, *tool.loose]})
    counted = counted_arguments(arguments, ignoring)
    fresh = {
        place
        for place, leaf in jsontext.leaves(counted)
        if _is_the_time(leaf, called_at) or any(text in str(leaf) for text in made)
    }
    stable: dict[str, Any] = without(counted, fresh)
    return stable


def tolerated(call: ToolCall, response: Response | None) -> set[Place]:
    """The arguments in which a tolerant run may differ: a write's wording, a read's page."""
    if not call.is_ledger_write:
        page = Page.read(call, response) if response else None
        return set(page.paging.places.values()) if page else set()
    blanks = (place for place, leaf in jsontext.leaves(call.counted) if leaf in (None, ""))
    places = {*wording_of(call), *(place for place in blanks if is_aside(call, place))}
    return places | {place[:-1] for place in places if place[-1] == xmltext.TEXT}


def without(value: Any, places: Collection[Place], here: Place = ()) -> Any:
    """A pattern's list keeps its length, so an item that goes leaves room for anything."""
    if isinstance(value, list):
        return [
            {"$nin": []} if (*here, n) in places else without(item, places, (*here, n))
            for n, item in enumerate(value)
        ]
    if not isinstance(value, dict):
        return value
    kept = {k: without(v, places, (*here, k)) for k, v in value.items() if (*here, k) not in places}
    return {k: v for k, v in kept.items() if v != {} or value[k] == {}}


def as_pattern(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """As a case would name the call. A filter such as `{gt: 5}` has no spelling there."""
    kept: dict[str, Any] = {}
    for name, value in arguments.items():
        with suppress(ValueError):
            kept |= check_comparisons({name: value})
    return {"tool": tool, **({"arguments": kept} if kept else {})}
