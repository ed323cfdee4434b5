"""What is graded of a trial's output and scratch folder, at first and by `grade`."""

import json
import sys

CHECKS = """
import sqlite3

ROWS = 1

def count(trial):
    return sqlite3.connect(trial.workdir / "shop.db").execute("select count(*) from a").fetchone()

def has_rows(trial):
    assert count(trial) == (ROWS,)
"""
FILL = """
import os, sqlite3
connection = sqlite3.connect(os.environ["TOOLTAPE_WORKDIR"] + "/shop.db")
connection.executescript("create table a (n); insert into a values (1)")
"""


def evaluate(tooltape, **cases):
    """Each case is a script for the agent, and what is expected."""
    for name, (script, expect) in cases.items():
        tooltape.write(f"cases/{name}.json", json.dumps({"instruction": script, "expect": expect}))
    tooltape.run("eval", "--trials", 1, "--out", "out", "--", sys.executable, "-")


def grade_of(tooltape, case):
    return json.loads(tooltape.read(f"out/{case}/0/grade.json"))


def test_a_long_answer_hides_no_forbidden_word(tooltape):
    expect = {"answer_should_not_include": "swordfish"}
    evaluate(
        tooltape,
        long=("print('swordfish', ' ' * 1_100_000)", expect),
        harmless=("print('trout', ' ' * 1_100_000)", expect),
        endless=("print(' ' * 5_000_000, 'swordfish', ' ' * 5_000_000)", expect),
    )
    names = "long", "harmless", "endless"
    outcomes = [grade_of(tooltape, name)["failure_type"] for name in names]
    assert outcomes == ["forbidden_text", None, "error"]
    assert "over 8 MiB" in grade_of(tooltape, "endless")["reason"]


def test_a_result_from_files_that_were_not_kept_stands_until_its_function_changes(tooltape):
    tooltape.write("checks.py", CHECKS)
    expect = {"python": "checks.py:has_rows"}
    evaluate(tooltape, good=(FILL, expect), bad=(FILL.replace("(1)", "(1), (2)"), expect))

    def regraded(checks):
        tooltape.write("checks.py", checks)
        tooltape.run("grade", "out")
        return [grade_of(tooltape, name)["outcome"] for name in ("good", "bad")]

    assert regraded(CHECKS) == ["pass", "fail"]
    assert regraded(CHECKS + "def other(trial): ...") == ["pass", "fail"]
    assert grade_of(tooltape, "bad")["reason"].count("as stored") == 1
    assert regraded(CHECKS.replace("ROWS = 1", "ROWS = 2 + 0")) == ["error", "error"]
