"""Which writes only repeat an idempotent one, and so change nothing.

PUT /users/1 {"plan": "a"}
PUT /users/2 {"plan": "a"}    another thing
PUT /users/1 {"plan": "a"}    a mere repeat
PUT /users/1 {"plan": "b"}    another write
PUT /users/1 {"plan": "a"}    no mere repeat, since it undoes the one before
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate

from tooltape.evals.cases.patterns import identity
from tooltape.tools.arguments import id_fields
from tooltape.trace.step import Step


def mere_repeats(writes: Sequence[Step]) -> set[int]:
    """Their positions among writes that committed, may have, or missed."""
    if not any(step.idempotent for step in writes):
        return set()
    repeats, done = set(), dict[Hashable, int]()
    latest: dict[Hashable, dict[Hashable, int]] = {}
    """For each place, the last two different writers there, with their positions."""
    for position, write in enumerate(map(_Target, writes)):
        if writes[position].idempotent and (before := done.get(write.whole)) is not None:
            others = (
                at
                for place, own in write.places(as_seeker=True)
                for writer, at in latest.get(place, {}).items()
                if writer != own
            )
            if max(others, default=-1) < before:
                repeats.add(position)
        if not write.is_miss:
            done[write.whole] = position
        for place, own in write.places(as_seeker=False):
            other = [pair for pair in latest.get(place, {}).items() if pair[0] != own][-1:]
            latest[place] = dict([*other, (own, position)])
    return repeats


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

    def places(self, *, as_seeker: bool) -> Iterator[tuple[Hashable, Hashable]]:
        """Where it leaves its mark, or looks for those of writes that may overlap; and as whom.

        Two writes may overlap if one's path is under the other's, or if they share an id. But two
        paths of one tool are two things, even under one parent's id.
        """
        # Each beginning of the path goes by a hash, as their texts would take quadratic room.
        starts = list(accumulate(self.path.split("/")[:-1], lambda *both: hash(both), initial=0))
        yield (as_seeker, starts[-1]), self.whole
        yield from (((not as_seeker, start), self.whole) for start in starts[1:])
        yield from ((("id", value), self.tool) for value in self.ids)
