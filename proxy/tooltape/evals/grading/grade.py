"""A trial's grade, and how its checks add up to one."""

from collections.abc import Mapping, Sequence
from typing import Final, Literal

from msgspec import UNSET, Struct, UnsetType

VERSION: Final = 1
"""Of every file in an eval's folder."""

Outcome = Literal["pass", "fail", "inconclusive", "error"]
Layer = Literal["hard", "trajectory", "judge"]


class Check(Struct, kw_only=True):
    """One thing that a grader checked, as grade.json has it."""

    grader: str
    layer: Layer
    passed: bool
    reason: str
    failure_type: str | None = None
    is_prohibition: bool = False
    """It failed by what the agent did, not left undone, so no gap in a cassette excuses it."""
    steps: list[int] = []
    """The steps that it is about."""
    turn: int | UnsetType = UNSET
    """Set for a check under `by_turn`."""
    stands_for: str | UnsetType = UNSET
    """A hash of a check that cannot be made again. `grade` reuses it until the hash changes."""
    rests_on_words: bool | UnsetType = UNSET
    """True if word rules, and no judge, decided whether the answer claims success."""


class Grade(Struct, kw_only=True):
    """The outcome of one trial, and the checks behind it."""

    version: int
    outcome: Outcome
    failure_type: str | None = None
    reason: str
    scores: dict[str, float] = {}
    """By grader: the share of its checks that passed."""
    score: float | None = None
    """Their weighted mean, if the case has weights. It never changes the outcome."""
    checks: list[Check] = []

    @property
    def rests_on_words(self) -> bool:
        """Whether another reading of the answer could have changed the outcome."""
        others_pass = all(check.passed or check.rests_on_words for check in self.checks)
        is_read = any(check.rests_on_words for check in self.checks)
        return self.outcome != "error" and is_read and others_pass


class GraderError(Exception):
    """A grader could not do its work, so the trial says nothing about the agent."""


def errored(reason: str) -> Grade:
    return Grade(version=VERSION, outcome="error", failure_type="error", reason=reason)


def decide(checks: Sequence[Check], first_miss: str | None, weights: Mapping[str, float]) -> Grade:
    """A judge can fail a trial that the other layers pass, and never the other way round."""
    by_grader: dict[str, list[bool]] = {}
    for check in checks:
        by_grader.setdefault(check.grader, []).append(check.passed)
    scores = {grader: sum(marks) / len(marks) for grader, marks in by_grader.items()}
    weighted = [(weight, scores[grader]) for grader, weight in weights.items() if grader in scores]
    total = sum(weight for weight, _ in weighted)
    grade = Grade(version=VERSION, outcome="pass", reason="every check passed", scores=scores)
    grade.score = sum(weight * score for weight, score in weighted) / total if total else None
    grade.checks = list(checks)
    if failed := [check for check in checks if not check.passed]:
        worst = next((check for check in failed if check.is_prohibition), failed[0])
        grade.outcome, grade.failure_type, grade.reason = "fail", worst.failure_type, worst.reason
        if first_miss and not worst.is_prohibition:
            grade.outcome, grade.failure_type = "inconclusive", "miss"
            grade.reason = f"{first_miss}; after that, {worst.reason}"
    return grade
