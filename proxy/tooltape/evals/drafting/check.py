"""Shows that a drafted case fails today, and for the reason that the recording shows."""

from collections.abc import Sequence
from pathlib import Path

from tooltape.errors import INTERRUPTED
from tooltape.evals.cases.case import load_case
from tooltape.evals.context import EvalContext
from tooltape.evals.drafting.incident import Flag
from tooltape.evals.evaluation import plan, run_trials
from tooltape.evals.grading.grade import Check
from tooltape.evals.results import store
from tooltape.evals.results.folder import start_folder
from tooltape.layout import RUNS, shown
from tooltape.text import counted, say


def check_draft(context: EvalContext, path: Path, flags: Sequence[Flag], *, isolated: bool) -> int:
    prepared, number = context.prepare(load_case(path)), context.settings.eval.trials
    manifest = plan([prepared], number, 0, isolated=isolated)
    planned = start_folder(context.root / RUNS / manifest.value.id, manifest)
    if not run_trials([prepared], planned, None):
        return INTERRUPTED
    trials = store.load_eval(planned.folder).value.trials[prepared.case.id]
    is_shown, lines = _conclude(trials, {flag.failure_type for flag in flags if flag.failure_type})
    say([*lines, f"  the trials are in {shown(planned.folder)}"])
    return 0 if is_shown else 1


def _conclude(trials: Sequence[store.Trial], flagged: set[str]) -> tuple[bool, list[str]]:
    failed = [trial for trial in trials if trial.grade.outcome == "fail"]

    # An agent that never got as far as a tool fails every case.
    def is_alike(check: Check) -> bool:
        return check.failure_type in flagged if flagged else not check.passed

    firsts = (next(filter(is_alike, t.grade.checks), None) for t in failed if t.record.calls)
    alike = list(filter(None, firsts))
    if alike:
        share = f"{len(alike)} of {counted(len(trials), 'trial')}"
        return True, [
            f"the case fails today, as it should ({share})",
            f"  {alike[0].failure_type}: {alike[0].reason}",
        ]
    if failed:
        grade = failed[0].grade
        return False, [
            "check failed: the case fails, but not in the way of the recorded run",
            f"  {grade.failure_type}: {grade.reason}",
            "  give the instruction and the agent of that run, or passing later will mean nothing",
        ]
    if unsure := [trial.grade for trial in trials if trial.grade.outcome != "pass"]:
        return False, [
            f"check failed: it ends as {unsure[0].outcome}, so passing later would mean nothing",
            f"  {unsure[0].reason}",
            "  give the instruction and the agent of the recorded run, or add a stub for the gap",
        ]
    return False, [
        "check failed: the case passes today, so passing later would mean nothing",
        "  run the agent that had the incident, or make `expect` say what went wrong",
    ]
