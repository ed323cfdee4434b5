"""Evals made in memory, for the statistics, the gate and the reports."""

from functools import cache
from pathlib import Path

from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.grading.grade import VERSION, Check, decide, errored
from tooltape.evals.results.reporting import build_report
from tooltape.evals.results.store import Eval, Manifest, PlannedCase, Trial
from tooltape.evals.trials.record import TrialRecord

_FAILING_LAYERS = {"P": [], "F": ["hard"], "I": ["hard"], "W": ["judge"], "B": ["judge", "hard"]}
_NOWHERE = Path("nowhere")


@cache
def _grade(mark, reason):
    if mark == "E":
        return errored(reason)
    checks = [
        Check(grader=layer, layer=layer, passed=False, reason=reason, failure_type=layer)
        for layer in _FAILING_LAYERS[mark]
    ]
    return decide(checks, "a miss" if mark == "I" else None, {})


def made_eval(marks, *, case=None, reason="it failed", **record):
    """By case id, a letter a trial: Pass, Fail, Inconclusive, Error, Wording, Both F and W.

    A case with fewer letters than another is unfinished. One named `policy` has that tag.
    """
    manifest = Manifest(
        version=VERSION,
        id="made",
        started_at="2026-01-01T00:00:00Z",
        seed=0,
        trials=max(1, *map(len, marks.values())),
        agent_command="agent",
        cases=[
            PlannedCase(id=name, path=name, digest=str(case), case={"tags": [name], **(case or {})})
            for name in marks
        ],
    )
    trials = {
        name: [
            Trial(
                _NOWHERE,
                TrialRecord(version=VERSION, case_id=name, trial=number, seed=0, **record),
                _grade(mark, reason),
            )
            for number, mark in enumerate(letters)
        ]
        for name, letters in marks.items()
    }
    return Eval(_NOWHERE, manifest, trials)


def made_report(marks, baseline=None, gate=None, **options):
    return build_report(made_eval(marks, **options), baseline, GateSettings(**(gate or {})))


def drawn_report(random, rates, baseline=None, trials=3):
    """Of an agent that passes each case at its rate."""
    marks = {
        str(name): "".join("P" if random.random() < rate else "F" for _ in range(trials))
        for name, rate in enumerate(rates)
    }
    return made_report(marks, baseline)


def difficulties(random, kind, cases=50):
    """Each case's chance to pass. The mean is 0.8."""
    if kind == "varied":
        return [random.betavariate(1.6, 0.4) for _ in range(cases)]
    return [0.8] * cases


def block_rate(random, kind, factor, rounds, cases=50):
    """How often the gate blocks an agent whose chances are `factor` times the baseline's."""
    blocked = 0
    for _ in range(rounds):
        rates = difficulties(random, kind, cases)
        report = drawn_report(random, [r * factor for r in rates], drawn_report(random, rates))
        blocked += report.gate.verdict == "block"
    return blocked / rounds
