"""Which of a model's requests each tool call served. `parent` names only the model call."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.trace.links import Linker, Requested
from tooltape.trace.step import Step


def requests_served(steps: Sequence[Step]) -> dict[int, Requested]:
    """By the index of the tool call. A retry serves the same request as its first attempt."""
    linkers: dict[int, Linker] = {}
    served = {}
    for step in steps:
        if step.requested_tools:
            linkers.setdefault(step.index, Linker()).link(replace(step, messages=[]))
        linker = None if step.parent is UNSET else linkers.get(step.parent)
        if step.type == "tool_call" and linker and (request := linker.serve(step)):
            served[step.index] = request
    return served
