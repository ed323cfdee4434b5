"""Starts the store worker in a process of its own, so that it never holds the proxy's interpreter.

It is forked before the proxy imports mitmproxy or starts a thread. So it has the settings at no
cost, and each side imports its own heavy modules while the other does.

It takes no signal but SIGKILL, and leaves the proxy's process group. It ends when its line does:
after the last job, or, if the proxy was killed, once it has stored what it was handed.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from tooltape.diagnostics import InternalErrors
from tooltape.text import say
from tooltape.transports.recorder.background_writer import BackgroundWriter

Work = Callable[[socket.socket], None]

_IGNORED = (
    *(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGTSTP, signal.SIGTTOU),
)
_SWITCH_S = 0.001  # how long finishing a cassette keeps the other threads from their turn


@contextmanager
def in_a_process(work: Work) -> Iterator[BackgroundWriter]:
    """`work` gets the worker's end of the line. Only Ctrl-C leaves the block before it ends."""
    if threading.active_count() > 1:  # a fork could copy a lock that is held
        say(["warning: a thread was started inside tooltape, so a large answer may delay others"])
        with on_a_thread(work) as writer:
            yield writer
        return
    ours, theirs = socket.socketpair()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _IGNORED)
    try:
        if not (worker := os.fork()):
            ours.close()
            _be_worker(work, theirs)
    finally:
        theirs.close()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    is_awaited = True
    try:
        with ours:
            writer = BackgroundWriter(ours)
            writer.worker_id = worker
            yield writer
    except KeyboardInterrupt:
        is_awaited = not writer.backlog_bytes
        say([] if is_awaited else [f"process {worker} stores what it was handed, and then ends"])
        raise
    finally:
        with suppress(ChildProcessError):  # SIGCHLD was ignored
            os.waitpid(worker, 0 if is_awaited else os.WNOHANG)


@contextmanager
def on_a_thread(work: Work) -> Iterator[BackgroundWriter]:
    """The same line and the same worker, where no process can be forked."""

    def run() -> None:
        with theirs, InternalErrors().caught():
            work(theirs)

    ours, theirs = socket.socketpair()
    thread = threading.Thread(target=run, name="tooltape-store", daemon=True)
    thread.start()
    try:
        with ours:
            yield BackgroundWriter(ours)
    finally:
        thread.join()


def _be_worker(work: Work, line: socket.socket) -> NoReturn:
    try:
        with InternalErrors().caught():
            for number in _IGNORED:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _IGNORED)
            os.setpgid(0, 0)
            nowhere = os.open(os.devnull, os.O_RDONLY)
            for agents in {0, 1} - {line.fileno()}:  # they are the agent's
                os.dup2(2 if agents else nowhere, agents)
            sys.setswitchinterval(_SWITCH_S)
            work(line)
    finally:
        os._exit(0)
