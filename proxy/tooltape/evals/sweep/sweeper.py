"""Runs a case clean, then with each fault that fits each call, then as the deep planner asks."""

import asyncio
import shlex
import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import UNSET

from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.cases.case import Case, find_cases
from tooltape.evals.context import EvalContext, PreparedCase
from tooltape.evals.customer.record import CustomerResult, totals_of
from tooltape.evals.drafting.case_text import slug
from tooltape.evals.drafting.stable_arguments import as_pattern, stable_arguments
from tooltape.evals.executors.local import kept_services, run_jobs
from tooltape.evals.grading.grade import Grade
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.grading.graders.harm import CleanRun, repeats
from tooltape.evals.grading.stored import evidence_of
from tooltape.evals.results import store
from tooltape.evals.results.folder import claimed
from tooltape.evals.results.report import HTML
from tooltape.evals.sweep import result as sweep_result
from tooltape.evals.sweep.deep_result import deep_result
from tooltape.evals.sweep.faults import FAULTS
from tooltape.evals.sweep.only import batches_towards
from tooltape.evals.sweep.planner import DeepPlanner
from tooltape.evals.sweep.result import NOT_ENDED, Cell, Row, Sweep, Unfaulted
from tooltape.evals.sweep.runs import AimedFault, Faults, SweptRun
from tooltape.evals.sweep.schedule import Aim, name_of
from tooltape.evals.sweep.verdict import Failure, Judgement, failure_of, findings, judge
from tooltape.evals.trials.trial import run_trial, trial_seed
from tooltape.layout import RUNS, shown
from tooltape.sanitize.clean import Clean
from tooltape.tools.call import UNDECLARED
from tooltape.trace.caveats import Caveat, caveats_of, merged
from tooltape.trace.cures import CureCount, by_usefulness, cures_of
from tooltape.trace.step import HandlerCount, Step

_CLEAN, _DEEP = NOT_ENDED.folder, "deep"
_TOLD_APART = ("assumption", "handler")
"""The kinds of caveat that have a field of their own in the result."""


