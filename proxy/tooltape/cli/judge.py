from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Json, option
from tooltape.errors import TooltapeError
from tooltape.text import printable


def judge(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="YAML, JSON or JSON Lines.")],
    repeats: Annotated[int, option("N", "Verdicts on each label.", min=1)] = 3,
    jobs: Annotated[int, option("N", "Requests at once.", min=1)] = 4,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Measure how far the rubric judge agrees with a file of labels, and with itself.

    Exits 1 if some labels got no verdict.
    """
    from tooltape.evals.grading.judge.agreement import measure_agreement
    from tooltape.evals.grading.judge.labels import read_labels
    from tooltape.evals.grading.judge.settings import require_judge
    from tooltape.project import load_project
    from tooltape.report.agreement import agreement_lines
    from tooltape.wire import jsontext

    project = load_project(config)
    sanitizer = project.cassette_set([]).sanitizer()
    settings, given = require_judge(project.settings.judge), read_labels(labels)
    agreement = measure_agreement(settings, given, sanitizer, repeats=repeats, jobs=jobs)
    if len(agreement.errors) == agreement.labels:
        raise TooltapeError(agreement.errors[0].reason)
    print(
        jsontext.dump(agreement)
        if as_json
        else "\n".join(map(printable, agreement_lines(agreement)))
    )
    raise typer.Exit(int(bool(agreement.errors)))
