"""Chooses among the recordings of one call, by the writes that the run has committed."""

from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from tooltape.replay.history import Recorded
from tooltape.replay.index import Index, RecordingsByState
from tooltape.replay.keys import KeyUse
from tooltape.replay.state import UNTOUCHED, State, WriteState, distance, variety
from tooltape.replay.variants import Variant
from tooltape.tools.call import ToolCall
from tooltape.wire.message import Exchange, Response

_NEIGHBOURS = 16


class Choice(Struct, frozen=True):
    """The recording that answers a call."""

    recorded: Recorded
    exchange: Exchange
    is_reused: bool
    first: Recorded
    """The start of its sequence."""
    position: int
    is_exact: bool = True
    """Whether it was recorded in this very state, for this caller and these headers."""
    other: str = ""
    """The trait in which its request differs, if that counts."""

    def __str__(self) -> str:
        if self.other:
            return f"{self.recorded} may be for another {self.other}"
        state = "this state" if self.is_exact else "the nearest state, or in a doubtful one"
        place = "last" if self.is_reused else "next"
        return f"{self.recorded} is the {place} that was recorded in {state}"


def _use_of(recorded: Recorded) -> KeyUse:
    return recorded.history.commits.key_uses.get(recorded.order, "new")


class Chooser:
    """Plays the recordings of each call, and keeps one run's place among them."""

    def __init__(self, index: Index, write_state: WriteState) -> None:
        self._index, self._write_state = index, write_state
        self._positions: dict[tuple[Variant, Recorded], int] = {}
        """How far each sequence, known by its first recording, has been played."""
        self.played: set[Recorded] = set()

    def choose(
        self, like: ToolCall, call: ToolCall, use: KeyUse, *, advance: bool
    ) -> Choice | None:
        """An answer for `call` among the recordings of `like`, which is most often the same."""
        if like.key not in self._index.by_key:
            return None
        best: tuple[Choice, Variant] | None = None
        for variant, doubt in self._index.variants.fitting(like, call):
            if best and doubt:
                break
            found = self._in_state(like, call, use, variant)
            if found and doubt:
                found = replace(found, is_exact=False, other=doubt)
            if found and (found.is_exact or not best):
                best = found, variant
            if found and found.is_exact:
                break
        if best is None:
            return None
        choice, variant = best
        if (recorded := choice.recorded).is_widened and choice.is_exact:
            is_doubtful = self._index.links(recorded.history).may_be_outdated(like, recorded)
            choice = replace(choice, is_exact=not is_doubtful)
        if advance and not choice.is_reused:
            self._positions[variant, choice.first] = choice.position + 1
            self.played.add(choice.recorded)
        return choice

    def _in_state(
        self, like: ToolCall, call: ToolCall, use: KeyUse, variant: Variant
    ) -> Choice | None:
        recordings = variant.recordings
        if len(recordings) == 1 and self._write_state.is_untouched:
            only = recordings[0]
            if only.order <= only.history.first_write:  # no write then or now: no state to compare
                return self._next(call, recordings, use, variant)
        grouped = self._index.by_state(like, variant)
        now = self._write_state.state(grouped.subjects)
        if now not in grouped.by_state and self._write_state.calls <= grouped.harmless:
            now = (UNTOUCHED,) * len(now)
        is_certain = self._write_state.is_certain(grouped.subjects)
        found = self._next(call, grouped.by_state.get(now, []), use, variant)
        if use == "retry" and (not found or found.is_reused):  # the first try's answer fits better
            return None
        if found:
            return replace(found, is_exact=is_certain)
        for state in self._usable_states(call, grouped, now):
            if found := self._next(call, grouped.by_state[state], None, variant):
                is_new = is_certain and not found.is_reused and _use_of(found.recorded) == use
                return replace(found, is_exact=is_new and self._is_reordered(like, grouped, state))
        return None

    def _is_reordered(self, call: ToolCall, grouped: RecordingsByState, state: State) -> bool:
        """Whether it was one of several parallel writes, and only their order differs now."""
        recorded = grouped.by_state[state][0]
        burst = recorded.history.bursts.get(recorded.order) if call.is_ledger_write else None
        if not burst:
            return False
        start = recorded.history.state_before(burst.first_order, grouped.subjects)
        return self._write_state.is_amid(grouped.subjects, state, start, burst.keys - {call.key})

    def _usable_states(
        self, call: ToolCall, grouped: RecordingsByState, now: State
    ) -> Iterator[State]:
        """Nearest first. An order that still read `paid` after its refund would mislead."""
        sure = grouped.sure

        def remoteness(state: State) -> tuple[object, ...]:
            # Of two as near, the later: an agent that sees no effect of its write repeats it.
            writes = sum(digest.writes for digest in state)
            return distance(state[:sure], now[:sure]), distance(state, now), -writes

        states = grouped.by_variety.get(variety(now[:sure]), [])
        if len(states) > 2 * _NEIGHBOURS:  # a total has a state for each write of its cassette
            middle = bisect_left(states, grouped.progress(now), key=grouped.progress)
            near = states[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
            yield from sorted(near, key=remoteness)
        yield from sorted(grouped.by_state if call.effect == "write" else states, key=remoteness)

    def _next(
        self,
        call: ToolCall,
        sequence: list[Recorded],
        use: KeyUse | None,
        variant: Variant,
    ) -> Choice | None:
        """In recorded order, then the last again. With `use`, only of those keyed likewise."""
        if use and call.is_ledger_write:
            sequence = [recorded for recorded in sequence if _use_of(recorded) == use]
        count = len(sequence)
        played = self._positions.get((variant, sequence[0]), 0) if sequence else 0
        for tried in range(count):
            position = played + tried if played + tried < count else count - 1 - tried
            if call.accepts(exchange := sequence[position].exchange):
                return Choice(
                    sequence[position], exchange, position < played, sequence[0], position
                )
        return None

    def before_last_write(self, call: ToolCall) -> Response | None:
        grouped = self._index.recordings_of(call)
        # An unrelated write may have come last. The last subject is the one that it touched.
        before = grouped and self._write_state.state_before_last_write(grouped.subjects[:-1])
        states = grouped.by_state.items() if grouped else ()
        if not (earlier := [some for state, some in states if state[:-1] == before]):
            return None
        exchange = earlier[-1][-1].exchange
        response = call.whole_response(exchange)
        return call.adapt(response) if response and call.accepts(exchange) else None

    def recorded_error(self, call: ToolCall, status: int) -> Response | None:
        """With that status, or else of its class if that is 5xx: a 404's body is no 429's."""
        errors = self._index.errors_by_tool.get(call.name, {})
        same_class = (found for code, found in errors.items() if min(code, status) >= 500)
        recorded = errors.get(status) or next(same_class, None)
        response = recorded.exchange.response if recorded else None
        return call.adapt(response) if response else None
