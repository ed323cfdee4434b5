"""Case files as pytest tests."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import uvloop

from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import CaseFile, load_case
from tooltape.evals.results import store
from tooltape.evals.trials.trial import run_trial, trial_seed
from tooltape.launch import isolation
from tooltape.project import load_project
from tooltape.report.summary import describe_misses
from tooltape.text import printable


class CaseCollector(pytest.File):
    def __init__(self, *, settings: Path, **options: Any) -> None:
        super().__init__(**options)
        self._settings = settings

    def collect(self) -> Iterator[pytest.Item]:
        try:
            case_file = load_case(self.path)
        except TooltapeError as error:
            raise self.CollectError(str(error)) from None
        item = CaseItem.from_parent(
            self, name=case_file.case.id, case_file=case_file, settings=self._settings
        )
        item.extra_keyword_matches.update(case_file.case.tags)
        yield item


class CaseItem(pytest.Item):
    """A case as a pytest test. It passes if every trial does, under the seeds of `eval`."""

    def __init__(self, *, case_file: CaseFile, settings: Path, **options: Any) -> None:
        super().__init__(**options)
        self._case_file, self._settings = case_file, settings

    def runtest(self) -> None:
        context = load_project(self._settings).eval_context()
        prepared = context.prepare(self._case_file)
        _ = context.command  # a missing agent is a mistake in the settings, not a failed trial
        isolated = isolation.decide(context.settings.agent.isolate)
        with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
            for number in range(
                self.config.getoption("tooltape_trials") or context.settings.eval.trials
            ):
                seed, folder = trial_seed(0, prepared.case.id, number), Path(scratch, str(number))
                trial = uvloop.run(run_trial(prepared, number, seed, folder, isolated=isolated))
                if trial.grade.outcome != "pass":
                    pytest.fail("\n".join(map(printable, _explain(trial))), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, TooltapeError):
            return f"tooltape: {excinfo.value}"
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"case {self.name}"


def _explain(trial: store.Trial) -> Iterator[str]:
    grade, trace = trial.grade, trial.trace()
    yield f"trial {trial.record.trial}: {grade.outcome} ({grade.failure_type}): {grade.reason}"
    yield from (
        f"also: {c.reason}" for c in grade.checks if not c.passed and c.reason not in grade.reason
    )
    misses = [step for step in trace.steps if step.source == "miss"] if trace else []
    yield from describe_misses(misses[:10], len(misses))
