"""A cassette's answers, by tool."""

from typing import Any, NamedTuple

from tooltape.convert.recorded_calls import RecordedCalls
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import FIELD_CHOOSERS
from tooltape.wire.fields import snake
from tooltape.wire.message import Response


class Sample(NamedTuple):
    """A recorded call with its whole answer."""

    call: ToolCall
    response: Response

    @property
    def result(self) -> Any:
        return self.call.result(self.response)


def samples_by_tool(recorded: RecordedCalls) -> dict[Any, list[Sample]]:
    """Whole answers, grouped so that those of a group should have one shape."""
    groups: dict[Any, list[Sample]] = {}
    for call, exchange in recorded.calls:
        if response := call.whole_response(exchange):
            groups.setdefault(group_of(call), []).append(Sample(call, response))
    return groups


def group_of(call: ToolCall) -> str:
    """The origin is left out, so that a named tool compares across hosts and ports."""
    address = [part for part in call.address if part != call.request.origin]
    chosen = {k: v for k, v in call.arguments.items() if snake(k).split("_")[0] in FIELD_CHOOSERS}
    return repr((call.name, address, sorted(chosen.items())))


def successes(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.call.succeeded(sample.response)]
