"""State follows writes: a call gets the answer that was recorded after the same writes.

Say that a cassette holds these three calls. An agent may then read the order five times before its
refund, and each read says `paid`. After the refund has committed, each says `refunded`.

    GET /orders/7                 paid        recorded after no write on order 7
    POST /refunds {order_id: 7}   201
    GET /orders/7                 refunded    recorded after that refund

A subject is something that writes change: an id, such as ("id", "7"), or a REST path. `relations`
says which subjects a write touches and which a call depends on, so a refund of order 8 does not
move order 7. Each subject has a digest of the writes on it so far, and a call's state is the
digests of its subjects. Comparing two states costs the same after any number of writes.

A recording made in an equal state is `recorded`. If the agent refunds twice, `history` differs and
`variety` does not: the read still says `refunded`, but is `approximate`. If it cancels order 7
instead, `variety` differs too, and the read is a miss, since both answers would mislead.

Some subjects only may bear on a call: all writes, for a call that names nothing, such as a total;
or a tool that `evidence` saw change its answer. Where only those differ, it is `approximate`.

A write that was not answered exactly leaves its subjects in doubt for the rest of the run. The API
might have done otherwise, so no answer that depends on them is `recorded`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tooltape.replay.relations import Subject, touched_by
from tooltape.tools.call import ToolCall

_MODULUS = 2**127 - 1
_MULTIPLIER = 0x9E3779B97F4A7C15
_COLLECTIONS = ("below", "unnamed")
"""Subjects for all writes at or below a path, and for those of them that name no id."""
_SHARED = (*_COLLECTIONS, "all", "nameless", "tool")
"""Subjects that unrelated writes have in common."""


class Burst(NamedTuple):
    """Writes that the agent sent in parallel, so that their order was chance."""

    first_order: int
    keys: set[bytes]


class WriteDigest(NamedTuple):
    """The writes on one subject so far, summed up."""

    writes: int = 0
    history: int = 0
    """Equal after the same writes."""
    variety: int = 0
    """Equal after the same writes, however often and in whatever order each was made."""
    tools: frozenset[str] = frozenset()


UNTOUCHED = WriteDigest()
State = tuple[WriteDigest, ...]


class WriteState:
    """The digests of all subjects, after the writes of one run."""

    def __init__(self) -> None:
        self._digests: dict[Subject, WriteDigest] = {}
        self._seen: set[tuple[Subject, bytes]] = set()
        self._commits = 0
        self._undo: dict[Subject, tuple[int, WriteDigest]] = {}
        """For each subject, the number of its last write and its digest before that."""
        self._doubted: set[Subject] = set()
        self._bursts: dict[Subject, Burst | None] = {}
        """For each subject, that of its last write."""
        self.calls: set[bytes] = set()
        """The keys of the writes so far."""

    @property
    def is_untouched(self) -> bool:
        return not self._commits and not self._doubted

    def doubt(self, write: ToolCall, result: Any) -> None:
        """Nobody knows what the API would have done with this write."""
        self._doubted.update(touched_by(write, result))

    def is_certain(self, subjects: Iterable[Subject]) -> bool:
        return self._doubted.isdisjoint(subjects)

    def state_before_last_write(self, subjects: Sequence[Subject]) -> State | None:
        undo = [self._undo.get(subject, (0, UNTOUCHED)) for subject in subjects]
        last = max((number for number, _ in undo), default=0)
        digests = zip(undo, self.state(subjects), strict=True)
        before = (old if number == last else now for (number, old), now in digests)
        return tuple(before) if last else None

    def state(self, subjects: Iterable[Subject]) -> State:
        return tuple([self._digests.get(subject, UNTOUCHED) for subject in subjects])

    def is_amid(
        self, subjects: Sequence[Subject], recorded: State, start: State, others: set[bytes]
    ) -> bool:
        """Whether this is the recorded state, but for which of some parallel writes came first.

        `start` is the state before them all. They may share nothing with the call but a path.
        """
        for subject, now, then, first in zip(
            subjects, self.state(subjects), recorded, start, strict=True
        ):
            made = [int.from_bytes(key) for key in others if (subject, key) in self._seen]
            amid = first.writes + len(made), (first.variety + sum(made)) % _MODULUS
            if now != then and not (subject[0] in _SHARED and amid == (now.writes, now.variety)):
                return False
        return True

    def commit(
        self, write: ToolCall, result: Any, burst: Burst | None
    ) -> list[tuple[Subject, WriteDigest]]:
        """Apply a write, and return the digests that it changed."""
        number = int.from_bytes(write.key)
        self._commits += 1
        self.calls.add(write.key)
        changes = []
        for subject in touched_by(write, result):
            old = self._digests.get(subject, UNTOUCHED)
            # Writes to different members of a collection may come in any order.
            commutes = subject[0] in _COLLECTIONS and (
                write.address[0] == "POST" or subject[1:] != write.resource
            )
            if burst or subject in self._bursts:
                commutes |= (
                    bool(burst) and subject[0] in _SHARED and self._bursts.get(subject) is burst
                )
                self._bursts[subject] = burst
            history = old.history * (1 if commutes else _MULTIPLIER) + number
            variety = old.variety + (0 if (subject, write.key) in self._seen else number)
            tools = old.tools if write.name in old.tools else old.tools | {write.name}
            self._undo[subject] = self._commits, old
            self._seen.add((subject, write.key))
            self._digests[subject] = WriteDigest(
                old.writes + 1, history % _MODULUS, variety % _MODULUS, tools
            )
            changes.append((subject, self._digests[subject]))
        return changes


def variety(state: State) -> tuple[int, ...]:
    """Equal for states that differ only in repeats."""
    return tuple(digest.variety for digest in state)


def distance(one: State, other: State) -> tuple[int, int]:
    pairs = list(zip(one, other, strict=True))
    unlike = sum(a.variety != b.variety for a, b in pairs)
    return unlike, sum(abs(a.writes - b.writes) for a, b in pairs)
