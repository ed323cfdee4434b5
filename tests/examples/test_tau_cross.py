"""The cross-trial benchmark, on made-up runs."""

import json

import pytest

from benchmarks.tau.runs import Call, Run
from benchmarks.tau_cross import STYLES, measure


def run(trial, miles, amount, outcome):
    user = Call("get_user_details", {"user_id": "ann_1"}, json.dumps({"miles": miles}))
    gift = Call("send_certificate", {"user_id": "ann_1", "amount": amount}, outcome)
    return Run(0, trial, 1, {}, [], [user, gift])


@pytest.mark.parametrize("style", STYLES)
def test_wrong_answers_and_kind_simulations_are_counted(tmp_path, style):
    counts = measure([run(0, 5, 10, "Sent"), run(1, 6, 900, "Error: too much")], style, tmp_path)
    assert (counts[False]["miss"], counts[False]["trials with no miss"]) == (2, 0)
    assert (counts[True]["recorded, but different"], counts[True]["trials with no miss"]) == (2, 2)
    assert counts[True]["simulated writes that succeeded where the real one was refused"] == 1
