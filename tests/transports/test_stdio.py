"""`tooltape mcp` line by line, with a server of a few lines."""

import json
import secrets
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.launch.test_isolation import HAS_NAMESPACES
from tests.support.cli import REPOSITORY, TOOLTAPE, refusal
from tooltape.errors import TooltapeError
from tooltape.transports.stdio.naming import origin_of, secrets_of

SERVER = """
import json, sys, urllib.request

def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}, separators=(" ,", " : ")), flush=True)

open("started", "a").write("x")
for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params", {})
    if method == "notifications/initialized":
        say(id=0, method="roots/list")
    elif method == "tools/list":
        tools = [{"name": "look", "annotations": {"readOnlyHint": True}}, {"name": "pay"}]
        say(id=message["id"], result={"tools": tools})
    elif method == "tools/call":
        name, text = params["name"], " ".join(sys.argv[1:])
        open("calls", "a").write(name + " ")
        if name == "die":
            sys.exit(3)
        if name == "fetch":
            text = str(urllib.request.urlopen(params["arguments"]["url"]).status)
        if name == "ask":
            say(id=7, method="elicitation/create", params={"message": "Sure?"})
            text = json.loads(input())["result"]["action"]
        if name != "slow":
            say(id=message["id"], result={"content": [{"type": "text", "text": text}]})
        if name == "grow":
            say(method="notifications/tools/list_changed")
"""
COMMAND = (sys.executable, "bank.py")


class Client:
    def __init__(self, process):
        self.process = process

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def next(self):
        self.line = self.process.stdout.readline()
        return json.loads(self.line)

    def start(self, tool, number=1, **arguments):
        self.send(id=number, method="tools/call", params={"name": tool, "arguments": arguments})

    def call(self, tool, number=1, **arguments):
        self.start(tool, number, **arguments)
        return self.next()


@pytest.fixture
def connect(tooltape):
    tooltape.write("bank.py", SERVER)

    @contextmanager
    def connected(proxy, *arguments, env=None):
        env = {"TOOLTAPE_URL": proxy.url if proxy else "", **(env or {})}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with tooltape.start("mcp", "--", *COMMAND, *arguments, env=env, **pipes) as process:
            yield Client(process)
            process.stdin.close()
            assert process.stdout.read() == ""
            assert "Traceback" not in process.stderr.read()

    return connected


def text_of(reply):
    return reply["result"]["content"][0]["text"]


def test_outside_a_run_it_becomes_the_server_and_imports_little(tooltape):
    server = (sys.executable, "-c", "import os; print(os.getpid())")
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    with tooltape.start("mcp", "--", *server, env=env, stdout=subprocess.PIPE) as process:
        out, imports = process.communicate()
    assert int(out) == process.pid
    assert not [name for name in ("typer", "pydantic", "msgspec") if name in imports]
    assert "cannot start the MCP server 'absent'" in refusal(tooltape.run("mcp", "--", "absent"))
    assert "name the server" in refusal(tooltape.run("mcp"))


def test_the_servers_own_messages_and_cancelling_replay(tooltape, connect):
    def converse(client):
        client.send(method="notifications/initialized")
        seen = [client.next()]
        client.send(id=seen[0]["id"], result={"roots": []})
        client.start("slow", 1)
        client.send(method="notifications/cancelled", params={"requestId": 1})
        seen.append(client.call("ask", 2))
        client.send(id=seen[-1]["id"], result={"action": "accept"})
        return [*seen, client.next(), client.call("grow", "3"), client.next()]

    with tooltape.record() as proxy, connect(proxy) as client:
        real = converse(client)
        assert client.line == '{"jsonrpc" : "2.0" ,"method" : "notifications/tools/list_changed"}\n'
    with tooltape.replay() as proxy, connect(proxy) as client:
        assert converse(client) == real
        # One recording answers two calls at once, each with a question of its own.
        questions = [client.call("ask", number)["id"] for number in (4, 5)]
        for number, question in reversed(list(zip((4, 5), questions, strict=True))):
            client.send(id=question, result={"action": "accept"})
            assert client.next()["id"] == number
    assert (proxy.code, tooltape.read("started")) == (0, "x"), proxy.stderr
    assert next(s for s in tooltape.steps() if s["tool"] == "slow")["committed"] is None


