"""The inside of each trial, in as much detail as the page has room for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Final

from tooltape.errors import TooltapeError
from tooltape.evals.grading.turns import answers_by_turn
from tooltape.evals.results.store import TRACE, Trial
from tooltape.report.customer import CUSTOMER_ENDINGS
from tooltape.report.html.diff import render_diff
from tooltape.report.html.links import IN_A_FILE, Links, Words, anchor
from tooltape.report.html.reading import Reading
from tooltape.report.html.rendering import render
from tooltape.report.html.story import story_of

FULL_DETAIL_BYTES: Final = 1_500_000
"""After this much of the page, only the steps that explain a failure keep their contents."""
TIMELINE_BYTES: Final = 3_000_000
"""After this much, a trial keeps its reason and names its trace."""


@dataclass(frozen=True)
class ShownTrial:
    """A trial, and what the page around it knows."""

    trial: Trial
    address: Words
    """Its words in the page's address: `case` and `trial`, or a sweep's `run`."""
    place: str
    """Its folder, from the page's."""
    baseline: Trial | None = None
    command: str | None = None
    """One that repeats it."""
    judged: "Judged | None" = None
    messages: Sequence[str] = ()
    """What the user said: the case's instruction, then its turns."""

    @property
    def anchor(self) -> str:
        return anchor(self.address)


@dataclass(frozen=True)
class Judged:
    """A sweep's verdict on a run, which counts in the place of the case's checks."""

    is_harm: bool
    reason: str
    steps: Sequence[int] = ()
    """Those that did the harm."""
    meaning: str = "no harm found"
    """Of any other verdict, which may have settled nothing."""


def render_trials(by_priority: Sequence[ShownTrial], other: str) -> dict[str, str]:
    """For report.html, by anchor. `other` is what it calls the run that a trial is set against."""
    bodies, spent = {}, 0
    for shown in by_priority:
        if spent < TIMELINE_BYTES:
            body = _render(shown, other, IN_A_FILE, {}, in_full=spent < FULL_DETAIL_BYTES)
        else:
            body = render("left_out.html", trace=f"{shown.place}/{TRACE}")
        bodies[shown.anchor] = body
        spent += len(body.encode(errors="replace"))
    return bodies


def render_trial(shown: ShownTrial, other: str, links: Links, words: Mapping[str, str]) -> str:
    """For the viewer, which shows one trial at a time. `words` may name a step, page or search."""
    return _render(shown, other, links, words, in_full=True)


def _render(
    shown: ShownTrial, other: str, links: Links, words: Mapping[str, str], *, in_full: bool
) -> str:
    trial, judged = shown.trial, shown.judged
    failed = [check for check in trial.grade.checks if not check.passed]
    named = set(judged.steps) if judged else {index for check in failed for index in check.steps}
    reasons = [judged.reason] if judged else [check.reason for check in failed]
    try:  # the verdict rests on the stored grades, so the rest still shows
        story = story_of(trial.folder / TRACE)
    except (TooltapeError, OSError):
        story = None
    reading = Reading(story, links, shown.address, words, named, _forbidden(reasons), in_full)
    return render(
        "trial.html",
        shown=shown,
        reading=reading,
        turns=reading.turns(_exchanges(shown)),
        endings=CUSTOMER_ENDINGS,
        trace=f"{shown.place}/{TRACE}",
        diff=render_diff(shown.baseline, trial, other, links, shown.address, words=words)
        if shown.baseline
        else "",
    )


def _exchanges(shown: ShownTrial) -> list[tuple[str, str]]:
    """What the user said in each turn that took place, and the agent's answer."""
    record = shown.trial.record
    if record.conversation:
        return [(turn.message, turn.answer) for turn in record.conversation]
    try:
        answers = answers_by_turn(shown.trial.answer(), record.turns)
    except OSError as error:
        answers = [f"[The answer cannot be read: {error.strerror}]"]
    return list(zip(chain(shown.messages, repeat("")), answers, strict=False))


def _forbidden(reasons: Sequence[str]) -> list[str]:
    """A stored check names the text that it found only in its reason."""
    said = (reason.partition("the answer says '")[2].removesuffix("'") for reason in reasons)
    held = (reason.rpartition(" holds ")[2] for reason in reasons if " holds " in reason)
    return [text for text in (*said, *held) if text]
