"""Gives as many seekers as possible a place of their own, such as a pattern for each write."""

from collections import deque
from collections.abc import Sequence


class Pairing:
    """A largest bipartite matching that grows a seeker at a time. A placed seeker stays placed."""

    def __init__(self) -> None:
        self.owners: dict[int, int] = {}
        """Seekers by place."""
        self._options: dict[int, Sequence[int]] = {}
        self._stuck: set[int] = set()
        """Places whose owners can never make room, however many seekers follow."""

    def add(self, seeker: int, options: Sequence[int]) -> None:
        self._options[seeker] = options
        for place in self._moves(options):
            seeker, self.owners[place] = self.owners.get(place, seeker), seeker

    def has_room(self, options: Sequence[int]) -> bool:
        return bool(self._moves(options))

    def _moves(self, options: Sequence[int]) -> list[int]:
        """From one of `options` to a free place: each one's owner can move on to the next."""
        came_from: dict[int, int | None] = {p: None for p in options if p not in self._stuck}
        waiting = deque(came_from)
        free = next((place for place in waiting if place not in self.owners), None)
        while free is None and waiting:
            taken = waiting.popleft()
            for place in self._options[self.owners[taken]]:
                if place not in came_from and place not in self._stuck:
                    came_from[place] = taken
                    waiting.append(place)
                    if free is None and place not in self.owners:
                        free = place
        if free is None:
            self._stuck.update(came_from)
        moves = []
        while free is not None:
            moves.append(free)
            free = came_from[free]
        return moves[::-1]
