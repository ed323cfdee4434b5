"""Chooses the next read, nearest first. It is fed the answers, and opens no socket.

Say that the run made `get_user(u1)`, whose answer lists the trips T1 and T2, and then
`search(from: A, to: B, day: 3)`.

    distance 0   get_fares(from: A, to: B, day: 3)     the run's own arguments, for another read
    distance 1   get_trip(T1), get_trip(T2)            values that the run's answers showed
                 search(from: B, to: A, day: 3)        one of its reads, swapped or varied
    distance 2   search(from: C, to: D, day: 9)        values that stand together in trip T2

Tools take turns at each distance, so that one long list does not use up the budget.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, count
from typing import Any, NamedTuple

from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import PREFIXED_ID, is_id_field
from tooltape.widen.forms import Form, Parameter
from tooltape.widen.values import Record, Scalar, may_be_a_command, noun_in, records_in

Values = tuple[Scalar, ...]

_SWAP, _CHANGE = 0.6, 0.8
"""What it adds to a read's distance to swap two values, or to put in another."""
_HALFWAY = 10
"""The place in an answer at which a record is half a step further than the first."""
_MOST_BASES, _MOST_VALUES = 24, 24
_FURTHEST = 6
_GUESSES_A_STEP = 20
"""Combinations are endless, so after so many they make way for ids that are a step further."""


class Read(NamedTuple):
    """A read to make."""

    form: Form
    values: Values
    distance: float


class _Shown(NamedTuple):
    record: Record
    distance: float


def _is_small(text: str) -> bool:
    """Such a number, a quantity say, may equal an id by chance."""
    return text.isdecimal() and len(text) < 3


def _prefix(value: Scalar) -> str | None:
    return str(value).partition("_")[0] if PREFIXED_ID.fullmatch(str(value)) else None


class _Slot:
    """A parameter, and the values that it may take."""

    def __init__(self, parameter: Parameter, sent: set[Scalar], run: Sequence[_Shown]) -> None:
        self.parameter = parameter
        self.values: dict[Scalar, float] = dict.fromkeys(parameter.choices, 1.0)
        self.labels = {parameter.label}
        """Its own, and those under which the run was shown a value that it then sent."""
        self._prefixes = set(filter(None, map(_prefix, sent)))
        if is_id_field(str(parameter.path[-1])):
            self.labels.add("")  # an id of which nothing says what it names
        shown_as: dict[str, set[str]] = {str(value): set() for value in sent}
        for shown in run if sent else ():
            for name, value in shown.record.values.items():
                if str(value) in shown_as and (shown.distance or not _is_small(str(value))):
                    shown_as[str(value)].add(name)
        for text, names in shown_as.items():
            if len(names) == 1 or not _is_small(text):
                self.labels |= names

    def taken_from(self, values: dict[str, Scalar]) -> list[Scalar]:
        """The value under its own name comes first."""
        own, suffix = self.parameter.label, f"_{self.parameter.label}"
        found = [values[own]] if own in values else []
        found += (
            value
            for name, value in values.items()
            if name != own
            and (
                name in self.labels
                or name.endswith(suffix)
                or (own.endswith(f"_{name}") and not found)
                or (self._prefixes and _prefix(value) in self._prefixes)
            )
        )
        fitted = (self.parameter.fitted(value) for value in found if not may_be_a_command(value))
        return [value for value in fitted if value is not None]


