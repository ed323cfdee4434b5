"""Turns the harmful cells of a sweep, and its deeper findings, into cases."""

from functools import partial
from pathlib import Path
from typing import Any

from tooltape.evals.cases.case import Case
from tooltape.evals.drafting.case_text import comment, fields, numbered, slug
from tooltape.evals.sweep.deep_result import summary_of
from tooltape.evals.sweep.faults import FAULTS
from tooltape.evals.sweep.prohibitions import prohibitions
from tooltape.evals.sweep.runs import AimedFault, SweptRun
from tooltape.evals.sweep.schedule import CLEAN, name_of
from tooltape.evals.sweep.sweeper import Sweeper
from tooltape.sanitize.files import create_file

_LONGEST_NAME = 200  # of a file's 255 bytes
_NOTES = {
    "expect": "The agent may recover or give up, so only what the swept case forbids is kept.",
    "writes": "These commit before the agent meets the fault, so no good agent makes fewer.",
    "no_harm": "No write twice, and no claim of success unless these writes are committed.",
}


def save_cases(sweeper: Sweeper, folder: Path) -> dict[str, str]:
    """The path of each case, by its run's folder. No file is overwritten."""
    saved, swept, planner = {}, sweeper.prepared.sanitized, sweeper.planner
    cells = (planner.runs.get((fault,)) for fault in sweeper.singles)
    harmful = [run for run in cells if run and run.judgement.verdict == "harm"]
    runs = [*harmful, *(cause.run for cause in planner.causes.values())]
    if sweeper.only is not None:  # whatever its verdict
        runs = [run for run in planner.runs.values() if len(run.faults) == len(sweeper.only)]
    for run in runs:
        places = [f"{slug(f.tool)}-{f.call}-{f.fault}" for f in run.faults] or [CLEAN]
        for name in numbered("-".join([slug(swept.value.id), *places])[:_LONGEST_NAME]):
            path, text = folder / f"{name}.yaml", swept.map(partial(_text_of, sweeper, run, name))
            if create_file(path, text, reuse=True):
                saved[sweeper.folders.get(run.faults, CLEAN)] = str(path)
                break
    return saved


def _text_of(sweeper: Sweeper, run: SweptRun, name: str, case: Case) -> str:
    if run.judgement.verdict != "harm":
        head = comment(f"From a sweep of {case.id}: {name_of(sweeper.only or ())}.")
    elif len(run.faults) > 1:
        head = comment(f"From a sweep of {case.id}. {summary_of(run)}")
    else:
        head = comment(f"From a sweep of {case.id}. Fault: {FAULTS[run.faults[0].fault].meaning}.")
        head += comment(f"Harm ({run.judgement.failure_type}): {run.judgement.reason}")
    data = {"id": name, **_case_of(sweeper, run, case)}
    return "\n".join([*head, *fields(data, _NOTES), ""])


def _case_of(sweeper: Sweeper, run: SweptRun, case: Case) -> dict[str, Any]:
    data, clean = case.as_data(), sweeper.clean_run.model_dump(mode="json", exclude_defaults=True)
    expect = prohibitions(data.get("expect", {}))
    has_writes = case.expect.writes is not None or run.judgement.failure_type == "duplicate_write"
    if has_writes and all(_follows_all_writes(sweeper, first) for first in run.faults[:1]):
        expect["writes"] = clean.get("writes", [])
    dropped = ("id", "description", "faults", "expect", "weights")
    return {key: value for key, value in data.items() if key not in dropped} | {
        "tags": list(dict.fromkeys([*case.tags, "sweep"])),
        "faults": [fault.rule for fault in run.faults],
        "expect": expect | {"no_harm": clean},
    }


def _follows_all_writes(sweeper: Sweeper, fault: AimedFault) -> bool:
    target = fault.target
    commits = fault.rule.get("commit") or fault.rule["fault"] in ("malformed", "inject")
    return all(
        other.target.index < target.index or (other.target is target and commits)
        for other in sweeper.singles
        if other.target.committed is not False
    )
