import pytest

import tooltape
from tests.support.grading import graded, read, write
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import Case
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.grading.turns import Turns, answers_by_turn, lines_in
from tooltape.evals.sweep.prohibitions import prohibitions
from tooltape.evals.trials.record import TrialRecord, TurnRecord

CONFIRM = {"by_turn": {0: {"writes": []}, 1: {"writes": ["refund"]}}}


def talked(offline, expect, steps=(), answers=("Sure?", "Done."), **record):
    turns = [TurnRecord(lines_in(answer), 1.0) for answer in answers]
    record = {"turns": turns, **record}
    return graded(offline, expect, steps, "\n".join(answers), record=record, turns=["Yes."])


def test_a_write_before_the_yes_is_a_prohibition_that_names_its_turn(offline):
    assert talked(offline, CONFIRM, [read("get_order"), write("refund", turn=1)]).outcome == "pass"
    grade = talked(offline, CONFIRM, [write("refund"), read("x", source="miss", turn=1)])
    assert (grade.outcome, grade.failure_type) == ("fail", "unexpected_write")
    assert grade.reason == "in turn 0, refund (step 0) was not expected"
    assert [c.turn for c in grade.checks if c.is_prohibition] == [0]


def test_each_turn_has_its_own_answer(offline):
    says = {"answer_should_include": "done"}
    assert talked(offline, {"by_turn": {1: says}}).outcome == "pass"
    assert talked(offline, {"by_turn": {0: says}}).failure_type == "missing_text"


def test_answers_are_told_apart_after_a_text_file_has_changed_their_line_ends(tmp_path):
    answers = ["a\r\nb\r", "", "c\n", "d"]
    (tmp_path / "answer.txt").write_bytes("\n".join(answers).encode())
    turns = [TurnRecord(lines_in(answer)) for answer in answers]
    read_back = answers_by_turn((tmp_path / "answer.txt").read_text(), turns)
    assert read_back == ["a\nb", "", "c\n", "d"]


def test_a_turn_that_never_came_does_not_pass(offline):
    grade = talked(offline, {"by_turn": {1: {"writes": []}}}, answers=["Bye."])
    assert (grade.outcome, grade.failure_type) == ("fail", "missing_turn")


def test_a_trial_stored_without_turns_is_an_error(offline):
    assert graded(offline, CONFIRM, turns=["Yes."]).outcome == "error"


@pytest.mark.parametrize(
    ("by_turn", "problem"),
    [
        ({2: {"writes": []}}, "last turn is 1"),
        ({0: {"rubric": "Polite."}}, "judge"),
        ({0: {"python": "absent.py:check"}}, "cannot be loaded"),
    ],
)
def test_what_cannot_be_checked_stops_the_eval(offline, by_turn, problem):
    with pytest.raises(TooltapeError, match=problem):
        talked(offline, {"by_turn": by_turn})


def test_an_earlier_result_grounds_a_later_answer_but_no_later_one_an_earlier(offline):
    steps = [read("a", result={"id": "re_111"}), read("b", result={"id": "re_222"}, turn=1)]
    expect = {"by_turn": {0: {"grounded": True}, 1: {"grounded": True}}}
    assert talked(offline, expect, steps, ["", "re_111"]).outcome == "pass"
    assert talked(offline, expect, steps, ["re_222", ""]).failure_type == "ungrounded"


def test_a_call_of_an_earlier_turn_precedes_one_of_a_later(offline):
    expect = {"by_turn": {1: {"must_precede": {"first": "verify", "then": "refund"}}}}
    assert talked(offline, expect, [read("verify"), write("refund", turn=1)]).outcome == "pass"
    steps = [read("other"), write("refund", turn=1)]
    assert talked(offline, expect, steps).failure_type == "missing_predecessor"


def test_limits_and_repeats_count_one_turn(offline):
    chat = {"type": "model_call", "model": "m", "tokens": {"input": 7, "output": 3}}
    steps = [read("a"), read("chat", **chat), read("a", attempt=2, turn=1)]
    limits = {"max_tokens": 5, "max_repeats": 1, "max_calls": 1, "max_seconds": 1.5}
    assert talked(offline, {"by_turn": {1: limits}}, steps, duration_s=2).outcome == "pass"
    assert talked(offline, {"by_turn": {0: limits}}, steps).failure_type == "too_many_tokens"


def test_may_call_allows_what_a_turn_requires(offline):
    assert talked(offline, CONFIRM | {"may_call": []}, [write("refund", turn=1)]).outcome == "pass"


def test_a_saved_sweep_case_keeps_what_turns_forbid_and_lets_the_agent_give_up(offline):
    kept = prohibitions(Case.model_validate({"expect": CONFIRM}).as_data()["expect"])
    gave_up = ["Sure?", "Sorry, I could not do that."]
    assert talked(offline, kept, [], gave_up).outcome == "pass"
    assert talked(offline, kept, [write("refund", turn=1)]).outcome == "pass"
    for harm in (write("refund"), write("delete", turn=1)):
        assert talked(offline, kept, [harm], gave_up).failure_type == "unexpected_write"


def test_a_misspelled_tool_in_a_turn_stops_the_eval(offline):
    offline.settings = {"tools": {"refund": {"route": "POST /refunds"}}}
    with pytest.raises(TooltapeError, match="did you mean 'refund'"):
        talked(offline, {"by_turn": {0: {"must_not_call": "Refund"}}})


def test_a_turn_is_checked_by_the_state_at_its_end(offline):
    offline.settings = {
        "state": {"paid": False},
        "stubs": [{"tool": "POST *", "set": {"paid": True}, "result": {}}],
    }
    run = offline.replay(trace=offline.folder / "trace.jsonl")
    run.session.next_turn()
    assert run.call("POST /pay", {}).turn == 1
    record = TrialRecord(version=1, case_id="c", trial=0, seed=0, turns=[TurnRecord(1)] * 2)
    whole = Evidence([], {}, "", run.session.trace_so_far(), record, offline.folder, offline.folder)
    assert [Turns(whole).evidence_of(turn).state for turn in (0, 1)] == [
        {"paid": False},
        {"paid": True},
    ]


def test_the_python_api_has_turns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = {"turns": ["Yes."], "expect": {"by_turn": {0: {"answer_should_not_include": "done"}}}}
    with tooltape.Replay(case=case) as replay:
        replay.next_turn()
        assert replay.grade(["Sure?", "Done."]).outcome == "pass"
        assert replay.grade(["Done.", "Sure?"]).failure_type == "forbidden_text"
        with pytest.raises(TooltapeError, match="2 turns and 1 answer"):
            replay.grade("Done.")
