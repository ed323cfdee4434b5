"""Makes a report of an eval's folder, or reads one back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import get_args

from msgspec.structs import asdict, replace

from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.context import digest
from tooltape.evals.customer.record import totals_of
from tooltape.evals.gate import statistics
from tooltape.evals.gate.grounds import strictly
from tooltape.evals.gate.rules import apply_gate
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.grading.grade import VERSION, Check, Outcome
from tooltape.evals.grading.members import Splitter
from tooltape.evals.results import store
from tooltape.evals.results.leaks import leaked_cases
from tooltape.evals.results.report import (
    JSON,
    Breach,
    CaseResult,
    EvalSummary,
    Gate,
    GateMessage,
    Report,
    Stamps,
    TrialResult,
)
from tooltape.sanitize.clean import Clean
from tooltape.trace.caveats import Caveat, caveats_of
from tooltape.trace.cures import by_usefulness, cures_of
from tooltape.trace.step import Step

_NEVER_LIVE = "the live model, which was never asked, would have done the same"


def build_report(finished: store.Eval, baseline: Report | None, settings: GateSettings) -> Report:
    manifest = finished.manifest
    unfinished = Counter(case_id for case_id, _ in finished.unfinished)
    cases = [
        _case_result(case, finished.trials.get(case.id, []), manifest.trials, unfinished[case.id])
        for case in manifest.cases
    ]
    records = [trial.record for some in finished.trials.values() for trial in some]
    schemas: dict[str, set[str]] = {}
    for record in records:
        for tool, schema in record.schemas.items():
            schemas.setdefault(tool, set()).add(digest(schema))
    tool_schemas = {tool: digest(sorted(schemas[tool])) for tool in sorted(schemas)}
    versions = filter(None, [manifest.agent_version, *manifest.later_versions])
    leaked = leaked_cases(finished)
    leak = "a case's text stands in the agent's system prompt, so its passes prove little"
    report = Report(
        version=VERSION,
        id=manifest.id,
        started_at=manifest.started_at,
        seed=manifest.seed,
        trials_per_case=manifest.trials,
        gate=Gate(verdict="block", reasons=[]),
        warnings=[GateMessage(rule="leak", message=leak, cases=leaked)] if leaked else [],
        cures=by_usefulness((t.cures, t.misses) for case in cases for t in case.trials),
        summary=summarize(cases),
        stamps=Stamps(
            agent_version=", then ".join(versions) or None,
            agent_command=manifest.agent_command,
            model=", ".join(sorted({model for c in records for model in c.models})) or None,
            prompt_hash=_hash_of(prompt for c in records for prompt in c.system_prompts),
            tool_schema_hash=_hash_of(c.offered_tools for c in records)
            or _hash_of(tool_schemas.values()),
            handlers_hash=manifest.handlers_hash,
            case_set_hash=digest({case.id: case.digest for case in cases}),
        ),
        tool_schemas=tool_schemas,
        failures_by_type=failures_by_type(cases),
        cases=cases,
    )
    return judge_report(report, baseline, settings)


def judge_report(report: Report, baseline: Report | None, settings: GateSettings) -> Report:
    """Applies the gate. Under `strict`, the baseline is held to the same standard."""
    if settings.strict:
        report, baseline = _strict(report, settings), baseline and _strict(baseline, settings)
    return apply_gate(report, baseline, settings)


def _strict(report: Report, settings: GateSettings) -> Report:
    cases = [strictly(case, settings) for case in report.cases]
    return replace(
        report, cases=cases, summary=summarize(cases), failures_by_type=failures_by_type(cases)
    )


def failures_by_type(cases: Sequence[CaseResult]) -> dict[str, int]:
    failures = Counter(t.failure_type or t.outcome for case in cases for t in case.not_passed)
    return dict(failures.most_common())


def load_report(path: Path) -> Clean[Report]:
    """From a report.json, or from an eval's folder."""
    remedy = "give an eval's folder or its report.json"
    if path.is_dir():
        stored = load_report(path / JSON) if (path / JSON).is_file() else None
        if stored and (
            not (path / store.MANIFEST).is_file()
            or store.read_json(path / store.MANIFEST, store.Manifest).value.id == stored.value.id
        ):
            return stored
        # The eval was killed before its report, so any report there is of an earlier one.
        return store.load_eval(path).map(lambda stored: build_report(stored, None, GateSettings()))
    if not path.exists():
        raise bad_file(path, f"no such eval; {remedy}")
    try:
        return store.read_json(path, Report)
    except TooltapeError as error:
        if path.name == JSON:
            raise
        raise bad_file(path, f"not a report that this tooltape reads; {remedy}") from error


