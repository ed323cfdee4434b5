"""`tooltape mcp` between the official client and server, of whichever generation is installed."""

import json
import secrets
import sys

import pytest

from examples.shop.mcp_api import IS_MCP_1
from tests.support.cli import REPOSITORY, TOOLTAPE
from tests.support.mcp_client import converse

SUPPORT = REPOSITORY / "tests" / "support"
AGENT = (sys.executable, SUPPORT / "stdio_agent.py", *TOOLTAPE, "mcp", "--")
HERE = (sys.executable, SUPPORT / "stdio_server.py")
ELSEWHERE = ("/opt/none/python3.9", "/another/checkout/stdio_server.py")


def test_a_session_replays_without_its_server_and_over_http(tooltape, monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    token = secrets.token_hex(9)
    real = tooltape.run("record", "tape.jsonl", "--", *AGENT, *HERE, env={"FOR_THE_SERVER": token})
    assert real.returncode == 0, real.stderr
    *met, (listing, _) = json.loads(real.stdout)
    assert met[1:] == [
        ["added", [1]],
        [["1", [1]], ["4", [2]], ["9", [3]]],
        "list_roots_callback",
        "sampling_callback",
        "elicitation_callback",
        ["file:///notes Shopping accept", []],
    ]
    assert listing == f"1 notes of ana.reyes@acme-mail.com, by {token}"
    assert token not in tooltape.read()
    assert "ana.reyes" not in tooltape.read()

    again = tooltape.run("replay", "tape.jsonl", "--trace", "trace.jsonl", "--", *AGENT, *ELSEWHERE)
    assert again.returncode == 0, again.stderr
    assert json.loads(again.stdout)[:-1] == met
    assert [write["tool"] for write in tooltape.summary()["ledger"]] == ["add_note"]
    assert tooltape.read("server.log") == "started\nadded milk\n"

    with tooltape.replay() as proxy:
        (result,) = converse(proxy, "http://127.0.0.1:9/mcp", ("square", {"number": 3}))
    assert (result["content"][0]["text"], result["progress"], proxy.code) == ("9", [[3, 10]], 0)


@pytest.mark.skipif(IS_MCP_1, reason="only mcp 2 goes without a handshake")
def test_a_session_without_a_handshake_replays(tooltape):
    real = tooltape.run("record", "tape.jsonl", "--", *AGENT, *HERE, env={"MODERN": "1"})
    again = tooltape.run("replay", "tape.jsonl", "--", *AGENT, *ELSEWHERE, env={"MODERN": "1"})
    assert (again.returncode, again.stdout) == (0, real.stdout), again.stderr
    assert json.loads(again.stdout)[1] == ["added", [1]]
    assert "server/discover" in tooltape.read()
