"""Runs each handler against the recordings of its tool, each in the state in which it was made."""

from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import Any

from msgspec import UNSET, Struct

from tooltape.replay.handlers.fresh import swapped
from tooltape.replay.handlers.run import Attempt, HandlerSet, RunHandlers
from tooltape.replay.history import Recorded
from tooltape.replay.state import WriteState
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Difference, HandlerCount
from tooltape.wire import jsontext
from tooltape.wire.message import Response


class Mismatch(Struct, omit_defaults=True):
    """A recording that a handler does not reproduce."""

    cassette: str
    order: int
    arguments: dict[str, Any]
    problem: str = ""
    """Why the handler gave no answer, if it gave none."""
    field: str = ""
    """Or else the first field in which its answer differs. A side that lacks it is unset."""
    recorded: Any = UNSET
    handler: Any = UNSET


class Verification(Struct):
    """How one tool's handler fares against its recordings."""

    tool: str
    handler: str
    recordings: int = 0
    reproduced: int = 0
    left_out: int = 0
    """Further recordings that show no rule: outages, rate limits, retries of a key, no answer."""
    fresh_fields: list[str] = []
    """Where a value from `world.new_id()` or `world.now` was taken for the recorded one."""
    differences: list[Mismatch] = []


def verify(handlers: HandlerSet, tools: Collection[str] = ()) -> list[Verification]:
    """Of these tools, or else of all that have a handler."""
    results = {t: Verification(t, name) for t, name in handlers.names.items()}
    keys = (key for tool in tools or results for key in handlers.index.keys_by_tool.get(tool, ()))
    wanted = {recorded.history for key in keys for recorded in handlers.index.by_key[key]}
    for history in sorted(wanted, key=attrgetter("name")):
        run = RunHandlers(handlers, WriteState(), handlers.sanitizer(), 0)
        for recorded, call, attempt in run.follow(history):
            if attempt and (response := call.whole_response(recorded.exchange)):
                _judge(attempt, call, response, recorded, results[call.name], run)
            else:
                results[call.name].left_out += 1
    return [result for tool, result in results.items() if not tools or tool in tools]


def count_of(handlers: HandlerSet, tool: str) -> HandlerCount:
    """What goes with each answer that rests on this tool's handler."""
    if tool not in handlers.counts:
        (result,) = verify(handlers, [tool])
        handlers.counts[tool] = result.reproduced, result.recordings
    return HandlerCount(tool, handlers.names[tool], *handlers.counts[tool])


def _judge(
    attempt: Attempt,
    call: ToolCall,
    response: Response,
    recorded: Recorded,
    result: Verification,
    run: RunHandlers,
) -> None:
    result.recordings += 1
    mismatch = Mismatch(recorded.history.name, recorded.order, call.arguments, attempt.problem)
    if attempt.response:
        if not (difference := first_difference(attempt, call, response)):
            result.reproduced += 1
            fresh = _differences(call.result(attempt.response), call.result(response), ())
            result.fresh_fields = sorted({*result.fresh_fields, *(each.field for each in fresh)})
            return
        # Sanitized whole, while its fields still say what they hold.
        clean = run.shared.sanitizer().response(attempt.response, call.request).value
        shown = Attempt(call, attempt.tools, clean, attempt.is_refusal, swaps=attempt.swaps)
        difference = first_difference(shown, call, response) or Difference(difference.field)
        mismatch.field, mismatch.recorded = difference.field, difference.recorded
        mismatch.handler = difference.sent
    result.differences.append(mismatch)


def first_difference(attempt: Attempt, call: ToolCall, recorded: Response) -> Difference | None:
    """Between a handler's answer, as `sent`, and a recorded one."""
    assert attempt.response
    if attempt.response.status != recorded.status:
        return Difference("status", attempt.response.status, recorded.status)
    if (is_refused := not call.succeeded(attempt.response)) == call.succeeded(recorded):
        return Difference("refused", is_refused, not is_refused)
    result = swapped(call.result(attempt.response), attempt.swaps)
    return next(_differences(result, call.result(recorded), ()), None)


def _differences(mine: Any, theirs: Any, path: tuple[str | int, ...]) -> Iterator[Difference]:
    if isinstance(mine, list) and isinstance(theirs, list):
        mine, theirs = dict(enumerate(mine)), dict(enumerate(theirs))
    elif not (isinstance(mine, dict) and isinstance(theirs, dict)):
        is_unset = mine is UNSET or theirs is UNSET
        if is_unset or jsontext.canonical(mine) != jsontext.canonical(theirs):
            yield Difference(jsontext.dotted(("result", *path)), mine, theirs)
        return
    for key in theirs | mine:
        yield from _differences(mine.get(key, UNSET), theirs.get(key, UNSET), (*path, key))
