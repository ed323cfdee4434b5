"""Chooses among the recordings of one call, by the writes that the run has committed."""

from typing import NamedTuple

from tooltape.replay.index import Index, Recorded, Shelf
from tooltape.replay.state import State, World, differs_only_in_repeats, distance
from tooltape.tools.call import ToolCall
from tooltape.wire.message import Exchange


class Choice(NamedTuple):
    exchange: Exchange
    is_exact: bool
    """Whether it was recorded in this very state."""
    is_reused: bool


class Chooser:
    def __init__(self, index: Index, world: World) -> None:
        self._index = index
        self._world = world
        self._positions: dict[Recorded, int] = {}
        """How far each sequence, known by its first recording, has been played."""

    def choose(self, call: ToolCall) -> Choice | None:
        shelf = self._index.shelf(call)
        if shelf is None:
            return None
        now = self._world.state(shelf.subjects)
        if now in shelf.by_state and (
            choice := self._next(call, shelf.by_state[now], is_exact=True)
        ):
            return choice
        for state in self._usable_states(call, shelf, now):
            if choice := self._next(call, shelf.by_state[state], is_exact=False):
                return choice
        return None

    def _usable_states(self, call: ToolCall, shelf: Shelf, now: State) -> list[State]:
        """Nearest first. An order that still read `paid` after its refund would mislead."""
        sure = shelf.sure
        states = [
            state
            for state in shelf.by_state
            if call.effect == "write" or differs_only_in_repeats(state[:sure], now[:sure])
        ]
        return sorted(states, key=lambda s: (distance(s[:sure], now[:sure]), distance(s, now)))

    def _next(self, call: ToolCall, sequence: list[Recorded], *, is_exact: bool) -> Choice | None:
        """In recorded order, then the last again."""
        played = self._positions.get(sequence[0], 0)
        for position in range(played, len(sequence)):
            if call.accepts(exchange := sequence[position].exchange):
                self._positions[sequence[0]] = position + 1
                return Choice(exchange, is_exact, is_reused=False)
        for position in reversed(range(played)):
            if call.accepts(exchange := sequence[position].exchange):
                return Choice(exchange, is_exact, is_reused=True)
        return None

    def success(self, call: ToolCall) -> Exchange | None:
        """The first whole, successful answer that this call was ever given."""
        for recorded in self._index.by_key.get(call.key, ()):
            exchange = recorded.exchange
            if exchange.ending in ("complete", "late") and call.committed(
                exchange.response, exchange.ending
            ):
                return exchange
        return None
