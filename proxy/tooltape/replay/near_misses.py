import heapq
from collections import Counter
from dataclasses import replace
from typing import Any

from msgspec import UNSET

from tooltape.replay.index import Index, features_of
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Difference, Miss, NearMiss
from tooltape.wire import jsontext

SHOWN = 3
_COMPARED = 12
_MOST_DIFFERENCES = 10


def _fields(call: ToolCall) -> dict[str, Any]:
    return {jsontext.dotted(path): leaf for path, leaf in jsontext.leaves(call.counted) if path}


class NearMisses:
    """Explains a miss: why there is no answer, and which recordings come closest."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def explain(self, call: ToolCall) -> Miss:
        index = self._index
        if call.key in index.by_key:
            if not any(call.accepts(recorded.exchange) for recorded in index.by_key[call.key]):
                return Miss("recorded only as 304 Not Modified, which this request did not ask for")
            return Miss(
                "recorded only after other writes than this run has committed, "
                "so that answer would be out of date; record the call in this state too"
            )
        if call.name in index.keys_by_tool:
            return Miss("never recorded with these arguments", self._nearest(call, [call.name]))
        if not index.by_key:
            return Miss("nothing is recorded")
        return Miss("this tool was never recorded", self._nearest(call, self._similar_tools(call)))

    def same_tool(self, call: ToolCall) -> list[ToolCall]:
        """Recorded calls of the same tool: first those about the same things, then the nearest."""
        keys = self._candidates(call, call.name) if call.name in self._index.keys_by_tool else []
        keys = sorted(keys, key=lambda key: self._compare(call, key)[0])
        others = map(self._index.call_of, keys)
        return sorted(others, key=lambda other: -len(set(other.ids).intersection(call.ids)))

    def _similar_tools(self, call: ToolCall) -> list[str]:
        from rapidfuzz import fuzz, process  # most runs never miss

        names = list(self._index.keys_by_tool)
        close = process.extract(call.name, names, scorer=fuzz.ratio, limit=SHOWN)
        return [name for name, _, _ in close]

    def _nearest(self, call: ToolCall, tools: list[str]) -> list[NearMiss]:
        compared = [self._compare(call, k) for tool in tools for k in self._candidates(call, tool)]
        return [near for _, near in heapq.nsmallest(SHOWN, compared, key=lambda scored: scored[0])]

    def _candidates(self, call: ToolCall, tool: str) -> list[bytes]:
        keys = self._index.keys_by_tool[tool]
        if len(keys) <= _COMPARED:
            return keys
        shared = Counter(dict.fromkeys(keys[:SHOWN], 0))
        for feature in features_of(replace(call, name=tool)):
            shared.update(self._index.keys_by_feature.get(feature, ()))
        return heapq.nlargest(_COMPARED, shared, key=lambda key: (shared[key], key))

    def _compare(self, call: ToolCall, key: bytes) -> tuple[tuple[int, float], NearMiss]:
        from rapidfuzz import fuzz

        other = self._index.call_of(key)
        differences = differences_of(call, other)
        shown = differences[:_MOST_DIFFERENCES]
        unlikeness = sum(100 - fuzz.ratio(str(d.sent)[:200], str(d.recorded)[:200]) for d in shown)
        cassette = self._index.by_key[key][0].history.name
        return (len(differences), unlikeness), NearMiss(other.name, cassette, shown)


def differences_of(call: ToolCall, other: ToolCall) -> list[Difference]:
    sent, recorded = _fields(call), _fields(other)
    if call.address != other.address:
        sent, recorded = _envelope(call) | sent, _envelope(other) | recorded
    return [
        Difference(name, sent.get(name, UNSET), recorded.get(name, UNSET))
        for name in sent | recorded
        if name not in sent
        or name not in recorded
        or jsontext.canonical(sent[name]) != jsontext.canonical(recorded[name])
    ]


def _envelope(call: ToolCall) -> dict[str, Any]:
    request = call.request
    return {
        "(tool)": call.name,
        "(method)": call.address[0],
        "(origin)": request.origin,
        "(path)": request.path,
        "(range)": request.header("range"),
    }
