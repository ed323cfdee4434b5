"""A forked supervisor does all that one of its own interpreter does."""

import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryFile

import pytest

from tests.launch.test_signals import BROOD, eventually, status
from tooltape.errors import TooltapeError
from tooltape.launch import isolation
from tooltape.launch.forking import FORK_SERVER, ForkedProcess, ForkServer
from tooltape.launch.process import launched

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a fork server")

FIND = "from tooltape.client.finding import find_run; print(*find_run()[:2])"


def with_server(work):
    async def main():
        FORK_SERVER.set(server)
        return await work()

    with closing(ForkServer()) as server:
        return asyncio.run(main())


async def ran(script, variables=(), **options):
    with TemporaryFile() as output:
        environment = {**os.environ, **dict(variables)}
        start = launched(["sh", "-c", script], environment, stdin=DEVNULL, stdout=output, **options)
        async with start as agent:
            code = await agent.wait()
        output.seek(0)
        return code, output.read().decode(), agent.process


def test_each_agent_has_its_own_variables_folder_and_code_and_no_other_descriptor(tmp_path):
    async def work():
        script = "echo ${ONLY-none} ${#LONG} $PWD; ls /proc/$$/fd; exit 7"
        first = await ran(script, {"ONLY": "é", "LONG": "x" * 100_000}, cwd=tmp_path)
        return first, await ran("echo ${ONLY-none}; kill -9 $$")

    first, second = with_server(work)
    assert first[:2] == (7, f"é 100000 {tmp_path}\n0\n1\n2\n")
    assert second[:2] == (128 + signal.SIGKILL, "none\n")
    assert isinstance(second[2], ForkedProcess)


def test_a_tool_without_variables_finds_its_own_run_and_not_the_first():
    async def work():
        script = f"exec env -i {sys.executable} -c '{FIND}'"
        runs = ({"TOOLTAPE_URL": f"http://127.0.0.1:{n}", "TOOLTAPE_MODE": "replay"} for n in "12")
        return [(await ran(script, variables))[1] for variables in runs]

    assert with_server(work) == [f"http://127.0.0.1:{n} replay\n" for n in "12"]


def test_each_agent_has_its_own_network():
    if cause := isolation.obstacle():
        pytest.skip(cause)

    async def work():
        script = "readlink /proc/self/ns/net; sleep 0.3"
        return await asyncio.gather(*(ran(script, isolated_port=8000) for _ in range(3)))

    networks = {output.strip() for _, output, _ in with_server(work)}
    assert len(networks - {os.readlink("/proc/self/ns/net"), ""}) == 3


def test_agents_still_run_after_the_server_is_killed():
    async def work():
        killer = await ran("kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); sleep 0.2; exit 3")
        return killer[0], (await ran("exit 4"))[0]

    assert with_server(work) == (3, 4)


def test_a_folder_that_is_gone_is_named(tmp_path):
    with pytest.raises(TooltapeError, match="gone"):
        with_server(lambda: ran("true", cwd=tmp_path / "gone"))


def test_nothing_outlives_a_killed_eval(tooltape):
    tooltape.write("agent.py", BROOD.replace("sys.stdin.readline()", "time.sleep(60)"))
    tooltape.write("case.json", json.dumps({"expect": {"writes": []}}))
    pids = Path(tooltape.folder, "pids")
    agent = ("sh", "-c", "exec python agent.py >pids")
    with tooltape.start("eval", "case.json", "--trials", 1, "--", *agent) as process:
        try:
            eventually(lambda: pids.exists() and pids.read_text().endswith("\n"))
            brood = list(map(int, pids.read_text().split()))
            supervisor = int(status(brood[0])[1])
            server = int(status(supervisor)[1])
            assert int(status(server)[1]) == process.pid
        finally:
            process.kill()
    eventually(lambda: all(status(pid)[0] == "Z" for pid in [server, supervisor, *brood]))


def test_a_server_that_dies_with_a_request_unread_costs_no_trial():
    async def work():
        parent = "cut -d' ' -f4 /proc/$PPID/stat"
        server = int((await ran(parent))[1])
        os.kill(server, signal.SIGSTOP)
        asyncio.get_running_loop().call_later(0.2, os.kill, server, signal.SIGKILL)
        return (await ran("echo once; exit 4"))[:2]

    assert with_server(work) == (4, "once\n")


def test_a_folder_is_found_through_a_link_as_the_system_finds_it(tmp_path):
    (tmp_path / "real/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/inner")
    output = with_server(lambda: ran("pwd -P", cwd=tmp_path / "link/.."))[1]
    assert output == f"{tmp_path.resolve()}/real\n"


def test_an_agent_inherits_no_ignored_or_blocked_signal():
    before = signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
    try:
        codes = [with_server(partial(ran, f"kill -{name} $$"))[0] for name in ("USR1", "USR2")]
    finally:
        signal.signal(signal.SIGUSR1, before)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR2])
    assert codes == [128 + signal.SIGUSR1, 128 + signal.SIGUSR2]


@pytest.mark.parametrize(
    ("script", "value", "words"),
    [("true", "x" * 2**17, "BIG is over 128 KiB"), ("true", "\0", "NUL"), ("\0", "", "NUL")],
    ids=["long", "variable", "word"],
)
def test_what_no_process_can_be_given_is_not_the_agents_failure(script, value, words):
    with pytest.raises(TooltapeError, match=words):
        with_server(lambda: ran(script, {"BIG": value}))


@pytest.mark.parametrize(
    "run", [with_server, lambda work: asyncio.run(work())], ids=["fork", "new"]
)
def test_the_agent_is_ended_though_an_answer_of_its_supervisor_was_never_read(run, tmp_path):
    """As when Ctrl-C or a time limit comes while a service is being dialled."""

    async def work():
        command = ["sh", "-c", f"echo $$ $PPID >{pids}; exec sleep 30"]
        async with launched(command, os.environ, stdin=DEVNULL) as agent:
            eventually(lambda: pids.exists() and pids.read_text().endswith("\n"))
            asking = asyncio.create_task(agent.socket_inside(socket.AF_INET))
            await asyncio.sleep(0)
            asking.cancel()
            await asyncio.sleep(0.2)
            own, supervisor = map(int, pids.read_text().split())
            os.kill(supervisor, signal.SIGSTOP)  # so that it finds the lifeline closed, not shut
            eventually(lambda: status(supervisor)[0] == "T")
            asyncio.get_running_loop().call_later(0.1, os.kill, supervisor, signal.SIGCONT)
        return own

    pids = tmp_path / "pids"
    assert status(run(work))[0] == "Z"


def test_a_socket_that_was_asked_for_in_vain_is_not_given_to_the_next_asker():
    async def work():
        async with launched(["sleep", "30"], os.environ, stdin=DEVNULL) as agent:
            asking = asyncio.create_task(agent.socket_inside(socket.AF_UNIX))
            await asyncio.sleep(0)
            asking.cancel()
            with await agent.socket_inside(socket.AF_INET) as made:
                return made.family

    assert with_server(work) == socket.AF_INET
