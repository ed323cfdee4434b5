from collections.abc import Iterator

from tooltape.convert.drift.published import PublishedTools
from tooltape.convert.drift.samples import Sample, group_of, samples_by_tool, successes
from tooltape.convert.drift.shapes import ApiChange, against_values
from tooltape.convert.recorded_calls import RecordedCalls, endpoint_of
from tooltape.tools.call import ToolCall


class NewerCassette:
    """A later recording of the same API, with which recorded calls are compared."""

    def __init__(self, newer: RecordedCalls) -> None:
        self._groups = samples_by_tool(newer)
        self._lists = {
            endpoint: PublishedTools(tools, is_whole=endpoint in newer.listed_in_full)
            for endpoint, tools in newer.tool_lists.items()
        }
        self._names = {name for tools in newer.tool_lists.values() for name in tools}

    def compare(self, samples: list[Sample], recorded: RecordedCalls) -> list[ApiChange] | None:
        first = samples[0].call
        listing = self._lists.get(endpoint_of(first.request))
        if listing is None and not self._lists.keys() & recorded.tool_lists.keys():
            listing = self._moved_server(first, recorded)
        listed = listing.compare(samples, recorded) if listing else None
        if not (newer := self._groups.get(group_of(first))):
            return listed
        if all(sample.response.status in (405, 410) for sample in newer):
            return [ApiChange("gone", "", f"it now answers {newer[0].response.status}")]
        changes = [*(listed or []), *_newly_required(samples, newer)]
        fine = successes(newer)
        for status in {sample.response.status for sample in samples}:
            old = [sample.result for sample in samples if sample.response.status == status]
            new = [sample for sample in fine if sample.response.status == status] or fine
            changes += against_values(old, [sample.result for sample in new])
        return changes

    def _moved_server(self, call: ToolCall, recorded: RecordedCalls) -> PublishedTools | None:
        """The same server on another host or port, known by its tools."""
        known = {call.name, *recorded.tool_lists.get(endpoint_of(call.request), ())}
        is_same = len(self._lists) == 1 and not known.isdisjoint(self._names)
        return next(iter(self._lists.values())) if is_same else None


def _newly_required(old: list[Sample], new: list[Sample]) -> Iterator[ApiChange]:
    """A request that used to work is refused, and all that work now carry a further argument."""
    worked = {sample.call.key: sample.call for sample in old}
    if fine := successes(new):
        always = set.intersection(*(set(sample.call.counted) for sample in fine))
        for call, response in new:
            if response.status in (400, 422) and call.key in worked:
                for name in sorted(always - call.arguments.keys()):
                    yield ApiChange("required", f"arguments.{name}")
