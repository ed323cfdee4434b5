"""`sanitize.ner` where the model cannot be had. tests/integration/test_ner.py has a real one."""

import pytest

from tests.support.cli import refusal
from tests.support.offline import exchange

SETTINGS = "sanitize: {ner: ./no-such-model}"


@pytest.mark.parametrize("target", ["tape.jsonl", "runs/"])
def test_nothing_is_stored_and_the_agent_does_not_start(tooltape, target):
    tooltape.write("tooltape.yaml", SETTINGS)
    result = tooltape.run("record", target, "--", "touch", "started")
    assert refusal(result).startswith("sanitize.ner: nothing is stored without the model")
    assert [path.name for path in tooltape.folder.iterdir()] == ["tooltape.yaml"]


def test_replay_needs_no_model(offline):
    offline.record(exchange("GET /orders/7", {"id": 7}))
    offline.settings = {"sanitize": {"ner": "./no-such-model"}}
    run = offline.replay()
    run.call("GET /orders/7")
    assert run.answer.json() == {"id": 7}
