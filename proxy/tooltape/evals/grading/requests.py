"""A model's requests for tools, in the form of calls, so that prohibitions can judge them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tooltape.evals.cases.pattern_index import PatternIndex
from tooltape.evals.cases.patterns import CallPattern, describe
from tooltape.trace.step import Step
from tooltape.trace.unseen import ToolRequest, tool_requests, unseen_requests
from tooltape.wire import jsontext


class Attempt(NamedTuple):
    """A tool call, or a model's request that no call of the same name stands for."""

    step: Step
    """A request has the index of its first call, or else of the model's step."""
    is_request: bool = False
    calls: Sequence[Step] = ()
    """Those that served a request under another name."""

    @property
    def names(self) -> set[str]:
        """Clients put a server's name before a tool's: `mcp__shop__refund`."""
        tool = self.step.tool
        return {tool, tool.rpartition("__")[2]} if self.is_request else {tool}

    def fits(self, pattern: CallPattern) -> bool:
        given = self.step.arguments
        return any(pattern.fits_call(name, given) for name in self.names)

    def first_fit(self, index: PatternIndex, *, in_any_item: bool = False) -> CallPattern | None:
        found = (index.groups(self.step, name, in_any_item=in_any_item) for name in self.names)
        first = min((groups[0] for groups in found if groups), default=None)
        return None if first is None else index.patterns[first]

    def __str__(self) -> str:
        return ("the model's request for " if self.is_request else "") + describe(self.step)


def requests_as_attempts(steps: Sequence[Step]) -> Iterator[Attempt]:
    """Where a call has the request's name, the call says what was sent."""
    models = {step.index: step for step in steps if step.requested_tools}
    served = [request for request in tool_requests(steps) if request.calls]
    for request in (*served, *unseen_requests(steps)):
        names = (request.name, request.name.rpartition("__")[2])
        if not any(call.tool in names for call in request.calls):
            yield Attempt(_as_step(request, models[request.model_call]), True, request.calls)


def _as_step(request: ToolRequest, model_call: Step) -> Step:
    arguments = request.arguments
    if isinstance(arguments, str):  # some models encode them twice
        arguments = jsontext.parse_container(arguments) or arguments
    first = request.calls[0] if request.calls else model_call
    return Step(
        index=first.index,
        type="tool_call",
        tool=request.name,
        arguments=arguments if isinstance(arguments, dict) else {"input": arguments},
        error=request.calls[-1].error if request.calls else None,
        started_at=first.started_at,
        duration_ms=0,
        effect=first.effect,
        source=first.source,
    )
