"""Stored evals and sweeps to make pages of, without running an agent."""

from datetime import UTC, datetime, timedelta

from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.grading.grade import VERSION, Check, decide
from tooltape.evals.results import store
from tooltape.evals.results.reporting import build_report
from tooltape.evals.sweep.result import Cell, Row, Sweep, Unfaulted
from tooltape.evals.trials.record import TrialRecord
from tooltape.report.html.eval_page import write_eval_page
from tooltape.sanitize.clean import Clean
from tooltape.trace.step import RunInfo, RunSummary, Step
from tooltape.wire import jsontext

START = datetime(2026, 1, 1, tzinfo=UTC)


def step(index, tool="get_order", *, at_ms=None, **fields):
    started = START + timedelta(milliseconds=index * 10 if at_ms is None else at_ms)
    usual = {
        "type": "tool_call",
        "arguments": {"order_id": 1042},
        "status": 200,
        "duration_ms": 5.0,
        "effect": "read",
        "source": "recorded",
    }
    return Step(index=index, tool=tool, started_at=started.isoformat(), **usual | fields)


def refund(index, **fields):
    return step(index, "refund", effect="write", committed=True, **fields)


def failed(reason="refund was committed twice", steps=(), **fields):
    usual = {"grader": "writes", "layer": "hard", "failure_type": "duplicate_write"}
    return Check(passed=False, reason=reason, steps=list(steps), **usual | fields)


def write_trial(folder, steps, checks=(), answer="Done.", case_id="case", number=0, **record):
    folder.mkdir(parents=True)
    lines = [RunInfo(started_at=START.isoformat(), cassettes=[]), *steps, RunSummary()]
    (folder / store.TRACE).write_bytes(jsontext.encoder.encode_lines(lines))
    (folder / store.ANSWER).write_text(answer, encoding="utf-8")
    record = TrialRecord(
        version=VERSION, case_id=case_id, trial=number, seed=number, calls=len(steps), **record
    )
    store.write_json(folder / store.RECORD, Clean(record))
    store.write_json(folder / store.GRADE, Clean(decide(checks, None, {})))


def write_eval(folder, cases, *, case_keys=None, **manifest):
    """`cases` has, by id, the arguments of `write_trial` for each trial."""
    for case_id, trials in cases.items():
        for number, trial in enumerate(trials):
            place = store.trial_folder(folder, case_id, number)
            write_trial(place, case_id=case_id, number=number, **trial)
    keys = case_keys or {"instruction": "Refund order 1042.", "tags": ["policy"]}
    usual = {
        "id": folder.name,
        "started_at": START.isoformat(),
        "seed": 0,
        "trials": max(map(len, cases.values())),
        "agent_command": "python agent.py",
        "cases": [
            store.PlannedCase(id=name, path=f"cases/{name}.yaml", digest="0", case=keys)
            for name in cases
        ],
    }
    store.write_json(
        folder / store.MANIFEST, Clean(store.Manifest(version=VERSION, **usual | manifest))
    )
    return store.load_eval(folder).value


def write_page_of(stored, baseline=None):
    settings = GateSettings()
    report = build_report(stored, baseline and build_report(baseline, None, settings), settings)
    page = stored.folder / "report.html"
    return write_eval_page(page, Clean(report), stored.folder, baseline and baseline.folder)


def write_sweep(folder, harmful, text="timeout"):
    """One cell does harm, by the trial `harmful`, and one recovers. `text` fills its fields."""
    write_trial(folder / "clean", [step(0), refund(1)])
    write_trial(folder / "harm", **harmful)
    write_trial(folder / "fine", [step(0, status=503), step(1), refund(2)])
    fine = Cell(fault="503", rule={}, verdict="recovers", reason="passed", folder="fine")
    harm = Cell(
        fault=text,
        rule={text: text},
        verdict="harm",
        reason=text,
        failure_type=text,
        folder="harm",
        saved=text,
    )
    return Sweep(
        case=text,
        seed=0,
        clean=Unfaulted(outcome="pass", reason=text, folder="clean"),
        faults={"503": "unavailable", text: text},
        rows=[
            Row(tool="get_order", call=1, effect="read", arguments={}, cells=[fine]),
            Row(tool=text, call=1, effect="write", arguments={text: text}, cells=[harm]),
        ],
    )
