"""One cassette's recordings, and the state that its writes had made before each."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter, itemgetter
from typing import NamedTuple

from msgspec import Struct

from tooltape.cassette.format import decode_exchange
from tooltape.cassette.overlap import Overlap
from tooltape.replay.keys import KeyRules, KeyUse, UsedKeys
from tooltape.replay.relations import Subject
from tooltape.replay.state import UNTOUCHED, Burst, State, WriteDigest, WriteState
from tooltape.tools.call import ToolCall
from tooltape.wire.message import Exchange, Request

_SHORT_BYTES = 2048
_decode_short = lru_cache(maxsize=12_000)(decode_exchange)
"""Decoding costs a small call as much as choosing its answer does."""
_decode_long = lru_cache(maxsize=1)(decode_exchange)
"""One call looks at its recording several times."""


class Recorded(Struct, frozen=True, eq=False):
    """An exchange, kept as its line: decoded, it would take several times the memory."""

    history: "WriteHistory"
    order: int
    line: bytes
    is_widened: bool = False

    @property
    def exchange(self) -> Exchange:
        line = self.line
        is_short = type(line) is bytes and len(line) <= _SHORT_BYTES  # a folded one only looks so
        return (_decode_short if is_short else _decode_long)(line)[0]

    def is_retry_of(self, first: "Recorded") -> bool:
        first_tries = self.history.commits.first_tries
        return self.history is first.history and first_tries.get(self.order) == first.order

    def __str__(self) -> str:
        return f"{'widened ' * self.is_widened}order {self.order} of {self.history.name}"


class Commits(NamedTuple):
    """What a cassette's writes did."""

    changes: dict[Subject, list[tuple[int, WriteDigest]]]
    """For each subject, the order of each write on it and its digest after that."""
    calls: list[bytes]
    """The key of each write that moved the state."""
    key_uses: dict[int, KeyUse]
    """By order, for each write whose idempotency key had been used before."""
    first_tries: dict[int, int]
    """For the order of each retry, that of its first try."""


class WriteHistory:
    """One cassette's own order of writes."""

    def __init__(
        self,
        name: str,
        read: Callable[[Request], ToolCall],
        key_rules: KeyRules,
        as_made: Callable[[ToolCall, Request], ToolCall],
    ) -> None:
        self.name, self._read, self._key_rules = name, read, key_rules
        self._as_made = as_made
        self.recordings: list[Recorded] = []
        self.writes: list[Recorded] = []
        self.first_write = math.inf
        """Its order."""

    def state_before(self, order: int, subjects: Sequence[Subject]) -> State:
        digests = []
        for subject in subjects:
            changes = self.commits.changes.get(subject, [])
            position = bisect_left(changes, order, key=itemgetter(0))
            digests.append(changes[position - 1][1] if position else UNTOUCHED)
        return tuple(digests)

    def write_calls(self) -> Iterator[tuple[ToolCall, Exchange]]:
        for recorded in sorted(self.writes, key=attrgetter("order")):
            call = self._read((exchange := recorded.exchange).request)
            if call.is_ledger_write:  # a later tool list may have shown it to be a read
                yield call, exchange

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
            requests = (recorded.exchange.request for recorded in group)
            keys = {self._as_made(self._read(each), each).key for each in requests}
            bursts |= dict.fromkeys((r.order for r in group), Burst(group[0].order, keys))
        return bursts

    @cached_property
    def write_orders(self) -> list[int]:
        return sorted(recorded.order for recorded in self.writes)

    @cached_property
    def tools(self) -> list[Subject]:
        return [subject for subject in self.commits.changes if subject[0] == "tool"]

    @cached_property
    def commits(self) -> Commits:
        write_state, used_keys = WriteState(), UsedKeys[int](self._key_rules)
        commits = Commits({}, [], {}, {})
        for call, exchange in self.write_calls():
            if (use := used_keys.use(call, call)) != "new":
                commits.key_uses[exchange.order] = use
            if use == "retry":
                commits.first_tries[exchange.order] = used_keys.first_try(call, call)
            committed = call.committed(exchange.response, exchange.ending)
            if committed is False or (use == "retry" and used_keys.is_dropped(call, call)):
                continue
            used_keys.add(call, call, exchange.order, committed)
            made = self._as_made(call, exchange.request)
            commits.calls.append(made.key)
            result = exchange.response and call.result(exchange.response)
            for subject, digest in write_state.commit(
                made, result, self.bursts.get(exchange.order)
            ):
                commits.changes.setdefault(subject, []).append((exchange.order, digest))
        return commits
