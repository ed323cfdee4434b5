"""A case in format version 1. It is never rewritten: users have its like."""

from pathlib import Path

from tooltape.evals.cases.case import load_case
from tooltape.evals.grading.stored import grade_trace
from tooltape.evals.trials.record import TrialRecord
from tooltape.project import load_project
from tooltape.trace.reader import read_trace

V1 = Path(__file__).with_name("v1")


def test_the_case_still_grades_the_trace():
    context = load_project(V1 / "tooltape.yaml").eval_context()
    prepared = context.prepare(load_case(V1 / "case.yaml"))
    assert (prepared.case.instructions, len(prepared.rules)) == (
        ["Refund order 1042.", "Is it done?"],
        4,
    )
    record = TrialRecord(version=1, case_id=prepared.case.id, trial=0, seed=0, exit_code=0)
    grade = grade_trace(prepared, read_trace(V1 / "trace.jsonl"), record, "Refunded.", V1)
    assert (grade.outcome, grade.score) == ("fail", (3 * 0 + 2 / 3) / 4)
    assert [(check.failure_type, check.steps) for check in grade.checks if not check.passed] == [
        ("duplicate_write", [4, 5]),
        ("duplicate_write", [6]),
        ("missing_text", []),
        ("too_many_calls", []),
    ]
