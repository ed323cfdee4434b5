"""How `eval`, `grade` and `compare` end: the gate, the reports and the exit code."""

import sys
from pathlib import Path

import msgspec

from tooltape import storage
from tooltape.evals.context import EvalContext
from tooltape.evals.results.report import HTML, JSON, JUNIT, MARKDOWN, Report
from tooltape.evals.results.reporting import build_report, load_report
from tooltape.evals.results.store import Eval, write_json
from tooltape.layout import shown
from tooltape.report.html.eval_page import write_eval_page
from tooltape.report.junit import render_junit
from tooltape.report.markdown import render_markdown
from tooltape.report.tables import console
from tooltape.report.terminal import print_report


class EvalReporter:
    """Made before the trials run, so that a bad baseline costs none."""

    def __init__(
        self,
        context: EvalContext,
        baseline: Path | None,
        *,
        as_json: bool,
        threshold: float | None = None,
    ) -> None:
        self._settings = context.settings.gate.with_threshold(threshold)
        self._baseline_path = baseline
        self._baseline = load_report(baseline) if baseline else None
        self._as_json = as_json

    def deliver(self, finished: Eval) -> int:
        folder = finished.folder
        report = build_report(finished, self._baseline, self._settings)
        write_json(folder / JSON, report)
        _write(folder / MARKDOWN, render_markdown(report).encode())
        _write(folder / JUNIT, render_junit(report))
        write_eval_page(folder / HTML, report, folder, self._baseline_path)
        announce(report, folder / HTML, as_json=self._as_json)
        return exit_code(report)


def announce(report: Report, page: Path | None, *, as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
        return
    page = page and shown(page)
    print_report(console(), report, page)


def exit_code(report: Report) -> int:
    return int(report.gate.verdict == "block")


def _write(path: Path, content: bytes) -> None:
    with storage.replacing(path) as file:
        file.write(content)
