import pytest

from tests.support.grading import graded, read

EMAIL, PASSWORD = "dana@mail.test", "-".join(["opal", "kettle"])


def grade_by(offline, statement):
    (offline.folder / "checks.py").write_text(f"def check(trial):\n    {statement}\n")
    return graded(offline, {"python": "checks.py:check"}, [read("look")], "done")


@pytest.mark.parametrize(
    ("statement", "outcome", "reason"),
    [
        ("return trial.answer == 'done' and trial.calls[0].tool == 'look'", "pass", "passed"),
        ("assert not trial.writes", "pass", "passed"),
        ("return True, 'fine'", "pass", "passed"),
        ("return False", "fail", "checks.py:check: failed"),
        ("return 'too curt'", "fail", "checks.py:check: too curt"),
        ("return False, 'too curt'", "fail", "too curt"),
        ("assert trial.writes", "fail", "the assert in line 2 failed"),
        ("return ['a problem']", "error", "returned a list"),
        ("yield False", "error", "returned a generator"),
        ("raise SystemExit(0)", "error", "raised SystemExit"),
        ("return trial.context['gone']", "error", "raised KeyError: gone"),
    ],
)
def test_what_a_function_may_return(offline, statement, outcome, reason):
    grade = grade_by(offline, statement)
    assert (grade.outcome, reason in grade.reason) == (outcome, True), grade.reason


@pytest.mark.parametrize(
    "statement",
    [
        "assert False, {row}",
        "assert False, 'bad row ' + str({row})",
        "raise ValueError('bad row', {row})",
        "raise ValueError('bad row %r' % {row})",
        "return False, {row}",
        "return str({row})",
    ],
)
def test_what_a_function_quotes_is_sanitized(offline, statement):
    row = {"order": 1042, "email": EMAIL, "password": PASSWORD, "first_name": "Perpetua"}
    grade = repr(grade_by(offline, statement.format(row=row)))
    assert "1042" in grade
    assert [value for value in (EMAIL, PASSWORD, "Perpetua") if value in grade] == []
