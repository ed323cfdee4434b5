"""Finds a read by its tool and arguments, as a handler names it."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from operator import itemgetter
from typing import Any, NamedTuple

from tooltape.replay.history import Recorded, WriteHistory
from tooltape.replay.index import Index
from tooltape.replay.state import UNTOUCHED, WriteState, distance
from tooltape.tools.arguments import as_text, counted_arguments
from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.conventions import UNTELLING_STATUSES
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.message import Response


class ReadName(NamedTuple):
    """A tool with its arguments as text, since a path spells 1042 as "1042"."""

    tool: str
    fields: frozenset[tuple[str, str]]
    party: frozenset[str] = frozenset()
    """Whose it is, where each caller has an answer of its own."""

    @classmethod
    def of(cls, tool: str, counted: dict[str, Any]) -> "ReadName":
        leaves = ((p, v) for p, v in jsontext.leaves(counted) if p and v not in (None, PLACEHOLDER))
        return cls(tool, frozenset((jsontext.dotted(path), as_text(v)) for path, v in leaves))

    @classmethod
    def of_call(cls, call: ToolCall) -> "ReadName":
        return cls.of(call.name, call.counted)


Spares = Callable[[WriteHistory, int, ReadName], bool]
"""Whether the recorded write with that order is known to leave a read alone."""


def _with_fields_of(other: Any, value: Any) -> Any:
    if not (isinstance(other, dict) and isinstance(value, dict)):
        return value
    return other | {key: _with_fields_of(other.get(key), item) for key, item in value.items()}


def is_telling(response: Response) -> bool:
    """Whether it speaks of the API's data, as an outage, a rate limit or a redirect does not."""
    return response.status // 100 in (2, 4) and response.status not in UNTELLING_STATUSES


class RecordedRead(NamedTuple):
    """A recording that a handler may read."""

    call: ToolCall
    response: Response
    recorded: Recorded
    is_current: bool
    """Whether it was made after the writes that bear on it now, and after no others."""


class RecordedReads:
    """The recorded reads, by name. Runs share it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._calls: dict[str, dict[ReadName, list[ToolCall]]] = {}
        self._paths: dict[str, set[frozenset[str]]] = {}
        self._parties: dict[ReadName, set[frozenset[str]]] = {}

    def name(self, tool: str, arguments: dict[str, Any]) -> ReadName:
        some = next(iter(self._of_tool(tool).values()), None)
        declared = self._index.catalog.settings.tools.get(tool, UNDECLARED)
        return ReadName.of(tool, counted_arguments(arguments, some[0].tool if some else declared))

    def is_write(self, tool: str) -> bool:
        calls = next(iter(self._of_tool(tool).values()), ())
        declared = self._index.catalog.settings.tools.get(tool, UNDECLARED)
        return declared.effect == "write" or any(call.effect == "write" for call in calls)

    def misnaming(self, name: ReadName) -> str:
        """Why no call could ever be this read; or nothing."""
        catalog = self._index.catalog
        tools = {*self._index.keys_by_tool, *catalog.settings.tools}
        tools.update(each.name for each in catalog.listed_tools)
        tools.update(each.name for spec in catalog.specs for each in spec.operations)
        if name.tool not in tools:
            near = get_close_matches(name.tool, sorted(tools), 1)
            hint = f" (the nearest is {near[0]})" if near else ""
            return f"named {name.tool}, which is neither recorded nor under `tools`{hint},"
        if (recorded := self._paths.get(name.tool)) is None:
            recorded = {frozenset(dict(each.fields)) for each in self._of_tool(name.tool)}
            self._paths[name.tool] = recorded
        usual = frozenset.intersection(*recorded) if recorded else None
        given = {path for path, _ in name.fields}
        takes = catalog.settings.tools.get(name.tool, UNDECLARED).takes or ()
        if usual and given and given.isdisjoint(set(takes).union(*recorded)):
            return f"named {name.tool} by {min(given)}, where its recordings have {min(usual)},"
        return ""

    def for_caller(self, name: ReadName, call: ToolCall) -> ReadName:
        """Ana's `GET /balance` is not Ben's, but both may see one order."""
        if name not in self._parties:
            answers: dict[frozenset[str], bytes] = {}
            for read in self.calls(name):
                for exchange in (each.exchange for each in self._index.by_key[read.key]):
                    party = self._index.variants.party(exchange.request)
                    result = exchange.response and read.result(exchange.response)
                    answers.setdefault(party, jsontext.canonical(result))
            if not answers:
                return name
            is_personal = len(set(answers.values()) if name.fields else answers) > 1
            self._parties[name] = set(answers) if is_personal else set()
        party = self._index.variants.party(call.request) if self._parties[name] else frozenset()
        return name._replace(party=party) if party in self._parties[name] else name

    def calls(self, name: ReadName) -> list[ToolCall]:
        return self._of_tool(name.tool).get(ReadName(name.tool, name.fields), [])

    def names(self, tool: str) -> list[ReadName]:
        return list(self._of_tool(tool))

    def _of_tool(self, tool: str) -> dict[ReadName, list[ToolCall]]:
        if tool not in self._calls:
            calls: dict[ReadName, list[ToolCall]] = {}
            for call in map(self._index.call_of, self._index.keys_by_tool.get(tool, ())):
                calls.setdefault(ReadName.of_call(call), []).append(call)
            self._calls[tool] = calls
        return self._calls[tool]

    def best(
        self, name: ReadName, state: WriteState, home: WriteHistory | None, spares: Spares | None
    ) -> RecordedRead | None:
        """Of those that show no related write but this run's, the nearest; `home`'s go first.

        A write that only may bear on the read does not count if it `spares` it.
        """
        ranked = (
            p for call in self.calls(name) for p in self._ranked(call, name, state, home, spares)
        )
        return min(ranked, key=itemgetter(0), default=(None, None))[1]

    def completed(self, name: ReadName, result: Any, state: WriteState) -> Any:
        """A GraphQL result, with the fields that only other selections of that read show."""
        for call in (call for call in self.calls(name) if call.protocol == "graphql"):
            ranked = self._ranked(call, name, state, None, None)
            _, found = min(ranked, key=itemgetter(0), default=(0, None))
            if found and call.succeeded(found.response):
                result = _with_fields_of(call.result(found.response), result)
        return result

    def _ranked(
        self,
        call: ToolCall,
        name: ReadName,
        state: WriteState,
        home: WriteHistory | None,
        spares: Spares | None,
    ) -> Iterator[tuple[tuple[object, ...], RecordedRead]]:
        grouped = self._index.recordings_of(call)
        assert grouped
        now = state.state(grouped.subjects)
        for recorded in self._index.by_key[call.key]:
            history = recorded.history
            if name.party and name.party != self._index.variants.party(recorded.exchange.request):
                continue
            then = history.state_before(recorded.order, grouped.subjects)
            # The last subject is merely not ruled out.
            unlike = [n for n, old in enumerate(then[:-1]) if old not in (now[n], UNTOUCHED)]
            changes = (
                each for n in unlike for each in history.commits.changes[grouped.subjects[n]]
            )
            orders = (order for order, _ in changes if order < recorded.order)
            if unlike and not (
                spares
                and unlike[0] >= grouped.sure
                and all(spares(history, o, name) for o in orders)
            ):
                continue
            response = call.whole_response(recorded.exchange)
            if response and is_telling(response):
                is_current = then[:-1] == now[:-1]
                is_foreign = recorded.history is not home
                rank = not is_current, is_foreign, distance(then, now), recorded.is_widened
                yield rank, RecordedRead(call, response, recorded, is_current)
