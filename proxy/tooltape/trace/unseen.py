"""The tools that models asked for, and which of them never showed up as a call.

A model asks for `refund_order` with `{"order": 1042}`. If `POST api/refunds` follows with that
order, the request was seen. If nothing follows, the tool ran in the agent's own process, or the
agent declined to run it: a trace cannot tell which.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import UNSET

from tooltape.trace.links import Linker, Requested
from tooltape.trace.step import Step
from tooltape.wire import jsontext


class ToolRequest(NamedTuple):
    """A tool that a model's answer asked for."""

    name: str
    arguments: Any
    """An object, or the model's own text where that is no JSON."""
    model_call: int
    """The index of the model's step."""
    calls: list[Step]
    """Those that served it."""


def tool_requests(steps: Sequence[Step]) -> list[ToolRequest]:
    """Linked anew, since `parent` may name a span, or be unset if the call outran a stream."""
    linker = Linker()
    requests: dict[Requested, ToolRequest] = {}
    for step in sorted(steps, key=lambda step: step.index):
        if step.messages is not UNSET:
            linker.link(step)
            for position, tool in enumerate(step.requested_tools or ()):
                request = ToolRequest(tool["name"], tool["arguments"], step.index, [])
                requests[Requested(step.index, position)] = request
        elif step.type == "tool_call" and (place := linker.serve(step)):
            requests[place].calls.append(step)
    return list(requests.values())


def unseen_requests(steps: Sequence[Step]) -> list[ToolRequest]:
    """One call does for equal requests, as after a model call that was retried.

    A step serves one request at most, so take batches apart first.
    """
    requests = tool_requests(steps)
    seen = {_identity(request) for request in requests if request.calls}
    return [request for request in requests if _identity(request) not in seen]


def _identity(request: ToolRequest) -> bytes:
    return jsontext.canonical([request.name, request.arguments])
