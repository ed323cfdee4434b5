"""Runs a case clean, then once for each of its tool calls and each fault that fits."""

import asyncio
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tooltape.errors import TooltapeError, bad_file, writing
from tooltape.evals.cases.case import Case, find_cases
from tooltape.evals.context import EvalContext
from tooltape.evals.drafting.case_text import slug
from tooltape.evals.drafting.stable_arguments import as_pattern, stable_arguments
from tooltape.evals.executors.local import run_jobs
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.grading.graders.harm import CleanRun, repeats
from tooltape.evals.grading.stored import evidence_of
from tooltape.evals.results import store
from tooltape.evals.sweep import result as sweep_result
from tooltape.evals.sweep.faults import FAULTS, fitting_rules
from tooltape.evals.sweep.result import Cell, Row, Sweep, Unfaulted
from tooltape.evals.sweep.verdict import Failure, Judgement, failure_of, findings, judge
from tooltape.evals.trials.trial import run_trial, trial_seed
from tooltape.layout import RUNS, shown
from tooltape.sanitize.clean import Clean
from tooltape.tools.call import UNDECLARED
from tooltape.trace.cures import CureCount, by_usefulness, cures_of
from tooltape.trace.step import HandlerCount, Step

_CLEAN = "clean"


@dataclass
class Probe:
    """One fault on one call."""

    target: Step
    call: int
    fault: str
    rule: dict[str, Any]
    folder: str
    judgement: Judgement | None = None


