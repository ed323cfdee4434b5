"""Signals reach the agent once, and nothing that it started outlives the run."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.cli import TOOLTAPE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

REPORTER = """
    import os, signal, sys
    watched = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
    signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    if sys.stdin.isatty():
        print("typed", input(), sys.stdout.isatty(), flush=True)
    print(os.getpid(), flush=True)
    while (number := signal.sigwait(watched)) != signal.SIGUSR2:
        print(number.name, flush=True)
"""
BROOD = """
    import os, signal, sys, time
    def spawn(*, detached, stubborn):
        ready, tell = os.pipe()
        if os.fork() == 0:
            if detached:
                os.setsid()
                if os.fork():
                    os._exit(0)
            if stubborn:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
            os.write(tell, b"%d" % os.getpid())
            time.sleep(60)
            os._exit(0)
        return int(os.read(ready, 20))
    both = (False, True)
    print(os.getpid(), *(spawn(detached=d, stubborn=s) for d in both for s in both), flush=True)
    sys.stdin.readline()
"""


def status(pid):
    """A process's state letter and parent; a zombie's state stands for one that is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["Z", "0"]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def wrapped(tooltape, offline):
    offline.record()

    @contextmanager
    def start(source):
        tooltape.write("agent.py", source)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        arguments = ("replay", "tape.jsonl", "--", "python", "agent.py")
        with tooltape.start(*arguments, process_group=0, **pipes) as process:
            try:
                yield process, [int(pid) for pid in process.stdout.readline().split()]
            finally:
                process.kill()

    return start


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(wrapped, send):
    with wrapped(REPORTER) as (process, _):
        for number in (signal.SIGINT, signal.SIGUSR1, signal.SIGTERM):
            send(process.pid, number)
            assert process.stdout.readline() == f"{number.name}\n"
        send(process.pid, signal.SIGUSR2)
        assert (process.stdout.read(), process.wait()) == ("", 0)


def test_insisting_kills_an_agent_that_will_not_stop(wrapped):
    with wrapped(REPORTER) as (process, _):
        while process.send_signal(signal.SIGINT) or process.stdout.readline():
            pass
        assert process.wait() == 128 + signal.SIGKILL


def test_the_agent_is_suspended_and_resumed_with_tooltape(wrapped):
    with wrapped(REPORTER) as (process, (agent,)):
        process.send_signal(signal.SIGTSTP)
        eventually(lambda: status(agent)[0] == status(process.pid)[0] == "T")
        process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGUSR2)
        assert process.wait() == 0


def test_on_a_terminal_the_agent_reads_keys_and_gets_ctrl_c_once(tooltape, offline):
    offline.record()
    tooltape.write("agent.py", REPORTER)
    keyboard, terminal = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [*TOOLTAPE, "replay", "tape.jsonl", "--", "python", "agent.py"]
    process = subprocess.Popen(
        [sys.executable, "-c", login, *command],
        stdin=terminal,
        cwd=tooltape.folder,
        env=tooltape.env,
    )
    with open(keyboard) as screen:
        try:
            os.write(keyboard, b"hello\n")
            assert [screen.readline(), screen.readline()] == ["hello\n", "typed hello True\n"]
            screen.readline()
            os.write(keyboard, b"\x03")
            assert screen.readline().endswith("SIGINT\n")
            process.send_signal(signal.SIGUSR2)
            assert screen.readline().startswith("tooltape: no traffic")
            assert process.wait() == 0
        finally:
            process.kill()
            os.close(terminal)


def test_no_descendant_outlives_the_agent(wrapped):
    with wrapped(BROOD) as (process, brood):
        assert [status(pid)[0] != "Z" for pid in brood] == [True] * 5
        process.stdin.close()
        assert process.wait() == 0
        assert [status(pid)[0] for pid in brood] == ["Z"] * 5


def test_no_descendant_outlives_a_killed_tooltape(wrapped):
    with wrapped(BROOD) as (process, brood):
        assert len(brood) == 5
        supervisor = int(status(brood[0])[1])
        os.kill(supervisor, signal.SIGTERM)  # as a signal to everything named tooltape would
        process.kill()
        eventually(lambda: all(status(pid)[0] == "Z" for pid in [supervisor, *brood]))
