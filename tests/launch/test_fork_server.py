"""A forked supervisor does all that one of its own interpreter does."""

import asyncio
import json
import os
import signal
import sys
from contextlib import closing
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
