"""The tau-bench script, on two made-up runs in tau-bench's format."""

import json

import pytest

from benchmarks.tau.driver import Answer, Driver
from benchmarks.tau.runs import Call, load_runs
from benchmarks.tau_replay import RoundTripCounts, is_equal

ANN = {"first_name": "Ann", "dob": "1980-02-03", "email": "ann.bell@post.test"}


def trajectory(trial, *calls):
    messages = []
    for tool, arguments, result in calls:
        function = {"name": tool, "arguments": json.dumps(arguments)}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": "reused", "function": function}]},
            {"role": "tool", "tool_call_id": "reused", "content": result},
        ]
    return {"task_id": 0, "trial": trial, "reward": 1, "info": {"task": {}}, "traj": messages}


def test_runs_that_disagree_share_a_cassette(tmp_path):
    user = ("get_user_details", {"user_id": "ann_1"}, json.dumps(ANN))
    book = ("book_reservation", {"passengers": [ANN]}, json.dumps({"passengers": [ANN]}))
    cancel = ("cancel_reservation", {"reservation_id": "AB12CD"})
    runs = [
        trajectory(0, user, book, (*cancel, '{"status": "cancelled"}')),
        trajectory(1, (*cancel, "Error: not found"), ("think", {"thought": "hm"}, "")),
    ]
    (tmp_path / "runs.json").write_text(json.dumps(runs))
    tally = RoundTripCounts()
    tally.add(Driver(tmp_path / "out"), load_runs(tmp_path / "runs.json"))
    assert tally == RoundTripCounts(calls=5, untouched=5, with_key=5, without_key=5, fields=9)
    assert tally.passed


@pytest.mark.parametrize(
    "flaw",
    [{"untouched": 0}, {"with_key": 0}, {"without_key": 0}, {"kept": 1}, {"findings": 1}],
)
def test_any_flaw_fails_the_check(flaw):
    sound = {"calls": 1, "untouched": 1, "with_key": 1, "without_key": 1}
    assert not RoundTripCounts(**sound | flaw).passed


def test_only_whitespace_and_personal_fields_may_differ():
    call = Call("get_user_details", {}, '{"email": "a@post.test", "miles": 5}')
    assert is_equal(call, Answer(200, '{"email":"b@example.com","miles":5}'))
    assert not is_equal(call, Answer(200, '{"email":"b@example.com","miles":6}'))
    assert not is_equal(call, Answer(400, call.result))
