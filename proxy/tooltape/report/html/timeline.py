"""A trace's steps as the rows of a tree, each with its place in time."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from tooltape.report.landmarks import landmarks
from tooltape.trace.repeats import request_of
from tooltape.trace.step import Step

MAX_ROWS = 120
_MAX_DEPTH = 4
_LEAST_WIDTH = 1.0
_LEAST_WAIT_MS = 100


@dataclass(frozen=True)
class TimelineRow:
    """One step as the timeline draws it."""

    step: Step
    depth: int
    start: float
    """In percent of the trace's length, as is `width`."""
    width: float
    is_named: bool
    """By a failed check."""
    skipped: int
    """The rows left out just before this one."""
    landmarks: Sequence[str] = ()
    wait_ms: float = 0.0
    """For how long no call was under way before it."""
    retries: int | None = None
    """The failed call that it makes again."""


class Axis:
    """All steps in the order of reading: by turn, and each under its parent."""

    def __init__(self, steps: Sequence[Step]) -> None:
        ordered = sorted(_depth_first(steps), key=lambda pair: pair[0].turn)
        self.steps = [step for step, _ in ordered]
        self._depths = [depth for _, depth in ordered]
        self._starts = _starts(steps)
        self.length_ms = max((self._starts[s.index] + s.duration_ms for s in steps), default=0.0)
        self._waits, self._retries = _waits(steps, self._starts), _retries(steps)

    def worth_showing(self, named: Collection[int]) -> list[int]:
        return _worth_showing(self.steps, named)

    def rows(self, positions: Sequence[int], named: Collection[int]) -> list[TimelineRow]:
        scale = 100 / self.length_ms if self.length_ms > 0 else 0.0
        rows, previous = [], positions[0] - 1 if isinstance(positions, range) and positions else -1
        for position, marks in zip(
            positions, landmarks([self.steps[p] for p in positions]), strict=True
        ):
            step, depth = self.steps[position], min(self._depths[position], _MAX_DEPTH)
            width = max(step.duration_ms * scale, _LEAST_WIDTH)
            start = min(self._starts[step.index] * scale, 100 - width)
            skipped, previous = position - previous - 1, position
            wait = self._waits.get(step.index, 0.0)
            about = marks, wait if wait >= _LEAST_WAIT_MS else 0.0, self._retries.get(step.index)
            rows.append(
                TimelineRow(step, depth, start, width, step.index in named, skipped, *about)
            )
        return rows


def _retries(steps: Sequence[Step]) -> dict[int, int]:
    """A read after a write that went well looks at a changed world, so it is no retry."""
    failed: dict[str, dict[Hashable, int]] = {"read": {}, "write": {}}
    found = {}
    for step in steps:
        open_ones = failed["write" if step.is_ledger_write else "read"]
        if step.source != "agent" and (step.error or open_ones):
            request = request_of(step)
            if request in open_ones:
                found[step.index] = open_ones.pop(request)
            if step.error:
                open_ones[request] = step.index
        if step.is_ledger_write and not step.error:
            failed["read"].clear()
    return found


def waits_of(steps: Sequence[Step]) -> dict[int, float]:
    """By index, for how long no call of its turn had been under way."""
    return _waits(steps, _starts(steps))


def _waits(steps: Sequence[Step], starts: dict[int, float]) -> dict[int, float]:
    """A span may enclose a wait, so only calls end one."""
    busy_until: dict[int, float] = {}
    waits = {}
    for step in steps:
        if step.source != "agent":
            start = starts[step.index]
            end = busy_until.get(step.turn, start)
            waits[step.index] = max(0.0, start - end)
            busy_until[step.turn] = max(end, start + step.duration_ms)
    return waits


def _starts(steps: Sequence[Step]) -> dict[int, float]:
    """In milliseconds from the first. A step whose time is damaged stands at the beginning."""
    times = {}
    for step in steps:
        try:
            times[step.index] = datetime.fromisoformat(step.started_at).timestamp() * 1000
        except (ValueError, OverflowError):
            continue
    origin = min(times.values(), default=0.0)
    return {step.index: times.get(step.index, origin) - origin for step in steps}


def _depth_first(steps: Sequence[Step]) -> Iterator[tuple[Step, int]]:
    """Agents name the parents of their spans, so one may be absent or part of a cycle."""
    if not any(isinstance(step.parent, int) for step in steps):
        yield from ((step, 0) for step in steps)
        return
    known = {step.index for step in steps}
    children = defaultdict(list)
    for step in steps:
        children[step.parent if step.parent in known else None].append(step)
    seen = set()
    for root in (*children[None], *steps):
        stack = [(root, 0)]
        while stack:
            step, depth = stack.pop()
            if step.index not in seen:
                seen.add(step.index)
                yield step, depth
                stack += ((child, depth + 1) for child in reversed(children[step.index]))


def _worth_showing(steps: Sequence[Step], named: Collection[int]) -> list[int]:
    """Positions: the last, those that explain a failure, then the earliest."""

    def rank(position: int) -> tuple[bool, ...]:
        step = steps[position]
        is_notable = (
            step.is_ledger_write or step.source == "miss" or bool(step.fault or step.goes_live)
        )
        return position != len(steps) - 1, step.index not in named, not is_notable

    return sorted(sorted(range(len(steps)), key=rank)[:MAX_ROWS])
