"""Inside its namespace, a client that ignores the proxy is recorded and replayed all the same."""

import asyncio
import json
import os
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading

import pytest

from tests.launch.test_isolation import HAS_NAMESPACES, forbidding, run
from tests.support.cli import refusal
from tests.support.offline import exchange
from tooltape.launch import process
from tooltape.launch.replayed import launched_against
from tooltape.replay.options import RunOptions
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.replay import ReplaySession
from tooltape.session.settings import AgentSettings, SessionSettings
from tooltape.transports.captured import intake, sockets
from tooltape.transports.captured.names import NameServer
from tooltape.transports.replayer.server import Replayer

pytestmark = pytest.mark.skipif(not HAS_NAMESPACES, reason="needs namespaces, util-linux and curl")

CURL = "curl -s -m 20 --noproxy '*'"
TALK = """
import socket, sys
for host, port, words in zip(*[iter(sys.argv[1:])] * 3):
    with socket.create_connection((host, int(port)), timeout=20 if words != "-" else 1) as server:
        try:
            server.sendall(words.strip("-+").encode())
            print(server.recv(5).decode() or "closed")
        except OSError:
            print("closed")
"""


@pytest.fixture
def database():
    """It speaks first, and counts its clients."""

    class Greeter(socketserver.BaseRequestHandler):
        def handle(self):
            server.clients += 1
            self.request.sendall(b"hello")
            self.request.recv(100)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Greeter) as server:
        server.clients, server.port = 0, server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def replayed(offline, tape, *command):
    session = ReplaySession(offline.project.cassette_set([tape]), RunOptions(isolated=True))

    async def start():
        words = list(map(str, command))
        async with launched_against(Replayer(session), words, stdout=subprocess.PIPE) as agent:
            return (await agent.process.communicate())[0].decode()

    output = asyncio.run(start())
    assert not session.internal_errors
    return output, session


def test_any_name_address_and_port_is_the_origin_that_was_dialled(offline):
    origins = ["https://api.shop.test", "http://api.shop.test:81", "https://other.test:8443"]
    origins += ["http://192.0.2.7", "https://[2001:db8::1]:9", "http://[::1]:8000"]
    origins += ["http://localhost:8000", "https://localhost:8001", "http://127.0.0.1:8000"]
    tape = offline.record(*(exchange(f"GET {o}/n", n) for n, o in enumerate(origins)))
    script = f"{CURL} {' '.join(f'{origin}/n' for origin in origins)};"
    script += f"{CURL} -H 'Host: other.test:8443' http://192.0.2.7/n"
    assert replayed(offline, tape, "sh", "-c", script)[0] == "0123456783"


def test_without_the_filter_the_recorded_ports_are_still_taken(offline, tmp_path, monkeypatch):
    network = process._SUPERVISOR.with_name("namespace_network.py")
    (tmp_path / network.name).write_text(network.read_text().replace('b"tproxy"', 'b"absent"'))
    monkeypatch.setattr(process, "_SUPERVISOR", shutil.copy(process._SUPERVISOR, tmp_path))
    tape = offline.record(exchange("GET https://api.shop.test:8443/n", 1))
    script = f"{CURL} https://api.shop.test:8443/n https://api.shop.test:8444/n; echo $?"
    assert replayed(offline, tape, "sh", "-c", script)[0] == "17\n"  # 7: cannot connect


def test_the_agents_own_server_is_reached_while_it_starts_and_only_on_loopback(offline):
    tape = offline.record(exchange("GET http://api.shop.test:8000/n", "recorded"))
    source = """if True:
        import http.client, socket
        early = socket.create_connection(("::1", 8001))
        late = socket.create_server(("127.0.0.1", 8001))
        late.accept()[0].sendall(b"own")
        print(early.recv(3).decode())
        everywhere = socket.create_server(("", 8000))
        api = http.client.HTTPConnection("api.shop.test", 8000, timeout=20)
        api.request("GET", "/n")
        print(api.getresponse().read().decode())
    """
    output, session = replayed(offline, tape, sys.executable, "-c", source)
    assert (output, session.refused) == ('own\n"recorded"\n', {})


PROBE = """
import socket
for host in ("127.0.0.1", "::1", "api.shop.test"):
    for port in (7999, 8000, 8002, 8003, 9000):
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            print("-" if probe.connect_ex((host, port)) else "+", end="")
"""


@pytest.mark.parametrize("command", [["replay"], ["record", "--isolate", "--append"]])
def test_the_agents_own_ports_are_free_until_it_listens(tooltape, offline, command):
    offline.record()
    tooltape.write("tooltape.yaml", "agent: {own_ports: [8000-8002, 9000]}")
    # Under `record`, a probe of any other port would be passed on.
    held = ["--block-writes"] * ("record" in command)
    result = tooltape.run(*command, *held, "tape.jsonl", "--", "python", "-c", PROBE)
    assert result.stdout == "+--+-" * 2 + "+++++", result.stderr


