from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.completion import case_ids, case_tags
from tooltape.cli.options import (
    Baseline,
    Config,
    Jobs,
    Json,
    NoIsolate,
    RecordMisses,
    Strict,
    Threshold,
    option,
)
from tooltape.errors import INTERRUPTED, TooltapeError
from tooltape.layout import RUNS, shown
from tooltape.text import counted, say


class Executor(StrEnum):
    LOCAL = "local"
    RAY = "ray"


def eval_(
    typer_context: typer.Context,
    cases: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CASES",
            help="Files, folders, ids or tags. Default: cases/.",
            autocompletion=case_ids,
        ),
    ] = None,
    tag: Annotated[
        list[str] | None,
        typer.Option(help="Only cases with this tag. Repeatable.", autocompletion=case_tags),
    ] = None,
    trials: Annotated[int | None, option("N", "For each case. Default: 3.", min=1)] = None,
    trial: Annotated[
        int | None, option("N", "Repeat only this trial of one case. The first is 0.", min=0)
    ] = None,
    jobs: Jobs = None,
    seed: Annotated[
        int | None, option("N", "Each trial's seed follows from it. Default: 0.")
    ] = None,
    baseline: Baseline = None,
    threshold: Threshold = None,
    strict: Strict = False,
    out: Annotated[Path | None, option("DIR", "Default: runs/EVAL_ID.")] = None,
    resume: Annotated[Path | None, option("EVAL", "Finish an interrupted eval.")] = None,
    shard: Annotated[str | None, option("I/N", "Run one part of N, for 'tooltape merge'.")] = None,
    executor: Annotated[
        Executor, typer.Option(help="Ray runs trials at RAY_ADDRESS, or on a local cluster.")
    ] = Executor.LOCAL,
    record_misses: RecordMisses = False,
    no_isolate: NoIsolate = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Run cases against the agent, grade each trial, and apply the gate.

    A command after '--' takes the place of agent.command. Exits 1 if the gate blocks.
    """
    from tooltape.evals import evaluation
    from tooltape.evals.cases.case import find_cases
    from tooltape.evals.executors import cluster
    from tooltape.evals.results import folder, shards, store
    from tooltape.launch import isolation
    from tooltape.project import load_project
    from tooltape.report.eval_reporter import EvalReporter
    from tooltape.report.idle_paths import describe_idle_paths_of_eval

    context = load_project(config).eval_context(typer_context.obj)
    context = replace(context, record_misses=record_misses)
    root, settings = context.root, context.settings
    if on_ray := executor is Executor.RAY:
        if record_misses:
            raise TooltapeError("--record-misses adds to this machine's cassettes; leave Ray out")
        if settings.agent.url:
            raise TooltapeError(
                "a Ray task cannot keep a service (agent.url) between trials; use --jobs or --shard"
            )
        cluster.require_ray()
    earlier = store.load_eval(resume).value.manifest if resume else None
    part = shards.parse_shard(shard) if shard is not None else earlier.shard if earlier else None
    if trial is None and earlier:
        trial = earlier.only_trial
    if trial is not None:
        whole = {"trials": trials, "shard": part, "baseline": baseline, "threshold": threshold}
        if given := [name for name, value in whole.items() if value is not None]:
            raise TooltapeError(f"--{given[0]} is for a whole eval, not one trial; leave it out")
    reporter = EvalReporter(settings.gate.with_strict(strict), baseline, threshold, part)
    selectors = cases or [str(root / case.path) for case in (earlier.cases if earlier else ())]
    prepared = [context.prepare(file) for file in find_cases(selectors, tag or [], root)]
    trials = trials or (earlier or settings.eval).trials
    seed = seed if seed is not None else earlier.seed if earlier else 0
    isolated = isolation.decide(settings.agent.isolate, no_isolate=no_isolate)
    plan = evaluation.plan(
        prepared, trials, seed, isolated=isolated, shard=part, only_trial=trial, config=config
    )
    out = resume or out or root / RUNS / plan.value.id
    folder.spare_baseline(baseline, out)
    firsts = (each for case in prepared for each in case.cassette_set.index.cassettes[:1])
    sizes = {each: len(each.exchanges()) for each in firsts if record_misses}
    with folder.claimed(out):
        if resume:
            planned = folder.resume_folder(
                out, plan.value, is_declared=bool(settings.agent.version)
            )
        else:
            if trial is not None:
                folder.spare_whole_eval(out)
            planned = folder.open_folder(out, plan)
        is_whole = evaluation.run_trials(prepared, planned, jobs, on_ray=on_ray)
        if is_whole and baseline:
            is_whole = evaluation.confirm_collapses(
                prepared, out, reporter.gated, jobs, on_ray=on_ray
            )
        code = reporter.deliver(out, as_json=as_json)
        say(describe_idle_paths_of_eval(out, [case.cassette_set for case in prepared]))
    added = {each.path: len(each.exchanges()) - size for each, size in sizes.items()}
    say(f"added {counted(number, 'exchange')} to {shown(path)}" for path, number in added.items())
    if not is_whole:
        say([f"interrupted; the finished trials are kept. Go on with: --resume {out}"])
    raise typer.Exit(code if is_whole else INTERRUPTED)
