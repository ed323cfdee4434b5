"""What is worked out once for a trace, whichever part of it a page shows."""

from functools import lru_cache
from pathlib import Path

from tooltape.report.html.timeline import Axis
from tooltape.trace.caveats import by_kind, caveats_of
from tooltape.trace.outline import Outline, read_outline
from tooltape.trace.repeats import repeated_writes


class Story:
    """A trace's steps in time, its writes, and what its answers rest on."""

    def __init__(self, outline: Outline) -> None:
        steps = outline.steps
        self.outline, self.axis = outline, Axis(steps)
        self.positions = {step.index: place for place, step in enumerate(self.axis.steps)}
        self.writes = [step for step in steps if step.is_ledger_write]
        self.committed = sum(step.committed is True for step in self.writes)
        self.repeats = repeated_writes(self.writes)
        self.caveats = by_kind(caveats_of(steps))
        self.handlers = list(dict.fromkeys(each for s in steps for each in s.handlers or ()))
        self.canaries = list(dict.fromkeys(s.canary for s in steps if s.canary))
        self.first_miss = next((step.index for step in steps if step.miss), None)
        self.first_prompt = next((step.index for step in steps if step.messages), None)


def story_of(path: Path) -> Story:
    status = path.stat()
    return _story_of(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=3)
def _story_of(path: Path, _changed: int, _size: int) -> Story:
    return Story(read_outline(path))