def _hash_of(texts: Iterable[str | None]) -> str | None:
    distinct = sorted(set(filter(None, texts)))
    return digest(distinct) if distinct else None


def _case_result(
    case: store.PlannedCase, finished: Sequence[store.Trial], per_case: int, unfinished: int
) -> CaseResult:
    trials = [trial for trial in finished if trial.record.trial < per_case]
    return CaseResult(
        id=case.id,
        path=case.path,
        digest=case.digest,
        tags=case.tags,
        prompt_hash=_hash_of(p for trial in trials for p in trial.record.system_prompts),
        offered_tools_hash=_hash_of(trial.record.offered_tools for trial in trials),
        passed=sum(trial.grade.outcome == "pass" for trial in trials),
        unfinished=unfinished,
        trials=[trial_result(trial) for trial in trials],
        extra_trials=[trial_result(t) for t in finished if t.record.trial >= per_case],
    )


def readable_steps(trial: store.Trial) -> Sequence[Step]:
    with suppress(TooltapeError):  # a damaged trace is no reason to have no report
        if trace := trial.trace():
            return trace.steps
    return ()


def with_calls(result: TrialResult, steps: Sequence[Step]) -> TrialResult:
    tools = {step.tool for step in steps if step.type == "tool_call"}
    return replace(result, tools=sorted(tools), sources=sorted({step.source for step in steps}))


def _caveats(trial: store.Trial, steps: Sequence[Step]) -> list[Caveat]:
    """From the trace, so that a trial of any age has them."""
    if trial.grade.outcome != "pass":
        return []
    # A request that was refused got no answer either, but it left no step and has no tool.
    caveats = [Caveat("miss", "", 1) for _ in trial.record.refused]
    caveats += [Caveat("assumption", "the service", 1, text) for text in trial.record.assumed]
    if trial.record.never_went_live:
        caveats.append(Caveat("assumption", "replay_model_until", 1, _NEVER_LIVE))
    if steps:
        caveats += caveats_of(steps, [one for step in steps for one in Splitter().members(step)])
    return caveats


def _breaches(failed: Sequence[Check], steps: Sequence[Step]) -> list[Breach]:
    broken = [check for check in failed if check.is_prohibition]
    tools = {step.index: step.tool for step in steps} if broken else {}
    found = (
        Breach(check.failure_type or check.grader, tools.get(max(check.steps, default=-1)))
        for check in broken
    )
    return list(dict.fromkeys(found))


def trial_result(trial: store.Trial) -> TrialResult:
    grade, stored = trial.grade, asdict(trial.record) | asdict(trial.grade)
    failed = [check for check in grade.checks if not check.passed]
    steps = readable_steps(trial)
    result = TrialResult(
        failed_checks=failed,
        caveats=_caveats(trial, steps),
        cures=cures_of(steps) if trial.record.misses else [],
        breaches=_breaches(failed, steps),
        rests_on_words=grade.rests_on_words,
        wording_only=grade.outcome == "fail" and {check.layer for check in failed} == {"judge"},
        **{name: value for name, value in stored.items() if name in TrialResult.__struct_fields__},
    )
    return with_calls(result, steps)


def summarize(cases: Sequence[CaseResult]) -> EvalSummary:
    trials = [trial for case in cases for trial in case.trials]
    tallies = [statistics.PassCount(case.passed, len(case.trials)) for case in cases if case.trials]
    ks = range(1, min((tally.trials for tally in tallies), default=0) + 1)
    costs = [t.cost_usd for t in trials if t.tokens is not None or t.cost_usd is not None]
    return EvalSummary(
        cases=len(cases),
        trials=len(trials),
        unfinished=sum(case.unfinished for case in cases),
        outcomes={o: sum(trial.outcome == o for trial in trials) for o in get_args(Outcome)},
        success_rate=statistics.pooled(tallies).rate if trials else 0.0,
        success_interval=statistics.success_interval(tallies),
        pass_at_k={k: statistics.pass_at_k(tallies, k) for k in ks},
        pass_hat_k={k: statistics.pass_hat_k(tallies, k) for k in ks},
        simulated_passes=sum(t.outcome == "pass" and t.simulated > 0 for t in trials),
        handlers=list(dict.fromkeys(count for trial in trials for count in trial.handlers)),
        wording_failures=sum(trial.wording_only for trial in trials),
        mean_calls=fmean(trial.calls for trial in trials) if trials else 0.0,
        p95_duration_s=statistics.percentile([t.duration_s for t in trials] or [0.0], 95),
        tokens=sum(trial.tokens or 0 for trial in trials) if costs else None,
        cost_usd=sum(cost or 0.0 for cost in costs) if costs and None not in costs else None,
        customer=totals_of([trial.customer for trial in trials if trial.customer]),
    )
