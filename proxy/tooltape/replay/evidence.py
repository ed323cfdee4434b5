"""What recordings show of which writes change a call's answer, whatever their ids."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from tooltape.replay.gist import gist_of, settled_gist_of
from tooltape.replay.history import Recorded, WriteHistory
from tooltape.replay.relations import ALL_WRITES, Subject, maybe_related_to, related_to
from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import UNTELLING_STATUSES

_BEFORE_ALL = -(2**63)


class _Sighting(NamedTuple):
    """A recording that says something of what the API held."""

    order: int
    status: int
    result: Any
    is_refusal: bool

    def agrees_with(self, other: "_Sighting") -> bool:
        return (self.status, gist_of(self.result)) == (other.status, gist_of(other.result))


def _sightings(
    call: ToolCall, recordings: Sequence[Recorded]
) -> Iterator[tuple[WriteHistory, list[_Sighting]]]:
    """For each cassette that has a write, in order."""
    for history, some in groupby(recordings, attrgetter("history")):
        sightings = []
        for recorded in sorted(some, key=attrgetter("order")) if history.writes else ():
            # Anything may have happened between the run and a widened read.
            response = None if recorded.is_widened else call.whole_response(recorded.exchange)
            if response and response.status < 500 and response.status not in UNTELLING_STATUSES:
                is_refusal = call.committed(response, "complete") is False
                result = call.result(response)
                sightings.append(_Sighting(recorded.order, response.status, result, is_refusal))
        yield history, sightings


def tools_that_change(call: ToolCall, recordings: Sequence[Recorded]) -> set[Subject]:
    """The tools that wrote while its answer changed, where no related write explains that.

    A refused write is such a change too: earlier writes may have used up what it needed.
    """
    tools: set[Subject] = set()
    for history, seen in _sightings(call, recordings):
        if call.effect == "read":
            spans = [(a.order, b.order) for a, b in pairwise(seen) if not a.agrees_with(b)]
        else:
            spans = [(_BEFORE_ALL, s.order) for s in seen if s.is_refusal and s.status != 404]
        if not spans:
            continue
        related = related_to(call) + maybe_related_to(call, (s.result for s in seen))
        for start, end in spans:
            if history.state_before(start, related) == history.state_before(end, related):
                states = (history.state_before(order, history.tools) for order in (start, end))
                tools.update(t for t, a, b in zip(history.tools, *states, strict=True) if a != b)
    return tools


def harmless_writes(read: ToolCall, recordings: Sequence[Recorded]) -> frozenset[bytes]:
    """The writes that, one at a time, left its answer as it was before any write."""
    harmless: set[bytes] = set()
    for history, seen in _sightings(read, recordings):
        passed = 0
        for position, sighting in enumerate(seen):
            writes = history.state_before(sighting.order, [ALL_WRITES])[0].writes
            # Two writes between two answers may have undone each other.
            if writes > passed + bool(position) or not sighting.agrees_with(seen[0]):
                break
            harmless.update(history.commits.calls[passed:writes])
            passed = writes
    return frozenset(harmless)


def lone_changers(
    read: ToolCall, recordings: Sequence[Recorded]
) -> Iterator[tuple[WriteHistory, int]]:
    """The order of each write that stands alone between two different answers."""
    for history, seen in _sightings(read, recordings):
        for before, after in pairwise(seen):
            first, end = (bisect_left(history.write_orders, s.order) for s in (before, after))
            if end == first + 1 and settled_gist_of(before.result) != settled_gist_of(after.result):
                yield history, history.write_orders[first]


def tools_whose_repeats_add(history: WriteHistory) -> Iterator[str]:
    """Those that answered the same write twice in a row with different ids."""
    for (one, first), (other, again) in pairwise(history.write_calls()):
        answers = [one.whole_response(exchange) for exchange in (first, again)]
        if one.key == other.key and one.request.caller == other.request.caller:
            results = [one.result(answer) for answer in answers if answer and one.succeeded(answer)]
            ids = [set(id_fields(gist_of(result))) for result in results]
            if len(ids) == 2 and ids[0] - ids[1] and ids[1] - ids[0]:
                yield one.name
