"""The inside of each trial, in as much detail as the page has room for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from tooltape.errors import TooltapeError
from tooltape.evals.grading.turns import answers_by_turn
from tooltape.evals.results.store import TRACE, Trial
from tooltape.report.customer import CUSTOMER_ENDINGS
from tooltape.report.html.diff import diff_calls
from tooltape.report.html.rendering import render
from tooltape.report.html.timeline import timeline
from tooltape.trace.step import Step

FULL_DETAIL_BYTES: Final = 1_500_000
"""After this much of the page, only the steps that explain a failure keep their contents."""
TIMELINE_BYTES: Final = 3_000_000
"""After this much, a trial keeps its reason and names its trace."""


@dataclass(frozen=True)
class ShownTrial:
    trial: Trial
    anchor: str
    """Made here, never from a user's text."""
    place: str
    """Its folder, from the page's."""
    baseline: Trial | None = None


def render_trials(by_priority: Sequence[ShownTrial], other: str) -> dict[str, str]:
    """HTML by anchor. `other` is what the page calls the run that a trial is compared with."""
    bodies, spent = {}, 0
    for shown in by_priority:
        if spent < TIMELINE_BYTES:
            body = _render(shown, other, in_full=spent < FULL_DETAIL_BYTES)
        else:
            body = render("left_out.html", trace=f"{shown.place}/{TRACE}")
        bodies[shown.anchor] = body
        spent += len(body.encode(errors="replace"))
    return bodies


def _render(shown: ShownTrial, other: str, *, in_full: bool) -> str:
    trial = shown.trial
    steps = _steps_of(trial)
    before = _steps_of(shown.baseline) if shown.baseline else None
    named = {index for check in trial.grade.checks if not check.passed for index in check.steps}
    return render(
        "trial.html",
        shown=shown,
        other=other,
        answers=answers_by_turn(trial.answer(), trial.record.turns),
        endings=CUSTOMER_ENDINGS,
        trace=f"{shown.place}/{TRACE}",
        timeline=None if steps is None else timeline(steps, named),
        hunks=None if steps is None or before is None else diff_calls(before, steps),
        in_full=in_full,
    )


def _steps_of(trial: Trial) -> list[Step] | None:
    """The page says when a trace is unreadable; the verdict rests on the stored grades."""
    try:
        trace = trial.trace()
    except TooltapeError:
        return None
    return trace.steps if trace else None
