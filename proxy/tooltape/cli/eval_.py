from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.completion import case_ids, case_tags
from tooltape.cli.options import Baseline, Config, Jobs, Json, NoIsolate, Threshold


class Executor(StrEnum):
    LOCAL = "local"
    RAY = "ray"


def eval_(
    context: typer.Context,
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
    trials: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For each case. Default: 3.")
    ] = None,
    jobs: Jobs = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Each trial's seed follows from it. Default: 0.")
    ] = None,
    baseline: Baseline = None,
    threshold: Threshold = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/EVAL_ID.")] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="EVAL", help="Finish an interrupted eval.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run one part of N, for 'tooltape merge'.")
    ] = None,
    executor: Annotated[
        Executor, typer.Option(help="Ray runs trials at RAY_ADDRESS, or on a local cluster.")
    ] = Executor.LOCAL,
    no_isolate: NoIsolate = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Run cases against the agent, grade each trial, and apply the gate.

    A command after '--' takes the place of agent.command. Exits 1 if the gate blocks.
    """
    from tooltape.cli.evaluating import EvalJob

    job = EvalJob(
        selectors=cases or [],
        tags=tag or [],
        command=context.obj,
        trials=trials,
        jobs=jobs,
        seed=seed,
        baseline=baseline,
        threshold=threshold,
        out=out,
        resume=resume,
        shard=shard,
        on_ray=executor is Executor.RAY,
        no_isolate=no_isolate,
        as_json=as_json,
        config=config,
    )
    raise typer.Exit(job.run())


def grade(
    folder: Annotated[Path, typer.Argument(metavar="EVAL")],
    baseline: Baseline = None,
    threshold: Threshold = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Grade a stored eval again, by today's cases, without running the agent."""
    from tooltape.cli.evaluating import regrade

    raise typer.Exit(regrade(folder, baseline, config, as_json=as_json, threshold=threshold))
