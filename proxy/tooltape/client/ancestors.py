"""The processes above and below this one, as far as the system shows them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple


class Ancestor(NamedTuple):
    """A process above this one."""

    pid: int
    arguments: list[str]
    variables: dict[str, str]
    """As it was started. Empty where the system keeps them private."""


def ancestors() -> Iterator[Ancestor]:
    """Nearest first."""
    pid, look_up = os.getppid(), _from_proc if os.path.exists("/proc/self/stat") else _from_ps
    with suppress(OSError, ValueError):  # one has ended meanwhile, or is hidden
        while pid > 0:
            ancestor, pid = look_up(pid)
            yield ancestor


def children(pid: int) -> set[int]:
    """None where there is no /proc."""
    found: set[int] = set()
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children", "rb") as file:
                found.update(map(int, file.read().split()))
    return found


def identity(pid: int) -> str | None:
    """Its id and its start, which no later process shares. None if it has ended."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
        return f"{pid}-{int(stat.read().rpartition(b')')[2].split()[19])}"
    return None


def _fields(pid: int, name: str) -> list[str]:
    with suppress(PermissionError), open(f"/proc/{pid}/{name}", "rb") as file:
        return os.fsdecode(file.read()).split("\0")
    return []


def _from_proc(pid: int) -> tuple[Ancestor, int]:
    with open(f"/proc/{pid}/stat", "rb") as stat:
        parent = int(stat.read().rpartition(b")")[2].split()[1])
    pairs = (entry.partition("=") for entry in _fields(pid, "environ"))
    variables = {name: value for name, _, value in pairs if name.startswith("TOOLTAPE_")}
    return Ancestor(pid, _fields(pid, "cmdline"), variables), parent


def _from_ps(pid: int) -> tuple[Ancestor, int]:
    import subprocess

    command = ["/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(pid)]
    parent, *arguments = subprocess.run(command, capture_output=True, check=False).stdout.split()
    return Ancestor(pid, list(map(os.fsdecode, arguments)), {}), int(parent)
