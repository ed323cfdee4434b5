"""How the tool calls of a trial differ from those of the baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from tooltape.errors import TooltapeError
from tooltape.evals.results.store import Trial
from tooltape.report.html.links import Links, Words
from tooltape.report.html.rendering import render
from tooltape.trace.step import Step
from tooltape.wire import jsontext

_CONTEXT = 2


@dataclass(frozen=True)
class Line:
    change: Literal["same", "removed", "added"]
    step: Step


def diff_calls(before: Sequence[Step], after: Sequence[Step]) -> list[list[Line]]:
    """Runs of changed calls, each with its neighbours. Empty if the two made the same calls."""
    old, new = ([step for step in steps if step.type == "tool_call"] for steps in (before, after))
    # The heuristic for repeated items stays on: without it, a looping agent takes cubic time.
    matcher = SequenceMatcher(None, list(map(_identity, old)), list(map(_identity, new)))
    hunks = []
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        lines: list[Line] = []
        for tag, old_start, old_end, start, end in group:
            if tag != "equal":
                lines += (Line("removed", step) for step in old[old_start:old_end])
            lines += (Line("same" if tag == "equal" else "added", s) for s in new[start:end])
        hunks.append(lines)
    return hunks


def _identity(step: Step) -> tuple[object, ...]:
    arguments = jsontext.canonical(step.arguments)
    return step.tool, arguments, step.status, step.fault, step.committed


def render_diff(before: Trial, after: Trial, other: str, links: Links, address: Words) -> str:
    """`other` is what the page calls `before`, and `address` is that of `after`."""
    try:
        old, new = before.trace(), after.trace()
    except TooltapeError:
        return ""
    hunks = diff_calls(old.steps, new.steps) if old and new else None
    return render("diff.html", before=before, other=other, hunks=hunks)
