"""Gives as many seekers as possible a place of their own, such as a pattern for each write."""

from collections import deque
from collections.abc import Sequence


class Pairing:
    """A largest bipartite matching that grows a seeker at a time. A placed seeker stays placed.

    Seekers with the same options should share one list, which is then gone through only once.
    """

    def __init__(self) -> None:
        self.owners: dict[int, int] = {}
        """Seekers by place."""
        self._options: dict[int, Sequence[int]] = {}
        self._stuck: set[int] = set()
        """Places whose owners can never make room, however many seekers follow."""
        self._taken: dict[int, tuple[Sequence[int], int]] = {}
        """By a list's id: the list, and how many of its first places are known to be taken."""
        self._hopeless: set[int] = set()
        """The ids of lists whose places are all stuck."""

    def add(self, seeker: int, options: Sequence[int]) -> None:
        self._options[seeker] = options
        for place in self._moves(options):
            seeker, self.owners[place] = self.owners.get(place, seeker), seeker

    def has_room(self, options: Sequence[int]) -> bool:
        return bool(self._moves(options))

    def _first_free(self, options: Sequence[int]) -> int | None:
        _, taken = self._taken.get(id(options), (options, 0))
        while taken < len(options) and options[taken] in self.owners:
            taken += 1
        self._taken[id(options)] = options, taken
        return options[taken] if taken < len(options) else None

    def _moves(self, options: Sequence[int]) -> list[int]:
        """From one of `options` to a free place: each one's owner can move on to the next."""
        if (free := self._first_free(options)) is not None:
            return [free]
        came_from: dict[int, int | None] = {}
        waiting: deque[tuple[int | None, Sequence[int]]] = deque([(None, options)])
        searched: set[int] = set()
        while waiting:
            last, places = waiting.popleft()
            if id(places) in searched or id(places) in self._hopeless:
                continue
            searched.add(id(places))
            for place in (p for p in places if p not in came_from and p not in self._stuck):
                came_from[place], further = last, self._options[self.owners[place]]
                if (free := self._first_free(further)) is not None:
                    moves = [free, place]
                    while (before := came_from[moves[-1]]) is not None:
                        moves.append(before)
                    return moves[::-1]
                waiting.append((place, further))
        self._stuck.update(came_from)
        self._hopeless |= searched
        return []
