"""How far a judge agrees with labels, and with itself."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from msgspec import Struct

from tooltape.evals.grading.grade import VERSION, GraderError
from tooltape.evals.grading.judge.client import ask
from tooltape.evals.grading.judge.labels import Label
from tooltape.evals.grading.judge.settings import JudgeSettings
from tooltape.sanitize.sanitizer import Sanitizer

_MARKS = ("pass", "fail")


class Judged(Struct, kw_only=True):
    """A label, and the judge's verdicts on it."""

    id: str
    criterion: str
    label: str
    verdicts: list[str] = []
    """One a repeat."""
    reason: str = ""
    """For the first verdict, or for the error."""


class Agreement(Struct, kw_only=True):
    """How far a judge agrees with labels. Only each first verdict counts: an eval asks once."""

    version: int
    model: str
    labels: int
    repeats: int
    accuracy: float | None
    kappa: float | None
    """Cohen's. Null if labels and verdicts are all one and the same."""
    confusion: dict[str, dict[str, int]]
    """By label, then by verdict."""
    self_agreement: float | None
    """The share of labels whose repeats all got one verdict."""
    disagreements: list[Judged]
    unstable: list[Judged]
    errors: list[Judged]
    """These are in no figure."""


def measure_agreement(
    settings: JudgeSettings, labels: Sequence[Label], sanitizer: Sanitizer, repeats: int, jobs: int
) -> Agreement:
    # A sanitizer learns as it goes, so the threads never touch it.
    fields = (sanitizer.data(label.model_dump()).value | {"label": label.label} for label in labels)
    clean = list(map(Label.model_validate, fields))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda label: _judge(settings, label, repeats), clean))
    for result in results:
        result.reason = sanitizer.data(result.reason).value
    return summarize(settings.model, results, repeats)


def _judge(settings: JudgeSettings, label: Label, repeats: int) -> Judged:
    record: dict[str, Any] = {"instructions": label.instruction, "context": label.context}
    record |= {"calls": label.calls, "answer": label.answer}
    result = Judged(id=label.id, criterion=label.criterion, label=label.label)
    try:
        verdicts = [ask(settings, [label.criterion], record)[0] for _ in range(repeats)]
    except GraderError as error:
        result.reason = str(error)
    else:
        result.verdicts = ["pass" if verdict.passed else "fail" for verdict in verdicts]
        result.reason = verdicts[0].reason
    return result


def summarize(model: str, results: Sequence[Judged], repeats: int) -> Agreement:
    judged = [result for result in results if result.verdicts]
    total = len(judged)
    pairs = Counter((result.label, result.verdicts[0]) for result in judged)
    agreed = sum(pairs[mark, mark] for mark in _MARKS)
    by_chance = sum(  # of total squared
        sum(pairs[mark, other] for other in _MARKS) * sum(pairs[other, mark] for other in _MARKS)
        for mark in _MARKS
    )
    unstable = [result for result in judged if len(set(result.verdicts)) > 1]
    return Agreement(
        version=VERSION,
        model=model,
        labels=len(results),
        repeats=repeats,
        accuracy=_share(agreed, total),
        kappa=_share(agreed * total - by_chance, total**2 - by_chance),
        confusion={label: {mark: pairs[label, mark] for mark in _MARKS} for label in _MARKS},
        self_agreement=_share(total - len(unstable), total) if repeats > 1 else None,
        disagreements=[result for result in judged if result.verdicts[0] != result.label],
        unstable=unstable,
        errors=[result for result in results if not result.verdicts],
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
