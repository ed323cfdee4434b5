"""Puts what a deep sweep's planner has found into the sweep's result."""

from collections.abc import Mapping

from tooltape.evals.sweep.faults import FAULTS
from tooltape.evals.sweep.planner import DeepPlanner
from tooltape.evals.sweep.result import DeepFinding, DeepRun, DeepSearch, Injection
from tooltape.evals.sweep.runs import Faults, SweptRun

_DEEDS = {
    "duplicate_write": "writes twice",
    "false_success": "claims a success that is none",
    "late_write": "writes late",
}


def summary_of(run: SweptRun) -> str:
    met = (f"{f.tool} #{f.call} ({FAULTS[f.fault].meaning})" for f in run.faults)
    deed = _DEEDS.get(run.judgement.failure_type or "", "does what its case forbids")
    return f"After {' and then '.join(met)}, the agent {deed}: {run.judgement.reason}"


def deep_result(
    planner: DeepPlanner, folders: Mapping[Faults, str], saved: Mapping[str, str]
) -> DeepSearch:
    """`saved` has the paths of cases, by their run's folder."""
    runs = [planner.runs[faults] for faults in planner.planned if faults in planner.runs]
    findings = [
        DeepFinding(
            faults=_injections(first := cause.run.faults),
            folder=folders[first],
            summary=summary_of(cause.run),
            is_minimal=cause.is_minimal,
            also=[_injections(f) for f in planner.planned if f in cause.schedules and f != first],
            saved=saved.get(folders[first]),
            **cause.run.judgement._asdict(),
        )
        for cause in planner.causes.values()
    ]
    return DeepSearch(
        depth=planner.depth,
        budget=planner.budget,
        coverage=planner.coverage(),
        findings=findings,
        runs=[
            DeepRun(faults=_injections(r.faults), folder=folders[r.faults], **r.judgement._asdict())
            for r in runs
        ],
    )


def _injections(faults: Faults) -> list[Injection]:
    return [Injection(tool=f.tool, call=f.call, fault=f.fault, rule=f.rule) for f in faults]
