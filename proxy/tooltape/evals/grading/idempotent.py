"""Which writes only repeat an idempotent one, and so change nothing.

PUT /users/1 {"plan": "a"}
PUT /users/2 {"plan": "a"}    another thing
PUT /users/1 {"plan": "a"}    a mere repeat
PUT /users/1 {"plan": "b"}    another write
PUT /users/1 {"plan": "a"}    no mere repeat, since it undoes the one before
"""

from collections.abc import Iterator, Sequence

from tooltape.evals.cases.patterns import identity
from tooltape.tools.arguments import id_fields
from tooltape.trace.step import Step


def mere_repeats(writes: Sequence[Step]) -> set[int]:
    """Their positions among writes that committed, may have, or missed."""
    if not any(step.idempotent for step in writes):
        return set()
    targets = [_Target(step) for step in writes]
    firsts: dict[object, int] = {}
    again = (p for p, target in enumerate(targets) if firsts.setdefault(target.whole, p) != p)
    return {p for p in again if writes[p].idempotent and _is_repeat(targets, p)}


def without_mere_repeats(writes: Sequence[Step]) -> Iterator[Step]:
    repeats = mere_repeats(writes)
    return (step for position, step in enumerate(writes) if position not in repeats)


class _Target:
    """What a write is aimed at."""

    def __init__(self, step: Step) -> None:
        self.tool, self.is_miss = step.tool, step.source == "miss"
        self.path = step.url.partition("?")[0].rstrip("/") + "/"
        # With a fresh id it makes another thing, though it repeats the rest.
        self.whole = identity(step), frozenset(id_fields(step.arguments)), self.path, step.party
        self.ids = {value for _, value in id_fields([step.arguments, step.result])}

    def may_overlap(self, other: "_Target") -> bool:
        if self.path.startswith(other.path) or other.path.startswith(self.path):
            return True
        # Two paths of one tool are two things, even under one parent's id.
        return self.tool != other.tool and not self.ids.isdisjoint(other.ids)


def _is_repeat(targets: Sequence[_Target], position: int) -> bool:
    write = targets[position]
    for earlier in (targets[p] for p in reversed(range(position))):
        if earlier.whole == write.whole:
            if not earlier.is_miss:
                return True
        elif earlier.may_overlap(write):
            return False
    return False
