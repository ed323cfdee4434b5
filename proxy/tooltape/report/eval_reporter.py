"""How an eval ends: the gate is applied, and each of its reports is written."""

from pathlib import Path

from msgspec.structs import replace

from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.gate.grounds import STRICT
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.folder import ONE_TRIAL, only_trial
from tooltape.evals.results.report import HTML, JSON, JUNIT, MARKDOWN, GateMessage, Report
from tooltape.evals.results.reporting import build_report, load_report
from tooltape.evals.results.store import (
    MANIFEST,
    Eval,
    Manifest,
    Shard,
    load_eval,
    read_json,
    write_json,
)
from tooltape.layout import shown
from tooltape.report import commands, outline
from tooltape.report.as_json import print_json
from tooltape.report.html.eval_page import write_eval_page
from tooltape.report.junit import render_junit
from tooltape.report.markdown import render_markdown
from tooltape.report.tables import console
from tooltape.report.terminal import print_report
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.files import write_file
from tooltape.text import say


class EvalReporter:
    """Gates an eval and reports it. It is made before the trials, so a bad baseline costs none."""

    def __init__(
        self, settings: GateSettings, baseline: Path | None, threshold: float | None, shard: Shard
    ) -> None:
        if shard and (baseline or threshold is not None):
            problem = "a shard has too few trials for --baseline or --threshold"
            raise TooltapeError(f"{problem}; give it to 'tooltape merge'")
        if shard:  # what then blocks it (a policy case, an error, an interruption) blocks the whole
            say([f"shard {shard[0]}/{shard[1]}: the success rate is left to 'tooltape merge'"])
        self._settings = settings.with_threshold(0.0 if shard else threshold)
        self._baseline_path = baseline
        self._baseline = load_whole_report(baseline).value if baseline else None

    def gated(self, folder: Path) -> Clean[Report]:
        return load_eval(folder).map(self._report)

    def _report(self, stored: Eval) -> Report:
        report = build_report(stored, self._baseline, self._settings)
        if (number := stored.manifest.only_trial) is None:
            return report
        note = GateMessage(rule=ONE_TRIAL, message=f"this is trial {number} alone, no whole eval")
        return replace(report, trials_per_case=1, warnings=[note, *report.warnings])

    def deliver(self, folder: Path, *, as_json: bool) -> int:
        """Gives the exit code."""
        report = self.gated(folder)
        write_json(folder / JSON, report)
        write_file(folder / MARKDOWN, report.map(render_markdown))
        write_file(folder / JUNIT, report.map(render_junit))
        write_eval_page(folder / HTML, report, folder, self._baseline_path)
        announce(report.value, folder / HTML, as_json=as_json, folder=folder)
        return int(report.value.gate.verdict == "block")


def load_whole_report(path: Path) -> Clean[Report]:
    """For a comparison, in which one chosen trial would say nothing of a rate."""
    report = load_report(path)
    if only_trial(path) is not None or any(w.rule == ONE_TRIAL for w in report.value.warnings):
        raise bad_file(path, "this is one trial, run with --trial; give a whole eval")
    return report


def announce(
    report: Report, page: Path | None, *, as_json: bool, folder: Path | None = None
) -> None:
    if as_json:
        print_json(report)
    else:
        print_report(console(), report, page and shown(page), _next_steps(report, folder))


def _next_steps(report: Report, folder: Path | None) -> dict[str, str]:
    if not folder:
        return {}
    steps = {"View": commands.view(shown(folder))}
    if report.gate.verdict == "block" and (troubles := outline.troubles(report)):
        manifest, first = read_json(folder / MANIFEST, Manifest).value, troubles[0]
        strict = first.failure_type == STRICT
        steps["Repeat"] = commands.repeat_trial(manifest, first.case, first.trial, strict=strict)
    return steps
