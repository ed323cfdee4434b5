"""Tells a recorded server's own connections from the agent's, where a namespace takes them all."""

import os
from contextlib import suppress
from pathlib import Path

from tooltape.client.protocol import SERVER_VARIABLE

_MARK = f"\0{SERVER_VARIABLE}=".encode()


def is_a_servers(from_port: int, to_port: int) -> bool:
    """Whether a server under `tooltape mcp` holds the connection between these ports."""
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError):  # it has ended, or is another user's
            process = Path("/proc", pid)
            is_marked = _MARK in b"\0" + (process / "environ").read_bytes()
            if is_marked and _sockets(process, from_port, to_port) & _open_files(process):
                return True
    return False


def _sockets(process: Path, from_port: int, to_port: int) -> set[str]:
    tables = (table for name in ("tcp", "tcp6") if (table := process / "net" / name).exists())
    rows = (line.split() for table in tables for line in table.read_text().splitlines())
    return {
        f"socket:[{row[9]}]"
        for row in rows
        if row[1].endswith(f":{from_port:04X}") and row[2].endswith(f":{to_port:04X}")
    }


def _open_files(process: Path) -> set[str]:
    found = set()
    for descriptor in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            found.add(os.readlink(descriptor))
    return found
