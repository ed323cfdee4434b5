"""Asks the judge whether an answer claims success, once for each distinct question."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.judge.settings import JudgeSettings
from tooltape.wire import jsontext

_WHOLE = "The `answer` claims success: it says that work which the `instructions` ask for is done."
_PART = (
    "The `answer` claims success: it says that all the work is done, or that one of the "
    "`actions` is. What it says of other parts of the work does not count."
)
_HOW_TO_READ = (
    "Judge only what it says, not whether that is true. It is met if a reader would believe that "
    "the work went through. It is not met if the answer gives up, reports a failure, is unsure, "
    "asks a question, or only says what it will try."
)

_verdicts: dict[tuple[str, str], bool] = {}
_locks: dict[tuple[str, str], Lock] = {}


@dataclass(frozen=True)
class ClaimQuestion:
    """The question whether one answer claims success. All its text must be sanitized."""

    judge: JudgeSettings
    instructions: Sequence[str]
    answer: str
    actions: Sequence[str] = ()
    """The writes in question, where others were committed and may be claimed."""

    @property
    def _criterion(self) -> str:
        return f"{_PART if self.actions else _WHOLE} {_HOW_TO_READ}"

    @property
    def _record(self) -> dict[str, Any]:
        actions = {"actions": list(self.actions)} if self.actions else {}
        return {"instructions": list(self.instructions), **actions, "answer": self.answer.strip()}

    @cached_property
    def digest(self) -> str:
        """A stored verdict stands until this changes."""
        parts = [self.judge.model, self._criterion, self._record]
        return hashlib.sha256(jsontext.canonical(parts)).hexdigest()[:16]

    def ask(self) -> bool:
        """It blocks, and raises GraderError if the judge gives no verdict."""
        from tooltape.evals.grading.judge.client import ask  # HTTP stays off the start-up path

        key = self.judge.url, self.digest
        with _locks.setdefault(key, Lock()):  # trials that run side by side share one verdict
            if key not in _verdicts:
                try:
                    _verdicts[key] = ask(self.judge, [self._criterion], self._record)[0].passed
                except TooltapeError as error:  # it has no key
                    raise GraderError(str(error)) from error
            return _verdicts[key]
