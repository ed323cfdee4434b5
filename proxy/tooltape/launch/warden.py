"""Stands between tooltape and the agent, so that no process outlives the run.

Run as a script, with the standard library alone: `warden.py LIFELINE COMMAND...`. LIFELINE is a
pipe from tooltape. Each byte on it is a signal for the agent, and its end means that tooltape is
gone, even by kill -9.
"""

import ctypes
import os
import select
import signal
import sys
import time
from contextlib import suppress

GRACE_S = 2.0
_PR_SET_CHILD_SUBREAPER = 36


def _adopted() -> list[int]:
    """This process's children, which on Linux include every orphan among its descendants."""
    found = []
    with suppress(OSError):
        for entry in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{entry}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(entry))
    return found


def _signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True


def _reap(codes: dict[int, int]) -> bool:
    """Collect the children that have ended, and say whether any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _end_all(agent: int, codes: dict[int, int]) -> None:
    deadline = time.monotonic() + GRACE_S
    asked: set[int] = set()
    _signal_group(agent, signal.SIGTERM)
    while (_reap(codes) or _signal_group(agent, 0)) and time.monotonic() < deadline + GRACE_S:
        is_overdue = time.monotonic() > deadline
        if is_overdue:
            _signal_group(agent, signal.SIGKILL)
        for child in _adopted():
            with suppress(OSError):
                if is_overdue or (child not in asked and os.getpgid(child) != agent):
                    os.kill(child, signal.SIGKILL if is_overdue else signal.SIGTERM)
                    asked.add(child)
        time.sleep(0.01)


def main() -> int:
    lifeline, command = int(sys.argv[1]), sys.argv[2:]
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    # A signal meant for "tooltape" by name must not take the warden from its post.
    for stopping in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(stopping) != signal.SIG_IGN:
            signal.signal(stopping, lambda *_: None)
    defaults = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT)
    try:
        agent = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=defaults)
    except OSError as error:
        problem = f"cannot start {command[0]}: {error.strerror}; check its '#!' line"
        print(f"tooltape: {problem}", file=sys.stderr)
        return 126

    codes: dict[int, int] = {}
    while _reap(codes) and agent not in codes:
        if woken in select.select([lifeline, woken], [], [])[0]:
            os.read(woken, 512)
        elif number := os.read(lifeline, 1):
            _signal_group(agent, number[0])
        else:
            break
    _end_all(agent, codes)
    code = codes.get(agent, -signal.SIGKILL)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())