def test_each_fault_ends_in_an_error_and_the_session_goes_on(tooltape, connect):
    with tooltape.record() as proxy, connect(proxy) as client:
        real = client.call("pay")
    faults = [
        {"fault": "timeout", "seconds": 0.1},
        {"fault": "stall", "seconds": 0.1},
        {"fault": "reset"},
        {"fault": "truncate"},
        {"fault": "malformed"},
        {"fault": "malformed", "mode": "blank"},
        {"fault": "status", "status": 429, "retry_after": 2},
        {"fault": "status", "status": 502, "body": "down"},
    ]
    rules = [{"tool": "pay", "calls": [n], **fault} for n, fault in enumerate(faults, 1)]
    tooltape.write("faults.yaml", json.dumps({"rules": rules}))
    with tooltape.replay("--faults", "faults.yaml") as proxy, connect(proxy) as client:
        errors = [client.call("pay")["error"] for _ in faults]
        assert client.call("pay") == real
        client.process.stdin.write("no json\n")
        client.process.stdin.write('[{"jsonrpc": "2.0", "id": 9, "method": "ping"}]\n')
        client.process.stdin.flush()
        assert client.next()["error"]["code"] == -32700
        assert client.next() == [{"jsonrpc": "2.0", "id": 9, "result": {}}]
    assert errors[:4] == [{"code": -32000, "message": "Connection closed"}] * 4
    assert [error["code"] for error in errors[4:6]] == [-32700, -32700]
    assert [error["data"] for error in errors[6:]] == [
        {"status": 429, "retry_after": 2},
        {"status": 502},
    ]

    with connect(proxy) as client:  # the replay has gone
        assert "cannot be reached" in client.call("pay")["error"]["message"]
    assert tooltape.read("started") == "x"


def test_block_writes_holds_writes_back_even_once_the_recorder_has_gone(tooltape, connect):
    with tooltape.record("--block-writes") as proxy, connect(proxy) as client:
        client.send(id=0, method="tools/list")
        client.next()
        assert not client.call("look")["result"].get("isError")
        assert "--block-writes" in text_of(client.call("pay"))
        proxy.stop()
        assert "--block-writes" in client.call("pay")["error"]["message"]
    assert tooltape.read("calls") == "look "


def test_a_recorder_that_stands_still_or_is_gone_stops_no_call(tooltape, connect):
    with tooltape.record() as proxy, connect(proxy) as client:
        client.call("pay")
        proxy.process.send_signal(signal.SIGSTOP)
        try:
            assert [client.call("pay", n)["id"] for n in range(20)] == list(range(20))
        finally:
            proxy.process.send_signal(signal.SIGCONT)
    with connect(proxy, env={"TOOLTAPE_MODE": "record"}) as client:
        assert "result" in client.call("pay")
    assert tooltape.read("calls") == "pay " * 22


def test_secrets_and_the_servers_own_calls_are_not_stored(tooltape, connect, plain_api):
    plain_api.routes["*"] = {"id": 1042}
    key = secrets.token_hex(6) + '"ü'
    with (
        tooltape.record() as proxy,
        connect(proxy, "--api-key", key, env={"http_proxy": proxy.url}) as client,
    ):
        told = text_of(client.call("look"))
        assert key in told
        proxy.http.post(f"{plain_api.url}/notes", json={"text": told.split()[-1]})
        assert text_of(client.call("fetch", url=f"{plain_api.url}/orders/1042")) == "200"
        client.start("die")
        assert client.process.wait() == 3
    assert key[:12] not in tooltape.read()
    calls = json.loads(tooltape.run("show", "tape.jsonl", "--json").stdout)["calls"]
    assert [(call["tool"], call["ending"]) for call in calls[1:]] == [
        ("look", "complete"),
        (f"POST {plain_api.url.removeprefix('http://')}/notes", "complete"),
        ("fetch", "complete"),
        ("die", "reset"),
    ]


