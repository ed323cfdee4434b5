import ast

import pytest
import yaml

from tests.handlers.shop import cancel, cancelled, read, set_up
from tests.support.offline import exchange, request, response
from tooltape.errors import TooltapeError
from tooltape.project.handler_draft import write_handler


def draft(offline, tool):
    return write_handler(offline.project, tool, [offline.folder / "tape.jsonl"])


def test_a_draft_runs_but_accepts_nothing_and_its_examples_stay_text(offline):
    secret, email = "sk-" + "a1B2c3D4" * 4, "gwen.abernathy@gmail.com"
    hostile = f'"""\r\nimport os\u2028 {{x}} \\ {secret} {email}'
    offline.record(
        read(1),
        exchange(cancel(1), {"order_id": 1, "note": hostile}),
        exchange(cancel(2), response(hostile.encode(), 409)),
    )
    path, advice = draft(offline, "POST api.shop.test/cancellations")
    text = path.read_text()
    assert [type(s) for s in ast.parse(text).body] == [ast.Import, ast.FunctionDef]
    assert "-> 409" in text
    assert secret not in text
    assert email not in text

    offline.settings = yaml.safe_load(advice[2])
    step = offline.replay().call(cancel(3))
    assert step.source == "miss"
    assert "this handler is a draft" in step.miss.reason


def test_a_users_work_is_kept(offline):
    set_up(offline)
    offline.record(read(1), cancelled(1))
    before = (path := offline.folder / "handlers.py").read_text()
    with pytest.raises(TooltapeError, match="it has cancel_order already"):
        draft(offline, "cancel_order")
    with pytest.raises(TooltapeError, match="did you mean get_order"):
        draft(offline, "get_ordr")
    entry = yaml.safe_load(draft(offline, "get_order")[1][2])["tools"]["get_order"]
    assert entry == {"route": "GET /orders/{order_id}", "handler": "handlers.py:get_order"}
    assert path.read_text().startswith(before)
    assert ast.parse(path.read_text()).body[-1].name == "get_order"


def test_each_example_has_its_own_fresh_id(offline):
    nonces = "5e0c1a7b9d2f4c6e", "a81f03c7d95b2e64"
    sent = (request("POST /notes", {"order_id": 1, "nonce": nonce}) for nonce in nonces)
    offline.record(*(exchange(each, {"ok": True}) for each in sent))
    text = draft(offline, "POST api.shop.test/notes")[0].read_text()
    assert [nonce in text for nonce in nonces] == [True, True]
