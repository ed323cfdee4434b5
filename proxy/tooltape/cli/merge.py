from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Baseline, Config, Json, Strict, Threshold, option


def merge(
    shards: Annotated[
        list[Path], typer.Argument(metavar="SHARD...", help="The folder of every shard.")
    ],
    out: Annotated[Path, option("DIR", "The folder of the whole eval.")],
    baseline: Baseline = None,
    threshold: Threshold = None,
    strict: Strict = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Join the shards of an eval, and apply the gate. Exits 1 if it blocks."""
    from tooltape.evals.results.folder import claimed, spare_baseline
    from tooltape.evals.results.shards import merge as merge_shards
    from tooltape.project import load_project
    from tooltape.report.eval_reporter import EvalReporter

    gate = load_project(config).settings.gate.with_strict(strict)
    reporter = EvalReporter(gate, baseline, threshold, None)
    spare_baseline(baseline, out)
    with claimed(out):
        merge_shards(shards, out)
        raise typer.Exit(reporter.deliver(out, as_json=as_json))
