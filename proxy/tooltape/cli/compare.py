from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Json, Strict, Threshold, flag, option
from tooltape.errors import TooltapeError


def compare(
    baseline: Annotated[Path, typer.Argument(help="An eval's folder, or its report.json.")],
    candidate: Annotated[Path, typer.Argument(help="Likewise.")],
    threshold: Threshold = None,
    strict: Strict = False,
    as_json: Json = False,
    markdown: Annotated[bool, flag("--markdown", "Print the result for a pull request.")] = False,
    html: Annotated[Path | None, option("FILE", "Write the page here.")] = None,
    config: Config = None,
) -> None:
    """Apply the gate to two stored evals, and change neither. Exits 1 if it blocks."""
    from tooltape.evals.results.reporting import judge_report
    from tooltape.project import load_project
    from tooltape.report.eval_reporter import announce, load_whole_report
    from tooltape.report.html.eval_page import write_eval_page
    from tooltape.report.markdown import render_markdown

    if as_json and markdown:
        raise TooltapeError("--json and --markdown both print the result; choose one")
    settings = load_project(config).settings.gate.with_threshold(threshold).with_strict(strict)
    earlier = load_whole_report(baseline).value
    report = load_whole_report(candidate).map(
        lambda report: judge_report(report, earlier, settings)
    )
    if html:
        write_eval_page(html, report, candidate, baseline)
    if markdown:
        print(render_markdown(report.value), end="")
    else:
        announce(report.value, html, as_json=as_json)
    raise typer.Exit(int(report.value.gate.verdict == "block"))
