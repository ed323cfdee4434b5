from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tooltape.cli.options import Config, Json
from tooltape.errors import TooltapeError

if TYPE_CHECKING:
    from tooltape.evals.grading.judge.agreement import Agreement


def judge(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="YAML, JSON or JSON Lines.")],
    repeats: Annotated[int, typer.Option(min=1, metavar="N", help="Verdicts on each label.")] = 3,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Requests at once.")] = 4,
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
    from tooltape.text import printable
    from tooltape.wire import jsontext

    project = load_project(config)
    sanitizer = project.cassette_set([]).sanitizer()
    agreement = measure_agreement(
        require_judge(project.settings.judge),
        read_labels(labels),
        lambda value: sanitizer.data(value).value,
        repeats=repeats,
        jobs=jobs,
    )
    if len(agreement.errors) == agreement.labels:
        raise TooltapeError(agreement.errors[0].reason)
    print(jsontext.dump(agreement) if as_json else "\n".join(map(printable, _lines(agreement))))
    raise typer.Exit(int(bool(agreement.errors)))


def _lines(agreement: "Agreement") -> Iterator[str]:
    answered = agreement.labels - len(agreement.errors)
    yield f"{agreement.model} judged {answered} of {agreement.labels} labels"
    for name, figure in (
        ("accuracy", agreement.accuracy),
        ("Cohen's kappa", agreement.kappa),
        ("self-agreement", agreement.self_agreement),
    ):
        yield f"{name:<15} {'undefined' if figure is None else f'{figure:.3f}'}"
    yield ""
    yield f"{'':<15} judged pass  judged fail"
    for label, row in agreement.confusion.items():
        yield f"{f'labelled {label}':<15} {row['pass']:>11}  {row['fail']:>11}"
    for title, results in (
        ("Disagreements", agreement.disagreements),
        ("Changed between repeats", agreement.unstable),
        ("No verdict", agreement.errors),
    ):
        yield from ("", title) if results else ()
        for result in results:
            judged = f", judged {' '.join(result.verdicts)}" if result.verdicts else ""
            yield f"  {result.id}: labelled {result.label}{judged}: {result.reason}"
