"""The recordings of one or more cassettes, by key and state. Runs share it and never change it."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from operator import attrgetter, itemgetter
from typing import NamedTuple

from msgspec import Struct

from tooltape.cassette.format import decode_exchange
from tooltape.cassette.overlap import Overlap
from tooltape.cassette.reader import Cassette
from tooltape.layout import shown
from tooltape.replay.relations import Subject, maybe_related_to, related_to
from tooltape.replay.state import UNTOUCHED, State, WriteDigest, WriteState
from tooltape.sanitize.pairs import Pairs
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.wire import jsontext
from tooltape.wire.message import Exchange, Response

_RESULTS_READ_FOR_IDS = 20
_FEATURES_PER_CALL = 16
_KEYS_PER_FEATURE = 50


class Recorded(Struct, frozen=True, eq=False, gc=False):
    """An exchange, kept as its line: decoded, it would take several times the memory."""

    history: "WriteHistory"
    order: int
    line: bytes

    @property
    def exchange(self) -> Exchange:
        return decode_exchange(self.line)[0]

    def __str__(self) -> str:
        return f"order {self.order} of {self.history.name}"


class Burst(NamedTuple):
    """Writes that the agent sent in parallel, so that their order was chance."""

    first_order: int
    keys: set[bytes]


class WriteHistory:
    """One cassette's own order of writes."""

    def __init__(self, name: str, catalog: Catalog) -> None:
        self.name = name
        self.writes: list[Recorded] = []
        self.first_write = math.inf
        """Its order."""
        self.catalog = catalog

    def state_before(self, order: int, subjects: Sequence[Subject]) -> State:
        digests = []
        for subject in subjects:
            changes = self._changes.get(subject, [])
            position = bisect_left(changes, order, key=itemgetter(0))
            digests.append(changes[position - 1][1] if position else UNTOUCHED)
        return tuple(digests)

    @cached_property
    def bursts(self) -> dict[int, Burst]:
        """By order, for each write that overlapped in time with another."""
        overlap = Overlap()
        groups: list[list[Recorded]] = []
        for recorded in sorted(self.writes, key=attrgetter("order")):
            if not overlap.joins(recorded.exchange):
                groups.append([])
            groups[-1].append(recorded)
        bursts: dict[int, Burst] = {}
        for group in (group for group in groups if len(group) > 1):
            keys = {self.catalog.read(recorded.exchange.request).key for recorded in group}
            bursts |= dict.fromkeys((r.order for r in group), Burst(group[0].order, keys))
        return bursts

    @cached_property
    def _changes(self) -> dict[Subject, list[tuple[int, WriteDigest]]]:
        write_state, used_keys = WriteState(), set()
        changes: dict[Subject, list[tuple[int, WriteDigest]]] = {}
        for recorded in sorted(self.writes, key=attrgetter("order")):
            exchange = recorded.exchange
            call = self.catalog.read(exchange.request)
            is_repeat = call.idempotency_key and (call.key, call.idempotency_key) in used_keys
            # A later tool list may have shown it to be a read.
            if not call.is_ledger_write:
                continue
            if is_repeat or call.committed(exchange.response, exchange.ending) is False:
                continue
            used_keys.add((call.key, call.idempotency_key))
            result = exchange.response and call.result(exchange.response)
            for subject, digest in write_state.commit(call, result):
                changes.setdefault(subject, []).append((recorded.order, digest))
        return changes


@dataclass(frozen=True, slots=True)
class RecordingsByState:
    """The recordings with one key, by the state in which they were made."""

    subjects: tuple[Subject, ...]
    sure: int
    """How many of the subjects, from the first, are surely related."""
    by_state: dict[State, list[Recorded]]


def features_of(call: ToolCall) -> list[int]:
    leaves = islice(jsontext.leaves(call.counted), _FEATURES_PER_CALL)
    return [hash((call.name, path, str(leaf))) for path, leaf in leaves]


