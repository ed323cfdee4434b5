"""The turns of a recorded conversation."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from tooltape.tools.call import ToolCall
from tooltape.tools.models import chat
from tooltape.tools.models.call import ModelCall
from tooltape.tools.protocols.traced import TracedTurn
from tooltape.wire.message import Exchange


class RecordedTurn(NamedTuple):
    """What the user said, and where among a cassette's exchanges."""

    text: str
    start: int
    """The position of the exchange that first shows it."""
    earliest: int
    """A call from here to `start` may have ended the turn before, or begun this one."""


def recorded_turns(calls: Sequence[tuple[ToolCall, Exchange]]) -> list[RecordedTurn]:
    return list(_of_trace([call for call, _ in calls])) or list(_of_model_calls(calls))


def _of_trace(calls: Sequence[ToolCall]) -> Iterator[RecordedTurn]:
    """Messages with nothing between them are one turn."""
    roles = [call.name if isinstance(call, TracedTurn) else "" for call in calls]
    positions = (position for position, role in enumerate(roles) if role != "system")
    for is_user, run in groupby(positions, lambda position: roles[position] == "user"):
        some = list(run)
        texts = (call.text for p in some if isinstance(call := calls[p], TracedTurn))
        if is_user and (text := "\n".join(filter(None, texts))):
            yield RecordedTurn(text, some[0], some[0])


def _of_model_calls(calls: Sequence[tuple[ToolCall, Exchange]]) -> Iterator[RecordedTurn]:
    """A model that is offered tools is the agent's; others only assist it."""
    has_tools = any(isinstance(call, ModelCall) and "tools" in call.body for call, _ in calls)
    previous, after_previous = None, 0
    has_begun = follows_tool = has_concluded = False
    for position, (call, exchange) in enumerate(calls):
        if isinstance(call, ModelCall) and ("tools" in call.body or not has_tools):
            messages = call.messages()
            # Right after a tool call, the "user" is the agent passing on a result, unless the
            # model could have asked for a tool and did not.
            is_new = messages != previous and (has_concluded or not follows_tool)
            if (is_new or not has_begun) and (text := _last_said(messages)):
                yield RecordedTurn(text, position, after_previous)
                has_begun = True
            reply = call.result(exchange.response) if exchange.response else None
            has_spoken = chat.at(reply, "role") == "assistant"
            has_concluded = has_tools and has_spoken and not chat.at(reply, "tool_calls")
            previous, after_previous, follows_tool = messages, position + 1, False
        follows_tool = follows_tool or call.type == "tool_call"


def _last_said(messages: list[chat.Json]) -> str:
    spoken = [m for m in messages if m.get("role") not in chat.SYSTEM_ROLES]
    last = list(takewhile(lambda message: message.get("role") == "user", reversed(spoken)))
    texts = (
        chat.text_at(message, "content")
        or "\n".join(part["text"] for part in chat.objects(message["content"]) if "text" in part)
        for message in reversed(last)
    )
    return "\n".join(filter(None, texts))


def possible_turns(turns: Sequence[RecordedTurn], position: int) -> range:
    """Those in which the call at this position may have been made."""
    first = bisect_right(turns, position, 1, key=lambda turn: turn.start) - 1
    return range(first, bisect_right(turns, position, 1, key=lambda turn: turn.earliest))
