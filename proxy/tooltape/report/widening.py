"""What `widen` says."""

from collections.abc import Iterator
from pathlib import Path

from tooltape.text import breakdown, counted
from tooltape.widen.runner import Widening


def describe_widening(outcome: Widening, path: Path, *, is_plan: bool = False) -> Iterator[str]:
    if is_plan:
        yield f"{path}: {counted(outcome.sent, 'read')} planned; their answers may lead to more"
    else:
        tools = f": {breakdown(outcome.added)}" if outcome.added.total() else ""
        yield f"widened {path} by {counted(outcome.added.total(), 'read')}{tools}"
    for reason, number in outcome.failed.items():
        yield f"{counted(number, 'read')} not stored: {reason}"
    for (tool, reason), number in outcome.skipped.items():
        yield f"skipped {counted(number, 'read')} of {tool}: {reason}"
    for tool, reason in outcome.uncallable.items():
        yield f"cannot call {tool}: {reason}"
    yield from outcome.problems
    if outcome.is_interrupted:
        yield "interrupted; what was fetched is kept"
    elif outcome.has_more and is_plan:
        yield "there are more beyond the budget; see --budget"
    elif outcome.has_more:
        yield "the budget is used up; `tooltape widen` goes on from here, and --budget sets it"
