"""Which of a model's requests each tool call served. `parent` names only the model call."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.trace.links import Linker, Requested
from tooltape.trace.step import Step


def requests_served(steps: Sequence[Step]) -> dict[int, Requested]:
    """By the index of the tool call. A retry serves the same request as its first attempt."""
    linkers = {step.index: _linker(step) for step in steps if step.requested_tools}
    served = {}
    for step in steps:
        if step.type == "tool_call" and step.parent is not UNSET and step.parent in linkers:
            linked = linkers[step.parent].link(replace(step, parent=UNSET))
            if linked.parent is not UNSET:
                served[step.index] = Requested(step.parent, -1 - linked.parent)
    return served


def _linker(model_call: Step) -> Linker:
    """Each request poses as a model call of its own, numbered -1, -2 and so on."""
    linker = Linker()
    for position, tool in enumerate(model_call.requested_tools or ()):
        linker.link(replace(model_call, index=-1 - position, messages=[], requested_tools=[tool]))
    return linker
