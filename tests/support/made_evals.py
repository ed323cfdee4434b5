"""Evals made in memory, for the statistics, the gate and the reports."""

from functools import cache
from pathlib import Path

from tooltape.evals.gate.collapse import more_trials
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.grading.grade import VERSION, Check, decide, errored
from tooltape.evals.results.reporting import build_report
from tooltape.evals.results.store import Eval, Manifest, PlannedCase, Trial
from tooltape.evals.trials.record import TrialRecord

_FAILING_LAYERS = {"P": [], "F": ["hard"], "I": ["hard"], "W": ["judge"], "B": ["judge", "hard"]}
_BROKEN = {"D": "duplicate_write", "U": "unexpected_write"}
_NOWHERE = Path("nowhere")


@cache
def _grade(mark, reason):
    if mark == "E":
        return errored(reason)
    if mark in _BROKEN:
        kind = {"failure_type": _BROKEN[mark], "is_prohibition": True}
        check = Check(grader="writes", layer="hard", passed=False, reason=reason, **kind)
        return decide([check], None, {})
    checks = [
        Check(grader=layer, layer=layer, passed=False, reason=reason, failure_type=layer)
        for layer in _FAILING_LAYERS[mark]
    ]
    return decide(checks, "a miss" if mark == "I" else None, {})


def made_eval(marks, *, case=None, reason="it failed", per_case=None, **record):
    """By case id, a letter a trial: Pass, Fail, Inconclusive, Error, Wording, Both F and W.

    A Duplicate or an Unexpected write breaks a prohibition. Letters past `per_case` are extra.
    A case with fewer letters than another is unfinished. One named `policy` has that tag.
    """
    manifest = Manifest(
        version=VERSION,
        id="made",
        started_at="2026-01-01T00:00:00Z",
        seed=0,
        trials=per_case or max(1, *map(len, marks.values())),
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


def drawn_report(random, rates, baseline=None, trials=3, *, can_run_more=True):
    """Of an agent that passes each case at its rate, and runs the gate's extra trials."""
    marks = {str(name): "" for name in range(len(rates))}
    more = dict.fromkeys(marks, trials)
    while more:
        for name, count in more.items():
            draws = (random.random() < rates[int(name)] for _ in range(count))
            marks[name] += "".join("P" if has_passed else "F" for has_passed in draws)
        report = made_report(marks, baseline, per_case=trials)
        more = more_trials(report) if can_run_more else {}
    return report


def difficulties(random, kind, cases=50):
    """Each case's chance to pass. The mean is 0.8, except that of `mixed`, which is 0.9."""
    if kind == "mixed":
        return [0.5 if number % 5 == 4 else 1.0 for number in range(cases)]
    if kind == "varied":
        return [random.betavariate(1.6, 0.4) for _ in range(cases)]
    return [0.8] * cases


def block_rate(random, kind, factor, rounds, cases=50, **options):
    """How often the gate blocks an agent whose chances are `factor` times the baseline's."""
    blocked = 0
    for _ in range(rounds):
        rates = difficulties(random, kind, cases)
        blocked += _is_blocked(random, rates, [rate * factor for rate in rates], options)
    return blocked / rounds


def collapse_block_rate(random, kind, rounds, cases=50, **options):
    """How often it blocks when one case falls from always to never, and the others stay."""
    blocked = 0
    for _ in range(rounds):
        others = difficulties(random, kind, cases)[1:]
        blocked += _is_blocked(random, [1, *others], [0, *others], options)
    return blocked / rounds


def _is_blocked(random, before, after, options):
    baseline = drawn_report(random, before, **options)
    return drawn_report(random, after, baseline, **options).gate.verdict == "block"
