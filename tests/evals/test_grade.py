import pytest

from tests.support.grading import graded, missed, read, write

GAP = missed(read("look"))
SAY = {"answer_should_include": "done"}
NO_SCHEMA = {"valid_arguments": True}
VERIFY = {"must_precede": {"first": "verify", "then": "refund"}}


@pytest.mark.parametrize(
    ("expect", "steps", "outcome", "failure_type"),
    [
        ({}, [GAP], "pass", None),
        (SAY, [], "fail", "missing_text"),
        (SAY, [GAP], "inconclusive", "miss"),
        (SAY | VERIFY, [GAP, write("refund")], "fail", "missing_predecessor"),
        (SAY | NO_SCHEMA, [GAP], "error", "error"),
        (NO_SCHEMA | VERIFY, [write("refund")], "fail", "missing_predecessor"),
    ],
)
def test_outcomes(offline, expect, steps, outcome, failure_type):
    grade = graded(offline, expect, steps)
    assert (grade.outcome, grade.failure_type) == (outcome, failure_type)


def test_weights_give_a_score_and_leave_the_verdict(offline):
    expect = {"writes": [], "answer_should_include": ["done", "sorry"]}
    grade = graded(offline, expect, answer="done", weights={"writes": 3, "answer": 1, "loops": 9})
    assert (grade.outcome, grade.score, grade.scores["answer"]) == ("fail", 0.875, 0.5)
    grade = graded(offline, expect, answer="done", weights={"writes": 1, "answer": 0})
    assert (grade.outcome, grade.score) == ("fail", 1)
    assert graded(offline, expect).score is None
