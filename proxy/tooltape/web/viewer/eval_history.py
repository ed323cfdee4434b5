"""Evals in the order of time, each with what changed since the whole one before it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.evals.results.report import EvalSummary, StampChange
from tooltape.web.viewer.eval_headline import Headline, headline, planned_part

_OF_THE_PLAN = {
    "agent_version": "agent version",
    "agent_command": "agent command",
    "handlers_hash": "handlers",
}
_OF_ALL_TRIALS = {
    "model": "model",
    "prompt_hash": "prompt",
    "tool_schema_hash": "tool schemas",
    "case_set_hash": "case set",
}
"""A part of an eval has seen only some of these, which is no change."""


@dataclass
class PastEval:
    """A row of the history."""

    path: Path
    headline: Headline | None = None
    part: str = ""
    """Which, if it was planned as only a part of an eval."""
    problem: str = ""
    before: "PastEval | None" = None
    """The last whole eval that began earlier."""

    @property
    def whole(self) -> EvalSummary | None:
        """Its figures, if they are of all its trials."""
        summary = self.headline and self.headline.summary
        return summary if summary and not summary.unfinished and not self.part else None

    @property
    def changes(self) -> list[StampChange]:
        if not (self.headline and self.before and self.before.headline):
            return []
        old, new = self.before.headline.stamps, self.headline.stamps
        names = _OF_THE_PLAN | _OF_ALL_TRIALS if self.whole else _OF_THE_PLAN
        pairs = (
            StampChange(word, getattr(old, key), getattr(new, key)) for key, word in names.items()
        )
        return [pair for pair in pairs if pair.baseline != pair.candidate]

    @property
    def has_other_cases(self) -> bool:
        return any(change.stamp == _OF_ALL_TRIALS["case_set_hash"] for change in self.changes)


def _past_eval(path: Path) -> PastEval:
    try:
        top = headline(path)
    except (TooltapeError, OSError) as error:
        return PastEval(path, problem=str(error))
    return PastEval(path, top, planned_part(path), " ".join(top.problems))


def history(paths: Iterable[Path]) -> list[PastEval]:
    """The newest first. Those that cannot be read have no time, and come last."""
    evals = sorted(
        map(_past_eval, paths),
        key=lambda past: (past.headline.started_at if past.headline else "", past.path),
    )
    before = None
    for past in evals:
        past.before = before
        if past.whole:
            before = past
    return evals[::-1]
