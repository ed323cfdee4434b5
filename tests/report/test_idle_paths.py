"""A path in the settings that fits nothing is named once, at the end."""

import json

import pytest

from tests.support.offline import exchange, request
from tooltape.report.idle_paths import describe_idle_paths

SEND = """curl -sf http://shop.test/refunds -d '[{"id": 7, "why": "b", "sent_only": 1}]'"""


@pytest.mark.parametrize("command", ["replay", "eval"])
def test_only_the_path_that_fits_nothing_is_reported(tooltape, offline, command):
    body = [{"id": 7, "why": "a", "recorded_only": 1}]
    offline.record(exchange(request("POST http://shop.test/refunds", body), {"ok": True}))
    paths = ["body[0].why", "body[*].sent_only", "body.recorded_only", "body[1].why"]
    tools = {"refund": {"route": "POST /refunds", "ignore": paths}}
    tools["unused"] = {"route": "GET /unused", "loose": ["q"]}
    tooltape.write("tooltape.yaml", json.dumps({"agent": {"command": "sh"}, "tools": tools}))
    case = {"instruction": SEND, "cassettes": ["tape.jsonl"], "expect": {"writes": ["refund"]}}
    tooltape.write("cases/a.json", json.dumps(case))
    options = ["--trials", 2] if command == "eval" else ["tape.jsonl", "--", "sh", "-c", SEND]
    done = tooltape.run(command, *options)
    assert (done.returncode, done.stderr.count("fits no field")) == (0, 1)
    assert "tools.refund.ignore: body[1].why fits no field" in done.stderr


def test_the_report_is_sanitized(offline):
    secret = "sk_live_" + "a1B2c3D4" * 3
    paths = ["to.dana.reyes@gmail.com", f"keys.{secret}"]
    offline.settings = {"tools": {"refund": {"route": "POST /refunds", "match": paths}}}
    offline.record(exchange(request("POST /refunds", {"id": 7}), {}))
    session = offline.replay().session
    text = "\n".join(describe_idle_paths(session.path_use, [session.cassette_set]))
    assert (text.count("fits no field"), secret in text, "dana.reyes" in text) == (2, False, False)
