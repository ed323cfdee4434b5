"""What an eval's passes rest on: one warning a kind, or with `strict` no pass at all."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.report import CaseResult, GateMessage, Report, TrialResult
from tooltape.text import counted
from tooltape.tools.selection import name_fits
from tooltape.trace.caveats import (
    DECLARED,
    Caveat,
    Kind,
    as_yaml,
    by_kind,
    counted_kind,
    settings_line,
)

STRICT = "strict"
"""The failure type of a pass that `strict` has made inconclusive."""


def _caveats(trial: TrialResult) -> list[Caveat]:
    """Of a trial that passed its checks. An older report has only two counts, and no tools."""
    if trial.outcome != "pass" and trial.failure_type != STRICT:
        return []
    if trial.caveats or not (trial.misses or trial.simulated):
        return trial.caveats
    older = Caveat("miss", "", trial.misses), Caveat("simulated", "", trial.simulated)
    return [caveat for caveat in older if caveat.count]


def _is_settled(caveat: Caveat, settings: GateSettings) -> bool:
    accepted: list[str] = getattr(settings.accept, caveat.kind, [])
    return caveat.kind in DECLARED or name_fits(caveat.tool, accepted)


def _unsettled(trial: TrialResult, settings: GateSettings) -> list[Caveat]:
    return [caveat for caveat in _caveats(trial) if not _is_settled(caveat, settings)]


def settled_counts(report: Report, settings: GateSettings) -> dict[Kind, int]:
    counts: Counter[Kind] = Counter()
    for caveat in (c for case in report.cases for trial in case.trials for c in _caveats(trial)):
        if _is_settled(caveat, settings):
            counts[caveat.kind] += caveat.count
    return dict(counts)


def caveat_warnings(report: Report, settings: GateSettings) -> Iterator[GateMessage]:
    passes = [
        (case.id, caveats)
        for case in report.cases
        for trial in case.trials
        if (caveats := _unsettled(trial, settings))
    ]
    for kind, group in by_kind(c for _, caveats in passes for c in caveats).items():
        cases = [name for name, caveats in passes if any(c.kind == kind for c in caveats)]
        named, count = [c for c in group if c.tool], sum(c.count for c in group)
        resting = counted(len(cases), "pass rests", "passes rest")
        setting = settings_line(named) or _accepting(kind, named, settings)
        yield GateMessage(
            rule=kind,
            message=f"{resting} on {counted_kind(kind, count)}",
            cases=list(dict.fromkeys(cases)),
            count=count,
            caveats=named,
            setting=setting,
        )


def _accepting(kind: Kind, caveats: list[Caveat], settings: GateSettings) -> str | None:
    """With what is accepted already, so that the line can take its place."""
    if kind == "miss":
        return None
    accept = settings.accept.model_dump(exclude_defaults=True)
    accept[kind] = [*accept.get(kind, ()), *(caveat.tool for caveat in caveats)]
    return f"gate: {as_yaml({'accept': accept})}" if caveats else None


def strictly(case: CaseResult, settings: GateSettings) -> CaseResult:
    def judged(trial: TrialResult) -> TrialResult:
        if not (groups := by_kind(_unsettled(trial, settings))):
            return trial
        counts = (counted_kind(kind, sum(c.count for c in some)) for kind, some in groups.items())
        reason = f"every check passed, but on {', '.join(counts)}"
        return replace(trial, outcome="inconclusive", failure_type=STRICT, reason=reason)

    trials, extra = list(map(judged, case.trials)), list(map(judged, case.extra_trials))
    passed = sum(trial.outcome == "pass" for trial in trials)
    return replace(case, trials=trials, extra_trials=extra, passed=passed)
