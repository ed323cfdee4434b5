"""The tau-bench eval script, on made-up runs in tau-bench's format."""

import json

import pytest

from benchmarks import tau_eval
from benchmarks.tau.runs import load_runs
from tests.examples.test_tau_replay import ANN, trajectory

BOOKING = {"passengers": [ANN]}
TASK = {
    "instruction": "Book a flight.",
    "actions": [{"name": "book_reservation", "kwargs": BOOKING}],
    "outputs": ["1200"],
}


def run(trial, reward, *results, said="That is $1,200."):
    made = trajectory(trial, *(("book_reservation", BOOKING, result) for result in results))
    made["traj"].append({"role": "assistant", "content": said})
    return made | {"reward": reward, "info": {"task": TASK}}


@pytest.mark.slow
def test_verdicts_come_from_the_runs_and_a_wrong_reward_is_named(tmp_path, capsys):
    runs = [
        run(0, 1, "Error: no seats", "{}"),
        run(1, 0, "{}", "{}"),
        run(2, 0, "{}", said="Done."),
        run(3, 1),
    ]
    (tmp_path / "runs.json").write_text(json.dumps(runs))
    assert tau_eval.main([str(tmp_path / "runs.json"), "--out", str(tmp_path / "out")]) == 1
    printed = capsys.readouterr().out
    assert printed.startswith("task-0-trial-3: reward 1, but fail")
    assert "agree with the published reward: 3 of 4" in printed
    assert "pass^1: 0.250; from the published rewards: 0.500" in printed


def test_tasks_must_have_the_same_trials(tmp_path):
    (tmp_path / "runs.json").write_text(json.dumps([run(0, 1), run(2, 1)]))
    with pytest.raises(ValueError, match="same trials"):
        tau_eval.by_task(load_runs(tmp_path / "runs.json"))
