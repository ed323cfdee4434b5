"""Finds the process in which a recorder stores. Linux only."""

from pathlib import Path


def worker_of(recorder):
    """It is a fork, so it is the child with the recorder's own command line."""

    def command(pid):
        return Path(f"/proc/{pid}/cmdline").read_bytes()

    children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()
    (worker,) = (int(pid) for pid in children if command(pid) == command(recorder.pid))
    return worker


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True
