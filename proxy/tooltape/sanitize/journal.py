"""Notes what each reading asked of a run's knowledge, and which answers have changed since.

    reading "ask Zed Quill"      asks for the leads of "ask", "Zed" and "Quill": none is known
    the run learns "Zed"         the answer to one of these changes
    "ask Zed Quill" again        so what became of it the first time no longer holds

A question is any text that names what is asked: a hash, a lead, a stand-in. If two kinds of
question share a text, something is only read again without need.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from itertools import repeat
from typing import Any

from msgspec import Struct

Effect = Callable[[], object]
"""What a reading does besides its result, and must do each time, such as counting."""

_ALWAYS, _NEVER = "", 2**62
_MOST_CHANGES = 100_000
_DISCARDED: deque[Any] = deque(maxlen=0)


class Reading(Struct):
    """What became of a value, and what that rests on."""

    result: Any
    asked: Collection[str]
    effects: Collection[Effect]
    time: int
    """When it was last known to hold."""


class Journal:
    """The questions of the reading at hand, and the changes of the run. Time counts changes."""

    def __init__(self) -> None:
        self.asked: list[str] | deque[str] = _DISCARDED
        self.effects: list[Effect] | deque[Effect] = _DISCARDED
        self.time, self.is_reading = 0, False
        self._start = 0
        self._changes: list[str] = []
        self._changed_at = {_ALWAYS: _NEVER}

    def change(self, question: str) -> None:
        self.time += 1
        self._changes.append(question)
        self._changed_at[question or " "] = self.time
        if len(self._changes) > _MOST_CHANGES:
            self.change_all()

    def change_all(self) -> None:
        self._start = self.time = self.time + 1
        self._changes, self._changed_at = [], {_ALWAYS: _NEVER}

    def changes_since(self, time: int) -> list[str] | None:
        """None if anything may have changed."""
        return self._changes[time - self._start :] if time >= self._start else None

    def forbid_reuse(self) -> None:
        """The reading at hand rests on something that no question names."""
        self.asked.append(_ALWAYS)

    def read(self, edit: Callable[..., Any], *arguments: Any) -> Reading:
        """Its questions and effects are also those of the reading around it."""
        around, time = (self.asked, self.effects, self.is_reading), self.time
        asked: list[str] = []
        effects: list[Effect] = []
        self.asked, self.effects, self.is_reading = asked, effects, True
        try:
            result = edit(*arguments)
        finally:
            self.asked, self.effects, self.is_reading = around
        reading = Reading(result, tuple(set(asked)), tuple(effects), time)
        self.asked.extend(reading.asked)
        self.effects.extend(effects)
        return reading

    def holds(self, reading: Reading) -> bool:
        if reading.time == self.time:
            return _ALWAYS not in reading.asked
        latest = max(map(self._changed_at.get, reading.asked, repeat(0)), default=0)
        if reading.time < max(latest, self._start):
            return False
        reading.time = self.time
        return True

    def repeat(self, asked: Iterable[str], effects: Collection[Effect]) -> None:
        """In place of reading again."""
        if self.is_reading:
            self.asked.extend(asked)
            self.effects.extend(effects)
        for effect in effects:
            effect()