@pytest.mark.parametrize("ports", ["0", "9-8", "80-", "1-65536", "web"])
def test_own_ports_must_be_ports(ports):
    with pytest.raises(ValueError, match="a range such as"):
        AgentSettings(own_ports=[ports])


def test_a_server_that_was_polled_is_awaited_longer(offline, monkeypatch):
    monkeypatch.setattr(intake, "OWN_SERVER_WAIT_S", 0.5)
    source = """if True:
        import socket, time
        socket.create_connection(("127.0.0.1", 8001)).close()
        early = socket.create_connection(("127.0.0.1", 8001))
        early.sendall(b"*1")
        time.sleep(1)
        late = socket.create_server(("127.0.0.1", 8001))
        late.settimeout(10)
        print(late.accept()[0].recv(2).decode())
    """
    output, session = replayed(offline, offline.record(), sys.executable, "-c", source)
    assert (output, session.refused) == ("*1\n", {})


def test_a_named_sandbox_is_looked_up_outside_and_runs_leave_nothing_open(
    offline, database, monkeypatch
):
    look_up, asked = socket.getaddrinfo, []

    def to_loopback(host, *rest, **options):
        asked.append(host)
        return look_up("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    tape, port = offline.record(), database.port
    settings = SessionSettings(sandbox=[f"tcp://db.test:{port}"])
    calls = ["DB.test", port, "+", "other.test", port, "*1", "127.0.0.1", port, "*1"]

    async def run_twice():
        for _ in range(2):
            cassettes = CassetteSet(tape.parent, settings, [tape])
            replayer = Replayer(ReplaySession(cassettes, RunOptions(isolated=True)))
            words = [sys.executable, "-c", TALK, *map(str, calls)]
            async with launched_against(replayer, words, stdout=subprocess.PIPE) as agent:
                assert (await agent.process.communicate())[0] == b"hello\nclosed\nclosed\n"
            left.append((len(os.listdir("/proc/self/fd")), len(asyncio.all_tasks())))

    left = []
    asyncio.run(run_twice())
    assert (asked, database.clients) == (["db.test"] * 2, 2)
    assert left[1] <= left[0]


def test_a_reset_is_passed_on_as_a_reset():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (agent, near), (api, far) = (
            (socket.create_connection(listener.getsockname(), 10), listener.accept()[0])
            for _ in range(2)
        )
    with agent:
        with api:
            api.sendall(b"half")
            api.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with near, far:
            near.setblocking(False)
            far.setblocking(False)
            asyncio.run(sockets.splice(near, far))
        assert agent.recv(9) == b"half"
        with pytest.raises(ConnectionResetError):
            agent.recv(9)


def test_record_names_a_connection_without_its_secret(tooltape):
    secret = "tok" + "9f8e7d6c5b4a39281706"
    talk = ("python", "-c", TALK, f"{secret}.test", 6379, "SET jo@customer.test 1")
    options = ("--isolate", "--block-writes", "--")
    said = tooltape.run("record", "tape.jsonl", *options, *talk, env={"SHOP_TOKEN": secret}).stderr
    assert ":6379 is not HTTP" in said
    assert secret not in said
    assert "customer" not in said


def test_another_protocol_is_refused_and_named_unless_it_is_a_sandbox(tooltape, offline, database):
    offline.record()
    port, secret = database.port, "tok" + "9f8e7d6c5b4a39281706"
    tooltape.write("talk.py", TALK)
    talk = ("replay", "tape.jsonl", "--", "python", "talk.py")
    calls = ("127.0.0.1", port, "-", f"{secret}.test", 6379, "SET jo@customer.test 1")
    result = tooltape.run(*talk, *calls, env={"SHOP_TOKEN": secret})
    assert (result.stdout, database.clients) == ("closed\nclosed\n", 0)
    assert result.returncode != 0
    assert f"the connection to 127.0.0.1:{port} is not HTTP" in result.stderr
    assert ":6379 is not HTTP" in result.stderr
    assert secret not in result.stderr
    assert "customer" not in result.stderr

    tooltape.write("tooltape.yaml", f"sandbox: ['tcp://127.0.0.1:{port}']")
    result = tooltape.run(*talk, "localhost", port, "+", "db.test", port, "*1")
    assert (result.stdout, database.clients) == ("hello\nclosed\n", 1)
    assert f"whose writes tooltape cannot see: tcp://127.0.0.1:{port}" in result.stderr
    assert f"the connection to db.test:{port} is not HTTP" in result.stderr


def test_another_protocol_inside_tls_is_named(offline):
    source = """if True:
        import socket, ssl
        plain = socket.create_connection(("cache.test", 6380))
        server = ssl.create_default_context().wrap_socket(plain, server_hostname="cache.test")
        server.sendall(b"*1")
        server.recv(1)
    """
    (reason,) = replayed(offline, offline.record(), sys.executable, "-c", source)[1].refused
    assert reason.startswith("the connection to cache.test:6380 is not HTTP")


def test_a_pass_names_the_sandbox_connection(tooltape, offline, database):
    offline.record(exchange("GET https://api.shop.test/n", 1))
    talk = tooltape.write("talk.py", TALK)
    command = f"{CURL} https://api.shop.test/n; python {talk} 127.0.0.1 {database.port} +"
    settings = {"agent": {"command": ["sh", "-c", command]}}
    settings["sandbox"] = [f"tcp://127.0.0.1:{database.port}"]
    tooltape.write("tooltape.yaml", json.dumps(settings))
    tooltape.write("case.yaml", "{instruction: hi, cassettes: [tape.jsonl], expect: {writes: []}}")
    result = tooltape.run("eval", "case.yaml", "--trials", 1)
    assert (result.returncode, database.clients) == (0, 1), result.stdout + result.stderr
    assert "1 sandbox connection whose writes tooltape cannot see" in result.stdout


def test_record_isolate_takes_both_kinds_of_client(tooltape, api, plain_api, database):
    api.routes["*"], plain_api.routes["*"] = 1, 2
    tooltape.write("talk.py", TALK)
    urls = f"{api.url.replace('127.0.0.1', 'localhost')}/a {plain_api.url}/b"
    script = f"{CURL} {urls}; curl -s {api.url}/c; python talk.py 127.0.0.1 {database.port} +"
    options = ("--isolate", "--upstream-ca", tooltape.upstream_ca, "--", "sh", "-c", script)
    result = tooltape.run("record", "tape.jsonl", *options, env={"TOOLTAPE_TOKEN": "t0ken" * 4})
    assert (result.returncode, result.stdout) == (0, "121hello\n"), result.stderr
    assert "recorded 3 exchanges" in result.stderr
    assert f"127.0.0.1:{database.port} is not HTTP, and was passed on" in result.stderr

    script = f"curl -s {urls}; {CURL} {api.url}/c"
    result = tooltape.run("replay", "tape.jsonl", "--", "sh", "-c", script)
    assert (result.returncode, result.stdout, len(api.seen + plain_api.seen)) == (0, "121", 3)


def test_block_writes_and_run_ids_hold_for_captured_clients(tooltape, plain_api, database):
    plain_api.routes["*"] = 1
    tooltape.write("talk.py", TALK)
    script = f"{CURL} -H 'X-Tooltape-Run: first' {plain_api.url}/a; {CURL} -d x {plain_api.url}/a;"
    script += f"python talk.py 127.0.0.1 {database.port} FLUSHALL=1"
    result = tooltape.run(
        "record", "runs/", "--isolate", "--block-writes", "--", "sh", "-c", script
    )
    assert ([seen.method for seen in plain_api.seen], database.clients) == (["GET"], 0)
    assert "is not HTTP, and was held back" in result.stderr
    assert list(tooltape.folder.glob("runs/*first*"))


def test_a_replay_without_a_command_warns_of_local_tools(tooltape, offline):
    offline.record()
    tooltape.write("tooltape.yaml", "tools: {refund: {local: true}}")
    with tooltape.replay() as replay:
        pass
    assert "local tools (refund) run for real unless" in replay.stderr


def test_record_isolate_is_an_error_without_namespaces(tooltape):
    result = run(
        tooltape, forbidding("user", "net"), "record", "t.jsonl", "--isolate", "--", "true"
    )
    assert refusal(result).startswith("--isolate cannot work here")


def test_the_name_server_ignores_what_is_no_question():
    query = b"id\1\0\0\1\0\0\0\0\0\0\4Shop\4test\0\0\1\0\1"
    names = NameServer()
    assert not any(names.answer(query[:size]) for size in range(len(query)))
    assert names.hosts_at(socket.inet_ntoa(names.answer(query)[-4:])) == ["shop.test"]


def test_a_probe_is_judged_by_when_it_left_and_not_by_when_that_is_noticed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        brief, patient = (socket.create_connection(server.getsockname()) for _ in range(2))
        brief.close()
        threading.Event().wait(0.5)
        patient.close()
        with server.accept()[0] as first, server.accept()[0] as second:
            assert (first.recv(1), second.recv(1)) == (b"", b"")
            assert sockets.mute_for_s(second) - sockets.mute_for_s(first) > 0.3
