"""What a summary points out, and the command that it suggests."""

from types import SimpleNamespace

import pytest

from tests.support.offline import exchange, request
from tooltape.report.case_command import new_case_command
from tooltape.report.replay_summary import describe_replay

CHAT = {"model": "m", "messages": [{"role": "user", "content": "Refund order 7."}]}


@pytest.mark.parametrize(("line", "is_duplicate"), [("POST /refunds", True), ("PUT /a/7", False)])
def test_a_replay_names_a_duplicate_write(offline, line, is_duplicate):
    offline.record(*[exchange(request(line, {"order_id": 7}), {"ok": True})] * 2)
    run = offline.replay()
    for _ in range(2):
        run.call(line, {"order_id": 7})
    run.session.trace.close(None, 0)
    gateway = SimpleNamespace(failures=[])
    replayer = SimpleNamespace(session=run.session, gateway=gateway, failed_handshakes={})
    said = list(describe_replay(replayer))
    assert ("1 duplicate write: step 1 repeats step 0" in said) == is_duplicate


def test_case_new_is_suggested_with_an_instruction_unless_the_cassette_has_one(offline):
    offline.record(exchange("GET /orders/7", {}), name="a b.jsonl")
    offline.record(exchange(request("POST /v1/chat/completions", CHAT), {}), name="chat.jsonl")
    assert "a b.jsonl' --instruction " in new_case_command(offline.folder / "a b.jsonl")
    assert new_case_command(offline.folder / "chat.jsonl").endswith("chat.jsonl")