class Index:
    """The recordings of some cassettes, by the call that each answers."""

    def __init__(self, cassettes: Sequence[Cassette], catalog: Catalog) -> None:
        self.cassettes, self.catalog = cassettes, catalog
        self.pairs = Pairs()
        self.by_key: dict[bytes, list[Recorded]] = {}
        self.keys_by_tool: dict[str, list[bytes]] = {}
        self.keys_by_feature: dict[int, list[bytes]] = {}
        """A few of the calls that have each argument value, for near misses."""
        self.errors_by_tool: dict[str, dict[int, Recorded]] = {}
        self._grouped: dict[bytes, tuple[object, RecordingsByState]] = {}
        self.holds = lru_cache(maxsize=4096)(self._holds)
        for history in list(map(self._load, cassettes)):
            history.catalog = self.catalog  # with the tool lists of all the cassettes

    def _load(self, cassette: Cassette) -> WriteHistory:
        history = WriteHistory(str(shown(cassette.path)), self.catalog)
        for pair in cassette.pairs():
            self.pairs.add(pair)
        for line, exchange, _ in cassette.entries():
            call = self.catalog.read(exchange.request)
            if exchange.response:
                self.catalog = self.catalog.after(call, exchange.response)
            recorded = Recorded(history, exchange.order, line)
            if call.key not in self.by_key:
                self.keys_by_tool.setdefault(call.name, []).append(call.key)
                for feature in features_of(call):
                    holders = self.keys_by_feature.setdefault(feature, [])
                    if len(holders) < _KEYS_PER_FEATURE:
                        holders.append(call.key)
            self.by_key.setdefault(call.key, []).append(recorded)
            if exchange.response and exchange.response.status >= 400 and exchange.response.body:
                errors = self.errors_by_tool.setdefault(call.name, {})
                errors.setdefault(exchange.response.status, recorded)
            if call.is_ledger_write:
                history.writes.append(recorded)
                history.first_write = min(history.first_write, recorded.order)
        return history

    def call_of(self, key: bytes) -> ToolCall:
        return self.catalog.read(self.by_key[key][0].exchange.request)

    def success(self, call: ToolCall) -> Response | None:
        """The first whole, successful answer that a call was ever given."""
        for recorded in self.by_key.get(call.key, ()):
            if (response := call.whole_response(recorded.exchange)) and call.succeeded(response):
                return response
        return None

    def recordings_of(self, call: ToolCall) -> RecordingsByState | None:
        if call.key not in self.by_key:
            return None
        # Calls with one key can differ in these, and one caller must not decide for the next.
        reading = call.type, call.effect, call.resource
        if (known := self._grouped.get(call.key)) is None or known[0] != reading:
            known = self._grouped[call.key] = reading, self._group(call, self.by_key[call.key])
        return known[1]

    def _group(self, call: ToolCall, recordings: list[Recorded]) -> RecordingsByState:
        sure: tuple[Subject, ...] = ()
        unsure: tuple[Subject, ...] = ()
        if call.type == "tool_call":
            responses = (each.exchange.response for each in recordings[:_RESULTS_READ_FOR_IDS])
            sure = related_to(call)
            unsure = maybe_related_to(call, (call.result(r) for r in responses if r))
        by_state: dict[State, list[Recorded]] = {}
        for recorded in recordings:
            state = recorded.history.state_before(recorded.order, sure + unsure)
            sequence = by_state.setdefault(state, [])
            # A sequence, such as pending then done, makes sense only within one cassette.
            if not sequence or sequence[0].history is recorded.history:
                sequence.append(recorded)
        for sequence in by_state.values():
            sequence.sort(key=attrgetter("order"))
        return RecordingsByState(sure + unsure, len(sure), by_state)

    def _holds(self, value: str) -> bool:
        """Whether a value already stands in a cassette, as a whole word."""
        needle = value.encode(errors="replace")
        whole = re.compile(rb"(?<![\w.+-])%b(?![\w@-])" % re.escape(needle))
        lines = (recorded.line for recordings in self.by_key.values() for recorded in recordings)
        return any(needle in line and whole.search(line) for line in lines)
