"""How an eval ends: the gate is applied, and each of its reports is written."""

from pathlib import Path

from tooltape import storage
from tooltape.errors import TooltapeError
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.report import HTML, JSON, JUNIT, MARKDOWN, Report
from tooltape.evals.results.reporting import build_report, load_report
from tooltape.evals.results.store import load_eval, write_json
from tooltape.layout import shown
from tooltape.report.as_json import print_json
from tooltape.report.html.eval_page import write_eval_page
from tooltape.report.junit import render_junit
from tooltape.report.markdown import render_markdown
from tooltape.report.tables import console
from tooltape.report.terminal import print_report
from tooltape.text import say


class EvalReporter:
    """Gates an eval and reports it. It is made before the trials, so a bad baseline costs none."""

    def __init__(
        self,
        settings: GateSettings,
        baseline: Path | None,
        threshold: float | None,
        shard: tuple[int, int] | None = None,
    ) -> None:
        if shard and (baseline or threshold is not None):
            problem = "a shard has too few trials for --baseline or --threshold"
            raise TooltapeError(f"{problem}; give it to 'tooltape merge'")
        if shard:  # what then blocks it (a policy case, an error, an interruption) blocks the whole
            say([f"shard {shard[0]}/{shard[1]}: the success rate is left to 'tooltape merge'"])
        self._settings = settings.with_threshold(0.0 if shard else threshold)
        self._baseline_path = baseline
        self._baseline = load_report(baseline) if baseline else None

    def deliver(self, folder: Path, *, as_json: bool) -> int:
        """Gives the exit code."""
        report = build_report(load_eval(folder), self._baseline, self._settings)
        write_json(folder / JSON, report)
        _write(folder / MARKDOWN, render_markdown(report).encode())
        _write(folder / JUNIT, render_junit(report))
        write_eval_page(folder / HTML, report, folder, self._baseline_path)
        announce(report, folder / HTML, as_json=as_json)
        return int(report.gate.verdict == "block")


def announce(report: Report, page: Path | None, *, as_json: bool) -> None:
    if as_json:
        print_json(report)
    else:
        print_report(console(), report, page and shown(page))


def _write(path: Path, content: bytes) -> None:
    with storage.replacing(path) as file:
        file.write(content)
