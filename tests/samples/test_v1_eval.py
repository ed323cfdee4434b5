"""An eval that format version 1 really wrote. Users keep their like as baselines."""

from pathlib import Path

from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.reporting import build_report, load_report
from tooltape.evals.results.store import load_eval

EVAL = Path(__file__).with_name("v1") / "eval"


def test_the_folder_opens_whole():
    stored = load_eval(EVAL).value
    passed, failed = stored.trials["status"]
    assert (stored.manifest.agent_version, stored.unfinished) == ("1.1", [])
    assert [step.tool for step in passed.trace().steps] == ["get_order"]
    assert (failed.grade.outcome, failed.answer().strip()) == ("fail", "I cannot tell.")


def test_its_report_still_serves_as_a_baseline():
    baseline = load_report(EVAL / "report.json").value
    assert (baseline.regressions, baseline.summary.pass_hat_k) == (["status"], {1: 0.75, 2: 0.5})
    report = build_report(load_eval(EVAL).value, baseline, GateSettings())
    for trial in (trial for case in report.cases for trial in case.all_trials):
        assert bool(trial.tools) == bool(trial.calls)
        trial.tools = trial.sources = None  # that release did not store them
    assert (report.gate.verdict, report.cases) == ("pass", baseline.cases)
    assert (report.comparison.paired_cases, report.comparison.changed_stamps) == (2, [])
