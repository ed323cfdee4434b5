from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Baseline, Config, Json, Strict, Threshold
from tooltape.errors import bad_file
from tooltape.layout import nearest_config


def grade(
    folder: Annotated[Path, typer.Argument(metavar="EVAL")],
    baseline: Baseline = None,
    threshold: Threshold = None,
    strict: Strict = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Grade a stored eval again, by today's cases, without running the agent."""
    from tooltape.evals.evaluation import regrade
    from tooltape.evals.results.folder import claimed
    from tooltape.evals.results.store import load_eval
    from tooltape.project import load_project
    from tooltape.report.eval_reporter import EvalReporter

    project = load_project(config or nearest_config(Path.cwd()) or nearest_config(folder))
    stored = load_eval(folder)
    if stored.value.manifest.only_trial is not None and (baseline or threshold is not None):
        problem = "this is one trial; --baseline and --threshold need a whole eval"
        raise bad_file(folder, problem)
    gate = project.settings.gate.with_strict(strict)
    reporter = EvalReporter(gate, baseline, threshold, stored.value.manifest.shard)
    with claimed(folder):
        regrade(project.eval_context(), stored)
        raise typer.Exit(reporter.deliver(folder, as_json=as_json))