@pytest.mark.skipif(not HAS_NAMESPACES, reason="needs namespaces")
def test_an_isolated_servers_own_calls_reach_their_api_unrecorded(tooltape, api):
    api.routes["*"] = {"id": 1042}
    tooltape.write("bank.py", SERVER)
    params = {"name": "fetch", "arguments": {"url": f"{api.url}/orders/1042"}}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    # It trusts the API alone, and not tooltape's authority.
    agent = ("env", "-i", f"SSL_CERT_FILE={tooltape.upstream_ca}", *TOOLTAPE, "mcp", "--", *COMMAND)
    done = tooltape.run("record", "tape.jsonl", "--isolate", "--", *agent, stdin=line + "\n")
    assert text_of(json.loads(done.stdout)) == "200", done.stderr
    assert len(tooltape.exchanges()) == len(api.seen) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("python crm.py", "/opt/v/bin/python3.13 -u /ci/build/crm.py"),
        ("python -m crm", "uv run --directory /src --with mcp python -m crm"),
        ("npx -y @acme/crm@1.2 /tmp/a/data", "/usr/bin/npx @acme/crm@latest /var/b/data/"),
        ("crm --api-key abcdefghij", "crm --api-key dummy"),
        ("crm --token=abcdefghij", "crm --token=other"),
        ("crm postgres://u:abcdefghij@db.test/a", "crm postgres://u:other@db.test/a"),
        ("crm http://127.0.0.1:8001", "crm http://127.0.0.1:9002"),
        ("docker run -i -e A=1 acme/crm:1", "podman run --rm acme/crm:2"),
    ],
)
def test_one_server_keeps_its_name(one, other):
    assert origin_of(one.split(), None) == origin_of(other.split(), None)
    assert "crm" in origin_of(one.split(), None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("python crm.py", "python billing.py"),
        ("node crm/dist/index.js", "node billing/dist/index.js"),
        ("python /src/crm/server.py", "python /src/billing/server.py"),
        ("python crm.py eu", "python crm.py us"),
        ("python crm.py --tenant=17", "python crm.py --tenant=18"),
        ("sqlite --db a.db", "sqlite --db b.db"),
        ("npx mcp-remote https://a.test/mcp", "npx mcp-remote https://b.test/mcp"),
        ("npx mcp-remote https://a.test/crm", "npx mcp-remote https://a.test/billing"),
        ("crm postgres://db.test/eu", "crm postgres://db.test/us"),
        ("npx @acme/mcp", "npx @other/mcp"),
    ],
)
def test_two_servers_have_two_names(one, other):
    assert origin_of(one.split(), None) != origin_of(other.split(), None)


def test_a_shells_line_is_named_by_its_server_and_a_name_wins():
    line = ["sh", "-c", "cd /src/shop && CRM_TOKEN=abcdefghij exec python crm.py 2>/dev/null"]
    assert origin_of(line, None) == origin_of(["python", "crm.py"], None)
    assert "abcdefghij" in secrets_of(line)
    assert origin_of(line, "CRM_eu") == "http://crm-eu.mcp.tooltape.invalid"
    with pytest.raises(TooltapeError, match="--name"):
        origin_of(line, "a/b")


def test_secrets_are_found_in_each_form_of_argument():
    a, b, c, d = (secrets.token_hex(8) for _ in range(4))
    command = ["x", f"--token={a}", "-e", f"DB_PASSWORD={b}", f"pg://u:{c}@db.test/a"]
    assert {a, b, c, d} <= {*secrets_of([*command, "--header", f"Authorization: Bearer {d}"])}


@pytest.mark.parametrize("sample", ["mcp1.jsonl", "mcp2.jsonl"])
def test_a_recording_over_http_replays_on_stdio(tooltape, connect, sample):
    cassette = REPOSITORY / "tests" / "samples" / "mcp" / sample
    with tooltape.replay(cassette=cassette) as proxy, connect(proxy) as client:
        order = client.call("get_order", "first", order_id=1042)
    assert (order["id"], json.loads(text_of(order))["status"], proxy.code) == ("first", "paid", 0)