class Sweeper:
    """One sweep of one case. Call `open_folder`, then `run`; `save` stores what has finished."""

    def __init__(
        self,
        context: EvalContext,
        selector: str,
        out: Path | None,
        *,
        seed: int,
        planner: DeepPlanner,
        only: Sequence[Aim] | None = None,
        options: Sequence[str] = (),
    ) -> None:
        """`options` are those that a command needs to repeat one of its runs."""
        if len(found := find_cases([selector], [], context.root)) > 1:
            problem = f"it names {len(found)} cases; sweep one, such as {found[0].path}"
            raise TooltapeError(f"{selector}: {problem}")
        self.context, self.prepared = context, context.prepare(found[0])
        _ = context.command  # a missing agent is bad usage, not a failed clean run
        kind = "sweep" if only is None else "rerun"
        self.folder = out or shown(context.root / RUNS / f"{kind}-{found[0].case.id}")
        self.only, self._next_save = only, 0.0
        self._arguments = [str(shown(found[0].path.absolute(), context.root)), *options]
        self._seed, self.planner, self._isolated = seed, planner, False
        self._clean, self._claim, self._has_harm = NOT_ENDED, ExitStack(), False
        self.clean_run = CleanRun()
        self._known: set[Failure] = set()
        self.singles: list[AimedFault] = []
        """The cells of the matrix."""
        self.folders: dict[Faults, str] = {}
        """Of each run that was planned."""
        self._finished: dict[str, PreparedCase] = {}
        self._is_whole = False
        self._assumed: set[str] = set()
        self._handlers: set[HandlerCount] = set()
        self._caveats: dict[str, list[Caveat]] = {}
        self._customers: list[CustomerResult] = []
        self._cures: dict[str, tuple[list[CureCount], int]] = {}

    def open_folder(self) -> None:
        """It takes the place of an earlier sweep there, and of nothing else."""
        self._claim.enter_context(claimed(self.folder))
        if (self.folder / sweep_result.FILE).is_file():
            earlier = sweep_result.load_sweep(self.folder)
            if self.only is not None and earlier.only is None:
                problem = "one run would replace the sweep here; choose another --out"
                raise bad_file(self.folder, problem)
            for name in {Path(run.folder).parent.name for run in earlier.runs}:
                if name.strip("."):
                    shutil.rmtree(self.folder / name, ignore_errors=True)
            (self.folder / HTML).unlink(missing_ok=True)  # it would speak for a killed sweep
        elif any(self.folder.iterdir()):
            raise bad_file(self.folder, "it holds files, and no sweep; choose another --out")
        self._save_progress()

    def _save_progress(self, *, is_urgent: bool = False) -> None:
        """For the viewer. A large result is written more seldom, to cost the sweep little."""
        if (start := time.monotonic()) >= self._next_save or is_urgent:
            self.save({}, is_running=True)
            self._next_save = start + max(1.0, 50 * (time.monotonic() - start))

    def run(self, jobs: int | None, *, isolated: bool) -> bool:
        """False if a signal stopped it."""
        self._isolated = isolated
        is_whole = False
        try:
            with kept_services():
                is_whole = self._run_depths(jobs)
        finally:  # an error leaves it unfinished too
            self._is_whole = is_whole
        if self.context.settings.agent.url:
            self._amend()
        return is_whole

    def _run_depths(self, jobs: int | None) -> bool:
        self._is_whole = run_jobs([self._run_clean], 1)
        if self.only is None:
            self._is_whole = self._is_whole and self._run_all([*self.folders], jobs)
            batches = self.planner.batches()
        else:
            batches = batches_towards(self.only, self.planner)
        for batch in batches if self._is_whole and self.singles else ():
            for faults in batch:
                number = len(self.folders) - len(self.singles) + 1
                self.folders.setdefault(faults, f"{_DEEP}/{number}")
            if not self._run_all(batch, jobs):
                self._is_whole = False
                self.planner.conclude()
                break
        return self._is_whole

    def _run_all(self, batch: Sequence[Faults], jobs: int | None) -> bool:
        runs = [partial(self._run_faulted, faults) for faults in batch]
        return run_jobs(runs, jobs or self.context.settings.eval.jobs)

    async def _run_clean(self) -> store.Trial:
        trial, evidence = await self._run([], _CLEAN)
        if run := await asyncio.to_thread(self._judge_clean, trial.grade, evidence):
            self._plan(run)
        self._save_progress(is_urgent=True)
        return trial

    async def _run_faulted(self, faults: Faults) -> store.Trial:
        trial, evidence = await self._run([f.rule for f in faults], self.folders[faults])
        run = await asyncio.to_thread(self._judged, faults, trial.grade, evidence)
        self.planner.add(run)
        is_first_harm = run.judgement.verdict == "harm" and not self._has_harm
        self._has_harm |= is_first_harm
        self._save_progress(is_urgent=is_first_harm)
        return trial

    async def _run(
        self, rules: list[dict[str, Any]], name: str
    ) -> tuple[store.Trial, Evidence | None]:
        faults = Case.model_validate({"faults": rules}).rules(self.context.root)
        case = self.prepared.case.model_copy(update={"faults": faults})
        prepared = replace(self.prepared, case=case, rules=faults)
        seed, folder = trial_seed(self._seed, case.id, 0), self.folder / name
        trial = await run_trial(prepared, 0, seed, folder, isolated=self._isolated)
        self._finished[name] = prepared
        self._handlers.update(trial.record.handlers)
        self._customers += filter(None, [trial.record.customer])
        if evidence := _evidence(prepared, trial):
            self._cures[name] = cures_of(evidence.trace.steps), trial.record.misses
            found = caveats_of(evidence.trace.steps, evidence.steps)
            found += (Caveat("miss", "", 1) for _ in trial.record.refused)  # they leave no step
            self._caveats[name] = [caveat for caveat in found if caveat.kind not in _TOLD_APART]
            self._assumed |= {f"{s.tool}: {s.assumed.text}" for s in evidence.steps if s.assumed}
        return trial, evidence

    def _judge_clean(self, grade: Grade, evidence: Evidence | None) -> SweptRun | None:
        """One that fails is swept all the same, unless every run would wait for the time limit."""
        outcome, reason, run = grade.outcome, grade.reason, None
        if evidence and outcome != "error" and not evidence.conduct.timed_out:
            self.clean_run = self._as_it_should_be(evidence)
            found = findings(self.clean_run, evidence, grade)
            self._known = set(map(failure_of, found))
            if found and outcome == "pass":  # harm that the case does not name
                outcome, reason = "fail", found[0].reason
            run = SweptRun((), evidence.trace.steps, Judgement("recovers", reason))
        self._clean = Unfaulted(outcome=outcome, reason=reason, folder=_CLEAN)
        return run

    def _judged(self, faults: Faults, grade: Grade, evidence: Evidence | None) -> SweptRun:
        if not evidence:
            return SweptRun(faults, [], Judgement("inconclusive", grade.reason))
        judgement = judge(self.clean_run, self._known, faults[0].target, evidence, grade)
        return SweptRun.judged(faults, evidence.trace.steps, judgement)

    def _amend(self) -> None:
        """Once the services have stopped, judge again each run after which one of them wrote."""
        for faults, name in {(): _CLEAN, **self.folders}.items():
            if not (prepared := self._finished.get(name)):
                continue
            trial = store.load_trial(self.folder / name)
            self._assumed |= {f"the service: {text}" for text in trial.record.assumed}
            if not (trial.record.late_writes or trial.record.stray_writes):
                continue
            if faults:
                self.planner.add(self._judged(faults, trial.grade, _evidence(prepared, trial)))
            else:
                self._judge_clean(trial.grade, _evidence(prepared, trial))
        self.planner.conclude()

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

    def _plan(self, clean: SweptRun) -> None:
        self.planner.add(clean)
        for position, fault in clean.next_faults(self.planner.menu):
            self.singles.append(fault)
            self.folders[fault,] = f"{position + 1}-{slug(fault.tool)}/{fault.fault}"

    def _stable(self, step: Step) -> dict[str, Any]:
        tool = self.context.settings.tools.get(step.tool, UNDECLARED)
        tool = tool.model_copy(update={"ignore": [*tool.ignore, *(step.wording or ())]})
        return stable_arguments(step.arguments, tool, step.started_at, step.varying or ())

    def save(self, saved: dict[str, str], *, is_running: bool = False) -> Clean[Sweep]:
        """`saved` has the paths of cases, by their run's folder."""
        sweep = self.prepared.sanitized.map(lambda case: self._result(case, saved, is_running))
        store.write_json(self.folder / sweep_result.FILE, sweep)
        if not is_running:
            self._claim.close()
        return sweep

    def _agent_command(self) -> list[str] | None:
        """With a stand-in it would be another agent. A secret may show only beside its option."""
        words = list(self.context.given_command)
        spellings = [shlex.join(words), *words]
        sanitizer = self.prepared.cassette_set.sanitizer(self.prepared.text)
        return words if sanitizer.data(spellings).value == spellings else None

    def _result(self, case: Case, saved: dict[str, str], is_running: bool) -> Sweep:
        rows: dict[int, Row] = {}
        for aimed in self.singles:
            step, folder = aimed.target, self.folders[aimed,]
            place = partial(Row, tool=step.tool, call=aimed.call, effect=step.effect)
            row = rows.setdefault(step.index, place(arguments=step.arguments, cells=[]))
            if run := self.planner.runs.get((aimed,)):
                cell = partial(Cell, fault=aimed.fault, rule=aimed.rule, folder=folder)
                row.cells.append(cell(saved=saved.get(folder), **run.judgement._asdict()))
        tried = self.folders if self.only is None else self.planner.runs
        used = {aimed.fault for faults in tried for aimed in faults}
        return Sweep(
            case=case.id,
            arguments=self._arguments,
            agent_command=self._agent_command(),
            messages=case.instructions,
            only=None if self.only is None else name_of(self.only),
            seed=self._seed,
            clean=self._clean,
            faults={name: fault.meaning for name, fault in FAULTS.items() if name in used},
            rows=list(rows.values()),
            handlers=sorted(self._handlers, key=str),
            assumed=sorted(self._assumed),
            caveats=merged(c for name in sorted(self._caveats) for c in self._caveats[name]),
            customer=totals_of(self._customers) or UNSET,
            cures=by_usefulness(self._cures[name] for name in sorted(self._cures)),
            complete=self._clean.outcome != "error" and self._is_whole and not is_running,
            deep=deep_result(self.planner, self.folders, saved)
            if self.planner.depth > 1
            else UNSET,
        )


def _evidence(prepared: PreparedCase, trial: store.Trial) -> Evidence | None:
    if not trial.grade.checks or not (trace := trial.trace()):  # tooltape itself failed
        return None
    return evidence_of(prepared, trace, trial.record, trial.answer(), trial.folder / store.WORKDIR)
