"""An eval beside its baseline, case by case."""

from collections.abc import Callable, Sequence
from statistics import fmean

from msgspec.structs import asdict

from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.gate.statistics import PassCount, detectable_drop, p_worse, pooled
from tooltape.evals.results.report import (
    CaseChange,
    CaseResult,
    Change,
    Comparison,
    Report,
    StampChange,
    TrialResult,
)

COLLAPSE_SHARE = 0.2
"""Of `alpha`, for the tests of single cases. The paired test of them all has the rest."""
_Paired = Sequence[tuple[CaseResult, CaseResult]]


def _graded(trials: Sequence[TrialResult]) -> list[TrialResult]:
    """An `error` is tooltape's own, and says nothing of the agent."""
    return [trial for trial in trials if trial.outcome != "error"]


def task_success(trials: Sequence[TrialResult]) -> PassCount:
    trials = _graded(trials)
    return PassCount(sum(t.outcome == "pass" or t.wording_only for t in trials), len(trials))


def paired_cases(baseline: Report, candidate: Report) -> _Paired:
    earlier = {case.id: case for case in baseline.cases if _graded(case.trials)}
    return [(earlier[c.id], c) for c in candidate.cases if c.id in earlier and _graded(c.trials)]


def compare(baseline: Report, candidate: Report, settings: GateSettings) -> Comparison:
    earlier = {case.id for case in baseline.cases if _graded(case.trials)}
    paired = paired_cases(baseline, candidate)
    tallies = {new.id: (task_success(old.trials), task_success(new.trials)) for old, new in paired}
    pairs = list(tallies.values())
    # With one case that varies, the two tests are one, and there is nothing to share.
    varying = sum(0 < pooled(pair).rate < 1 for pair in pairs)
    level = settings.alpha * (1 - COLLAPSE_SHARE if varying > 1 else 1)
    p_value, drop = p_worse(pairs), detectable_drop(pairs, level)
    is_worse = p_value <= level

    def moved(sign: int) -> list[CaseChange]:
        """The largest move first."""
        moves = {name: sign * (new.rate - old.rate) for name, (old, new) in tallies.items()}
        names = sorted((name for name in moves if moves[name] > 0), key=lambda n: (-moves[n], n))
        return [CaseChange(name, *tallies[name][0], *tallies[name][1]) for name in names]

    return Comparison(
        baseline_id=baseline.id,
        paired_cases=len(paired),
        success=_mean_change([(old.rate, new.rate) for old, new in pairs]),
        p_value=p_value,
        significantly_worse=is_worse,
        detectable_drop=drop,
        too_small=not is_worse and (drop is None or drop > settings.detect_drop),
        calls=_change(paired, lambda trial: trial.calls),
        cost_usd=_change(paired, lambda trial: trial.cost_usd or 0.0)
        if baseline.summary.cost_usd is not None and candidate.summary.cost_usd is not None
        else None,
        worse=moved(-1),
        better=moved(+1),
        new_cases=[case.id for case in candidate.cases if case.id not in earlier],
        removed_cases=sorted({c.id for c in baseline.cases} - {c.id for c in candidate.cases}),
        edited_cases=[new.id for old, new in paired if old.digest != new.digest],
        changed_stamps=_changed_stamps(baseline, candidate, paired),
    )


def _change(paired: _Paired, measure: Callable[[TrialResult], float]) -> Change | None:
    def mean(case: CaseResult) -> float:
        return fmean(map(measure, _graded(case.trials)))

    return _mean_change([(mean(old), mean(new)) for old, new in paired])


def _mean_change(means: Sequence[tuple[float, float]]) -> Change | None:
    if not means:
        return None
    return Change(baseline=fmean(m[0] for m in means), candidate=fmean(m[1] for m in means))


def _changed_stamps(baseline: Report, candidate: Report, paired: _Paired) -> list[StampChange]:
    old, new = asdict(baseline.stamps), asdict(candidate.stamps)
    changed = {name for name in new if old[name] != new[name]}
    # These two hashes also move when a new case shows a prompt or a tool that was there all along.
    if paired and all(a.prompt_hash == b.prompt_hash for a, b in paired):
        changed.discard("prompt_hash")
    shared_tools = baseline.tool_schemas.keys() & candidate.tool_schemas.keys()
    if (
        paired
        and all(a.offered_tools_hash == b.offered_tools_hash for a, b in paired)
        and all(baseline.tool_schemas[t] == candidate.tool_schemas[t] for t in shared_tools)
    ):
        changed.discard("tool_schema_hash")
    return [StampChange(name, old[name], new[name]) for name in new if name in changed]
