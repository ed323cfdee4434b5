"""An isolated agent has no network but the proxy, and is otherwise itself."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.cli import TOOLTAPE, Tooltape, read_lines, refusal
from tests.support.offline import exchange
from tooltape.errors import TooltapeError
from tooltape.launch.process import launched
from tooltape.launch.replayed import launched_against
from tooltape.replay.options import RunOptions
from tooltape.session.replay import ReplaySession
from tooltape.transports.replayer.server import Replayer

NOBODY = 65534
# Asked of another program, so that a fault in tooltape's own trial fails these tests.
HAS_NAMESPACES = all(map(shutil.which, ["unshare", "setpriv", "curl"])) and (
    subprocess.run(["unshare", "-Urn", "true"], capture_output=True, check=False).returncode == 0
)
pytestmark = pytest.mark.skipif(not HAS_NAMESPACES, reason="needs namespaces, util-linux and curl")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

# The right to read lets it start a Python in root's home, and does nothing for namespaces.
AS_NOBODY = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
AS_NOBODY += ("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")


def forbidding(*kinds):
    """A prefix for a command. The limits are those of a throwaway user namespace."""
    limits = "".join(f"echo 0 > /proc/sys/user/max_{kind}_namespaces && " for kind in kinds)
    return ("unshare", "-Ur", "sh", "-c", f'{limits}exec "$@"', "sh")


def run(tooltape, prefix, *arguments):
    options = {"cwd": tooltape.folder, "env": tooltape.env, "capture_output": True, "text": True}
    return subprocess.run([*prefix, *TOOLTAPE, *arguments], check=False, **options)


def replay(tooltape, script, *options, prefix=()):
    arguments = ("tape.jsonl", "--trace", "trace.jsonl", *options, "--", "sh", "-c", script)
    return run(tooltape, prefix, "replay", *arguments)


def was_isolated(tooltape):
    return read_lines(tooltape.folder / "trace.jsonl")[0]["isolated"]


@pytest.fixture
def dial(offline, plain_api):
    """A script that calls the API through the proxy, and then directly."""
    offline.record(exchange(f"GET {plain_api.url}/who", "recorded"))
    plain_api.routes["*"] = "real"
    return f"curl -s {plain_api.url}/who; curl -s --noproxy '*' {plain_api.url}/who"


@pytest.fixture(params=["self", pytest.param("nobody", marks=as_root)])
def user(request, tooltape, dial):
    """A command line in a folder that the user owns, the prefix that becomes them, and their id."""
    if request.param == "self":
        yield tooltape, (), os.geteuid()
        return
    with tempfile.TemporaryDirectory() as name:
        for path in (shutil.copy(tooltape.folder / "tape.jsonl", name), name):
            os.chown(path, NOBODY, NOBODY)
        yield Tooltape(Path(name), Path(name), None), AS_NOBODY, NOBODY


def test_dialling_past_the_proxy_is_replayed_unless_isolation_is_off(user, dial, plain_api):
    tooltape, prefix, uid = user
    result = replay(tooltape, f"id -u; {dial}", prefix=prefix)
    assert (result.returncode, result.stdout) == (0, f'{uid}\n"recorded""recorded"')
    assert (plain_api.connections, was_isolated(tooltape)) == (0, True)

    result = replay(tooltape, dial, "--no-isolate", prefix=prefix)
    assert (result.returncode, result.stdout) == (0, '"recorded""real"')
    assert (plain_api.connections, was_isolated(tooltape)) == (1, False)


def test_the_setting_turns_it_off(tooltape, dial):
    tooltape.write("tooltape.yaml", "agent: {isolate: off}")
    assert replay(tooltape, dial).stdout == '"recorded""real"'
    assert not was_isolated(tooltape)


@as_root
def test_root_keeps_its_rights_over_the_files_of_others(tooltape, offline):
    offline.record()
    private = tooltape.write("private", "mine\n")
    private.chmod(0o600)
    os.chown(private, 1234, 1234)
    result = replay(tooltape, "cat private && echo more >> private && chown 4321:4321 private")
    assert (result.returncode, result.stdout, was_isolated(tooltape)) == (0, "mine\n", True)
    assert (private.read_text(), private.stat().st_uid) == ("mine\nmore\n", 4321)


def test_without_namespaces_it_says_so_once_and_goes_on(tooltape, dial):
    result = replay(tooltape, dial, prefix=forbidding("user", "net"))
    assert (result.returncode, result.stdout) == (0, '"recorded""real"')
    assert result.stderr.count("not isolated, since this system refuses a network namespace") == 1
    assert not was_isolated(tooltape)


def test_required_isolation_is_an_error_without_namespaces(tooltape, dial, plain_api):
    tooltape.write("tooltape.yaml", "agent: {isolate: required}")
    prefix = forbidding("user", "net")
    assert refusal(replay(tooltape, dial, prefix=prefix)).startswith("agent.isolate is 'required'")
    assert plain_api.connections == 0
    assert not (tooltape.folder / "trace.jsonl").exists()

    tooltape.env["TOOLTAPE_HOME"] = os.devnull  # spares the clients' trials
    checks = json.loads(run(tooltape, prefix, "doctor", "--json").stdout)["checks"]
    assert {check["name"]: check["status"] for check in checks}["isolation"] == "failed"


def test_root_needs_no_user_namespace(tooltape, dial, plain_api):
    result = replay(tooltape, dial, prefix=forbidding("user"))
    assert (result.returncode, result.stdout) == (0, '"recorded""recorded"')
    assert plain_api.connections == 0


def test_an_agent_whose_namespace_fails_never_starts(tmp_path):
    async def start():
        async with launched(["touch", str(tmp_path / "ran")], os.environ, isolated_port=70000):
            pass

    with pytest.raises(TooltapeError, match="the agent was not started"):
        asyncio.run(start())
    assert not (tmp_path / "ran").exists()


def test_a_chosen_port_answers_inside_and_outside(tooltape, dial, plain_api):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    call = f"curl -s --noproxy '*' http://127.0.0.1:{port}/who"
    options = ("--port", port, "--reverse", plain_api.url, "--trace", "trace.jsonl")
    arguments = ("replay", "tape.jsonl", *options, "--", "sh", "-c", f"{call}; echo; cat")
    with tooltape.start(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == '"recorded"\n'
        assert subprocess.check_output(call, shell=True) == b'"recorded"'
        assert process.communicate()[1].startswith("tooltape: 2 calls: 2 recorded\n")
    assert was_isolated(tooltape)


def test_the_agent_reaches_a_server_of_its_own(tooltape, offline):
    offline.record()
    source = """
        import socket
        server = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(("localhost", server.getsockname()[1])).sendall(b"hello")
        print(server.accept()[0].recv(5).decode())
    """
    tooltape.write("agent.py", source)
    assert replay(tooltape, "python agent.py").stdout == "hello\n"
    assert was_isolated(tooltape)


@pytest.mark.parametrize("isolated", [True, False])
def test_parallel_runs_stay_apart_and_leave_nothing_open(offline, isolated):
    runs = range(12)
    tape = offline.record(*(exchange(f"GET http://127.0.0.1/{n}", {"n": n}) for n in runs))
    cassette_set = offline.project.cassette_set([tape])

    async def one(n):
        session = ReplaySession(cassette_set, RunOptions(isolated=isolated))
        async with launched_against(
            Replayer(session),
            ["sh", "-c", 'curl -s "http://127.0.0.1/$N"'],
            variables={"N": str(n)},
            stdout=subprocess.PIPE,
        ) as agent:
            answer, _ = await agent.process.communicate()
        return json.loads(answer), session.trace.summary.calls

    async def together():
        before = set(os.listdir("/proc/self/fd"))
        results = await asyncio.gather(*map(one, runs))
        return results, set(os.listdir("/proc/self/fd")) - before

    assert asyncio.run(together()) == ([({"n": n}, 1) for n in runs], set())


def test_the_agent_inherits_no_descriptor(tooltape, offline):
    offline.record()
    source = "import os; print(sorted(os.listdir('/proc/self/fd')))"
    result = tooltape.run("replay", "tape.jsonl", "--", sys.executable, "-c", source)
    assert result.stdout == "['0', '1', '2', '3']\n"  # the last is the listing's own
