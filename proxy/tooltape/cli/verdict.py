"""How `eval` and `grade` end: the gate, the reports and the exit code."""

from pathlib import Path

from tooltape.evals.bench import Bench
from tooltape.evals.store import Eval


class Verdict:
    """Made before the trials run, so that a bad baseline costs none."""

    def __init__(self, bench: Bench, baseline: Path | None, *, as_json: bool) -> None:
        self._bench = bench

    def deliver(self, finished: Eval) -> int:
        trials = [trial for some in finished.trials.values() for trial in some]
        for trial in trials:
            print(
                trial.conduct.case_id, trial.conduct.trial, trial.grade.outcome, trial.grade.reason
            )
        return int(any(trial.grade.outcome != "pass" for trial in trials))