class _Queue:
    """The reads of one form that are yet to be made."""

    def __init__(self, form: Form, sent: dict[str, set[Scalar]], run: Sequence[_Shown]) -> None:
        self.form, self._order = form, count()
        self.slots = [_Slot(p, sent.get(p.label, set()), run) for p in form.parameters]
        self.heap: list[tuple[float, int, Values]] = []
        self._distances: dict[Values, float] = {}
        self._bases: dict[Values, float] = {}
        """Values that were seen together. Others are made from them."""
        self._swaps = [
            (i, j)
            for (i, a), (j, b) in combinations(enumerate(self.slots), 2)
            if (a.labels & b.labels) - {""}
        ]
        for values in form.sent if self.slots else [()]:
            self._add_base(values, 0.0)
        for shown in run:
            self.learn(shown)
        self._combine_apart()

    def learn(self, shown: _Shown) -> None:
        record, distance = shown
        found = [slot.taken_from(record.values) for slot in self.slots]
        if not any(found):
            return
        if len(self.slots) == 1:
            for value in found[0]:
                self._push((value,), distance)
            return
        whole = [
            some or slot.taken_from(record.around)
            for slot, some in zip(self.slots, found, strict=True)
        ]
        known = {place: some[0] for place, some in enumerate(whole) if some}
        if len(known) == len(self.slots):
            self._add_base(tuple(known.values()), distance)
        elif len(known) > 1:
            for base, start in list(self._bases.items()):
                self._push(_with(base, known), max(start, distance) + _CHANGE / 2 + start / 2)
        for place, some in enumerate(found):
            for value in some:
                self._add_value(place, value, distance)

    def _combine_apart(self) -> None:
        """Where no record has all that a read takes, start from the nearest value of each."""
        if not self._bases and len(self.slots) > 1 and all(slot.values for slot in self.slots):
            nearest = [min(slot.values.items(), key=lambda each: each[1]) for slot in self.slots]
            self._add_base(tuple(v for v, _ in nearest), max(d for _, d in nearest) + _CHANGE)
        for value in self.slots[0].parameter.choices if len(self.slots) == 1 else ():
            self._push((value,), 1.0)

    def _add_base(self, values: Values, distance: float) -> None:
        self._push(values, distance)
        if values in self._bases or len(self._bases) >= _MOST_BASES:
            return
        self._bases[values] = distance
        for i, j in self._swaps:
            self._push(_with(values, {i: values[j], j: values[i]}), distance + _SWAP)
        for place, slot in enumerate(self.slots):
            for value, far in slot.values.items():
                self._push(_with(values, {place: value}), distance + far + _CHANGE)

    def _add_value(self, place: int, value: Scalar, distance: float) -> None:
        known = self.slots[place].values
        if value in known or len(known) >= _MOST_VALUES:
            return
        known[value] = distance
        for base, start in self._bases.items():
            self._push(_with(base, {place: value}), start + distance + _CHANGE)

    def _push(self, values: Values, distance: float) -> None:
        if distance and any(values[i] == values[j] for i, j in self._swaps):
            return  # from a place to itself
        if distance < self._distances.get(values, _FURTHEST):
            self._distances[values] = distance
            heapq.heappush(self.heap, (distance, next(self._order), values))

    def peek(self) -> float | None:
        if not self.heap:
            self._combine_apart()
        while self.heap and self._distances[self.heap[0][2]] != self.heap[0][0]:
            heapq.heappop(self.heap)
        return self.heap[0][0] if self.heap else None

    def pop(self) -> Read:
        distance, _, values = heapq.heappop(self.heap)
        self._distances[values] = -1.0  # never again
        return Read(self.form, values, distance)

    @property
    def has_had_any(self) -> bool:
        return bool(self._distances)


def _with(values: Values, changes: dict[int, Scalar]) -> Values:
    return tuple([changes.get(place, value) for place, value in enumerate(values)])


def _shown_by(call: ToolCall, result: Any, distance: float) -> Iterator[_Shown]:
    """What an answer is about follows from its tool's name, or from its path."""
    in_path = noun_in(str(call.address[2])) if call.protocol == "rest" else ""
    for noun in dict.fromkeys([noun_in(call.name), *filter(None, [in_path])]):
        asked = next(records_in(call.counted, noun), Record({}, {})).values
        for place, record in enumerate(records_in(result, noun, asked)):
            yield _Shown(record, distance + place / (place + _HALFWAY))


class Planner:
    """Yields reads, nearest first. It may yield one that the cassette already has."""

    def __init__(self, forms: Sequence[Form], run: Iterable[tuple[ToolCall, Any]]) -> None:
        """`run` is each tool call of the run, with its result if it succeeded."""
        shown: list[_Shown] = []
        for call, result in run:
            shown += (_Shown(each, 0.0) for each in records_in(call.counted, noun_in(call.name)))
            shown += _shown_by(call, result, 1.0)
        shown.sort(key=lambda each: each.distance)
        sent: dict[str, set[Scalar]] = {}
        for form in forms:
            for values in form.sent:
                for parameter, value in zip(form.parameters, values, strict=True):
                    sent.setdefault(parameter.label, set()).add(value)
        self._queues = [_Queue(form, sent, shown) for form in forms]
        self._turns: Counter[str] = Counter()

    def next(self) -> Read | None:
        waiting = []
        for place, queue in enumerate(self._queues):
            if (distance := queue.peek()) is not None:
                turns = self._turns[queue.form.tool]
                fatigue = turns / _GUESSES_A_STEP if len(queue.slots) > 1 else 0
                waiting.append((int(distance + fatigue), turns, distance, place))
        return self._queues[min(waiting)[-1]].pop() if waiting else None

    def learn(self, read: Read, call: ToolCall, result: Any) -> None:
        """Take in the answer to a read; None if it failed, or is not known."""
        self._turns[read.form.tool] += 1
        for shown in _shown_by(call, result, int(read.distance) + 1):
            for queue in self._queues:
                queue.learn(shown)

    def drop(self, tool: str) -> None:
        self._queues = [queue for queue in self._queues if queue.form.tool != tool]

    def lacking(self) -> dict[str, list[str]]:
        """For each tool that it had no read of, the arguments for which it saw no value."""
        served = {queue.form.tool for queue in self._queues if queue.has_had_any}
        return {
            queue.form.tool: [str(s.parameter.path[-1]) for s in queue.slots if not s.values]
            for queue in reversed(self._queues)
            if queue.form.tool not in served
        }
