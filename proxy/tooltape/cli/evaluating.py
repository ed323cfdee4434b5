"""The `eval` and `grade` commands at work."""

import asyncio
import resource
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import uvloop
from msgspec.structs import replace

from tooltape.cli.verdict import EvalReporter
from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.cases.case import Case, CaseFile, find_cases, load_case
from tooltape.evals.context import EvalContext, PreparedCase
from tooltape.evals.executors import cluster, local
from tooltape.evals.grading.stored import grade_folder
from tooltape.evals.results import store
from tooltape.evals.results.shards import parse_shard
from tooltape.launch import isolation
from tooltape.layout import nearest_config
from tooltape.project import load_project
from tooltape.report.progress import trial_progress
from tooltape.text import counted, say

INTERRUPTED = 130


def run_with_progress(jobs: Sequence[local.Job], at_once: int, done: int = 0) -> bool:
    """False if a signal stopped it. What has finished is on disk either way."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10240), most_files))

    async def main() -> bool:
        local.silence_loop()
        loop = asyncio.get_running_loop()
        with trial_progress(done + len(jobs), done) as advance:
            work = asyncio.create_task(local.run_jobs(jobs, min(at_once, len(jobs)), advance))
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, work.cancel)
            await asyncio.wait([work])
        return not work.cancelled() and work.result() is None

    return uvloop.run(main())


def decide_isolation(context: EvalContext, *, no_isolate: bool) -> bool:
    decided = isolation.decide("off" if no_isolate else context.settings.agent.isolate)
    say(filter(None, [decided.notice]))
    return decided.isolated


def spare_baseline(baseline: Path | None, folder: Path) -> None:
    is_there = baseline and folder.resolve() in (baseline.resolve(), baseline.resolve().parent)
    if is_there and (folder / store.MANIFEST).exists():
        problem = "this is the baseline, which the eval would replace; choose another --out"
        raise bad_file(folder, None, problem)


def _verdict(
    context: EvalContext,
    shard: tuple[int, int] | None,
    baseline: Path | None,
    threshold: float | None,
    *,
    as_json: bool,
) -> EvalReporter:
    if not shard:
        return EvalReporter(context, baseline, as_json=as_json, threshold=threshold)
    if baseline or threshold is not None:
        raise TooltapeError(
            "a shard has too few trials for --baseline or --threshold; give it to 'tooltape merge'"
        )
    say([f"shard {shard[0]}/{shard[1]}: the success rate is left to 'tooltape merge'"])
    # What then blocks a shard (a policy case, an error, an interruption) blocks the whole too.
    return EvalReporter(context, None, as_json=as_json, threshold=0.0)


@dataclass(kw_only=True)
class EvalJob:
    selectors: list[str]
    tags: list[str]
    command: list[str]
    trials: int | None
    jobs: int | None
    seed: int | None
    baseline: Path | None
    threshold: float | None
    out: Path | None
    resume: Path | None
    shard: str | None
    on_ray: bool
    no_isolate: bool
    as_json: bool
    config: Path | None

    def run(self) -> int:
        project = load_project(self.config)
        context = project.eval_context(self.command)
        if self.on_ray:
            cluster.require_ray()
        resumed = store.load_eval(self.resume) if self.resume else None
        earlier = resumed.manifest if resumed else None
        shard = earlier.shard if earlier else None
        shard = shard if self.shard is None else parse_shard(self.shard)
        verdict = _verdict(context, shard, self.baseline, self.threshold, as_json=self.as_json)
        selectors = self.selectors or [
            str(context.root / c.path) for c in (earlier.cases if earlier else ())
        ]
        prepared_cases = {
            f.case.id: context.prepare(f) for f in find_cases(selectors, self.tags, context.root)
        }
        manifest = local.plan(
            context,
            list(prepared_cases.values()),
            trials=self.trials or (earlier or context.settings.eval).trials,
            seed=self.seed if self.seed is not None else earlier.seed if earlier else 0,
            isolated=decide_isolation(context, no_isolate=self.no_isolate),
            shard=shard,
        )
        folder = self.resume or self.out or context.root / local.FOLDER / manifest.id
        spare_baseline(self.baseline, folder)

        planned = (
            local.resume_folder(context, resumed, manifest)
            if resumed
            else local.open_folder(folder, manifest)
        )
        if planned.manifest.later_versions:
            say(
                ["the git checkout has changed since the eval began; the report names each version"]
            )
        done = sum(map(len, planned.trials.values()))
        if done:
            say([f"resuming {folder}, which has {counted(done, 'finished trial')}"])
        is_whole = self._run_trials(context, prepared_cases, planned, done)
        code = verdict.deliver(store.load_eval(folder))
        if not is_whole:
            say([f"interrupted; the finished trials are kept. Go on with: --resume {folder}"])
        return code if is_whole else INTERRUPTED

    def _run_trials(
        self,
        context: EvalContext,
        prepared_cases: dict[str, PreparedCase],
        planned: store.Eval,
        done: int,
    ) -> bool:
        wanted, waiting = self.jobs or context.settings.eval.jobs, len(planned.unfinished)
        if not (self.on_ray and waiting):
            jobs = local.jobs_for(context, prepared_cases, planned)
            return run_with_progress(jobs, wanted or local.default_jobs(), done)
        # A cluster queues what it has no room for, and may grow to meet it.
        at_once = min(waiting, wanted or (waiting if cluster.address() else local.default_jobs()))
        with cluster.ray_jobs(context, prepared_cases, planned, at_once) as jobs:
            return run_with_progress(jobs, at_once, done)


def regrade(
    folder: Path,
    baseline: Path | None,
    config: Path | None,
    *,
    as_json: bool,
    threshold: float | None,
) -> int:
    """By each case's file as it is today, or by its stored copy if the file is gone."""
    context = load_project(
        config or nearest_config(Path.cwd()) or nearest_config(folder)
    ).eval_context()
    stored = store.load_eval(folder)
    verdict = _verdict(context, stored.manifest.shard, baseline, threshold, as_json=as_json)
    prepared_cases = {
        planned.id: _prepare_again(context, planned) for planned in stored.manifest.cases
    }
    for case_id, trials in stored.trials.items():
        for trial in trials:
            if (trial.folder / store.ANSWER).is_file():  # else tooltape failed to run it
                grade_folder(context, prepared_cases[case_id], trial.folder, trial.record)
    cases = [
        replace(context.plan(prepared), id=case_id) for case_id, prepared in prepared_cases.items()
    ]
    store.write_json(folder / store.MANIFEST, replace(stored.manifest, cases=cases))
    return verdict.deliver(store.load_eval(folder))


def _prepare_again(context: EvalContext, planned: store.PlannedCase) -> PreparedCase:
    path = context.root / planned.path
    if path.is_file():
        return context.prepare(load_case(path))
    try:
        return context.prepare(CaseFile(path, Case.model_validate(planned.case)))
    except TooltapeError as error:
        raise TooltapeError(f"{error}. If the project is elsewhere, give --config") from None