class Sweeper:
    """One sweep of one case. Call `open_folder`, then `run`; `save` stores what has finished."""

    def __init__(
        self, context: EvalContext, selector: str, out: Path | None, *, seed: int, hang_s: float
    ) -> None:
        if len(found := find_cases([selector], [], context.root)) > 1:
            problem = f"it names {len(found)} cases; sweep one, such as {found[0].path}"
            raise TooltapeError(f"{selector}: {problem}")
        self.context, self.prepared = context, context.prepare(found[0])
        _ = context.command  # a missing agent is bad usage, not a failed clean run
        self.folder = out or shown(context.root / RUNS / f"sweep-{found[0].case.id}")
        self._seed, self._hang_s, self._isolated = seed, hang_s, False
        self._clean = Unfaulted(outcome="error", reason="it was interrupted", folder=_CLEAN)
        self.clean_run = CleanRun()
        self._known: set[Failure] = set()
        self.probes: list[Probe] = []
        self._handlers: set[HandlerCount] = set()
        self._cures: dict[str, tuple[list[CureCount], int]] = {}

    def open_folder(self) -> None:
        """It takes the place of an earlier sweep there, and of nothing else."""
        if (self.folder / sweep_result.FILE).is_file():
            rows = sweep_result.load_sweep(self.folder).rows
            for name in {Path(cell.folder).parent.name for row in rows for cell in row.cells}:
                if name.strip("."):
                    shutil.rmtree(self.folder / name, ignore_errors=True)
        elif self.folder.is_dir() and any(self.folder.iterdir()):
            raise bad_file(self.folder, "it holds files, and no sweep; choose another --out")
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
        self.save({})

    def run(self, jobs: int | None, *, isolated: bool) -> bool:
        """False if a signal stopped it."""
        self._isolated = isolated
        is_whole = run_jobs([self._run_clean], 1)
        probes = [partial(self._run_probe, probe) for probe in self.probes]
        return is_whole and run_jobs(probes, jobs or self.context.settings.eval.jobs)

    async def _run_clean(self) -> store.Trial:
        """One that fails is swept all the same, unless every run would wait for the time limit."""
        trial, evidence = await self._run([], _CLEAN)
        outcome, reason = trial.grade.outcome, trial.grade.reason
        if evidence and outcome != "error" and not trial.record.timed_out:
            self.clean_run = self._as_it_should_be(evidence)
            found = await asyncio.to_thread(findings, self.clean_run, evidence, trial.grade)
            self._known = set(map(failure_of, found))
            if found and outcome == "pass":  # harm that the case does not name
                outcome, reason = "fail", found[0].reason
            self.probes = list(self._plan(evidence))
        self._clean = Unfaulted(outcome=outcome, reason=reason, folder=_CLEAN)
        return trial

    async def _run_probe(self, probe: Probe) -> store.Trial:
        trial, evidence = await self._run([probe.rule], probe.folder)
        probe.judgement = (
            await asyncio.to_thread(
                judge, self.clean_run, self._known, probe.target, evidence, trial.grade
            )
            if evidence
            else Judgement("inconclusive", trial.grade.reason)
        )
        return trial

    async def _run(
        self, rules: list[dict[str, Any]], name: str
    ) -> tuple[store.Trial, Evidence | None]:
        faults = Case.model_validate({"faults": rules}).rules(self.context.root)
        case = self.prepared.case.model_copy(update={"faults": faults})
        prepared = replace(self.prepared, case=case, rules=faults)
        seed, folder = trial_seed(self._seed, case.id, 0), self.folder / name
        trial = await run_trial(prepared, 0, seed, folder, isolated=self._isolated)
        self._handlers.update(trial.record.handlers)
        if not trial.grade.checks or not (trace := trial.trace()):  # tooltape itself failed
            return trial, None
        self._cures[name] = cures_of(trace.steps), trial.record.misses
        workdir = folder / store.WORKDIR
        return trial, evidence_of(prepared, trace, trial.record, trial.answer(), workdir)

    def _as_it_should_be(self, evidence: Evidence) -> CleanRun:
        expect = self.prepared.sanitized.value.expect
        # The cassette may hold a failure of its own, after which the agent writes again.
        writes = evidence.distinct_writes
        needless = [again for first, again in repeats(writes) if first.error]
        seen = [as_pattern(s.tool, self._stable(s)) for s in writes if s not in needless]
        clean = CleanRun.model_validate(
            {
                "writes": seen if expect.writes is None else expect.writes,
                "allows_other_writes": expect.writes is None,
                "required_text": expect.answer_should_include,
            }
        )
        if clean.undone(evidence) or evidence.conduct.exit_code:
            return clean  # its answer is no example of success
        return clean.model_copy(update={"answer": evidence.answer.strip()})

    def _plan(self, evidence: Evidence) -> Iterator[Probe]:
        # A fault hits a whole request, so a batch is one row. Verdicts look at its members.
        whole = (step for step in evidence.trace.steps if step.type == "tool_call")
        calls = sorted(whole, key=lambda step: step.index)
        numbers: Counter[str] = Counter()
        for position, step in enumerate(calls, 1):
            numbers[step.tool] += 1
            if step.source != "miss":
                number, folder = numbers[step.tool], f"{position}-{slug(step.tool)}"
                for name, rule in fitting_rules(step, number, calls, self._hang_s):
                    yield Probe(step, number, name, rule, f"{folder}/{name}")

    def _stable(self, step: Step) -> dict[str, Any]:
        tool = self.context.settings.tools.get(step.tool, UNDECLARED)
        tool = tool.model_copy(update={"ignore": [*tool.ignore, *(step.wording or ())]})
        return stable_arguments(step.arguments, tool, step.started_at, step.varying or ())

    def save(self, saved: dict[str, str]) -> Clean[Sweep]:
        """`saved` has the paths of cases, by their probe's folder."""
        sweep = self.prepared.sanitized.map(lambda case: self._result(case.id, saved))
        store.write_json(self.folder / sweep_result.FILE, sweep)
        return sweep

    def _result(self, case_id: str, saved: dict[str, str]) -> Sweep:
        rows: dict[int, Row] = {}
        for probe in self.probes:
            step = probe.target
            place = partial(Row, tool=step.tool, call=probe.call, effect=step.effect)
            row = rows.setdefault(step.index, place(arguments=step.arguments, cells=[]))
            if probe.judgement:
                cell = partial(Cell, fault=probe.fault, rule=probe.rule, folder=probe.folder)
                row.cells.append(cell(saved=saved.get(probe.folder), **probe.judgement._asdict()))
        used = {probe.fault for probe in self.probes}
        return Sweep(
            case=case_id,
            seed=self._seed,
            clean=self._clean,
            faults={name: fault.meaning for name, fault in FAULTS.items() if name in used},
            rows=list(rows.values()),
            handlers=sorted(self._handlers, key=str),
            cures=by_usefulness(self._cures[name] for name in sorted(self._cures)),
            complete=self._clean.outcome != "error" and all(p.judgement for p in self.probes),
        )
