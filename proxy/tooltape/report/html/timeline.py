"""A trace's steps as the rows of a tree, each with its place in time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from tooltape.report.landmarks import landmarks
from tooltape.trace.step import Step

MAX_ROWS = 120
_MAX_DEPTH = 4
_LEAST_WIDTH = 1.0


@dataclass(frozen=True)
class TimelineRow:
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


@dataclass(frozen=True)
class Timeline:
    rows: list[TimelineRow]
    length_ms: float


def timeline(steps: Sequence[Step], named: Collection[int]) -> Timeline:
    starts = {s.index: datetime.fromisoformat(s.started_at).timestamp() * 1000 for s in steps}
    origin = min(starts.values(), default=0.0)
    length = max((starts[s.index] - origin + s.duration_ms for s in steps), default=0.0)
    scale = 100 / length if length > 0 else 0.0

    ordered = list(_depth_first(steps))
    rows, previous = [], -1
    positions = _worth_showing([step for step, _ in ordered], named)
    for position, marks in zip(
        positions, landmarks([ordered[p][0] for p in positions]), strict=True
    ):
        step, depth = ordered[position]
        width = max(step.duration_ms * scale, _LEAST_WIDTH)
        start = min((starts[step.index] - origin) * scale, 100 - width)
        skipped, previous = position - previous - 1, position
        depth, is_named = min(depth, _MAX_DEPTH), step.index in named
        rows.append(TimelineRow(step, depth, start, width, is_named, skipped, marks))
    return Timeline(rows, length)


def _depth_first(steps: Sequence[Step]) -> Iterator[tuple[Step, int]]:
    """Agents name the parents of their spans, so one may be absent or part of a cycle."""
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
