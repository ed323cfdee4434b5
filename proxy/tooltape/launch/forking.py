"""tooltape's side of the fork server, which starts the supervisors of an eval's trials."""

import asyncio
import marshal
import os
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

_SERVER = Path(__file__).with_name("fork_server.py")
_ROOM_FOR_A_NAME = " " * 200
_NUMBER = struct.Struct("i")

Stream = IO[Any] | int | None
"""As Popen takes it, but no pipe."""


class ForkedProcess:
    """A supervisor that is no child of this process. It tells its exit code itself."""

    def __init__(self, pid: int, status: socket.socket) -> None:
        self.pid = pid
        self.returncode: int | None = None
        self._ended = asyncio.create_task(self._watch(status))

    async def _watch(self, status: socket.socket) -> int:
        with status:
            code = await _next_number(status)
        self.returncode = -signal.SIGKILL if code is None else code
        return self.returncode

    async def wait(self) -> int:
        return await asyncio.shield(self._ended)


async def _next_number(status: socket.socket) -> int | None:
    with suppress(OSError, struct.error):
        said = await asyncio.get_running_loop().sock_recv(status, _NUMBER.size)
        return int(_NUMBER.unpack(said)[0])
    return None


class ForkServer:
    """It starts when it is first needed, and ends with this process at the latest."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def is_ready(self, environment: Mapping[str, str]) -> bool:
        """False where it cannot work, or has been killed. `environment` is an agent's."""
        if sys.platform != "linux":
            return False
        if not self._process:
            self._requests, theirs = socket.socketpair()
            # Its children show these as their own, and a tool must not take them for its run's.
            neutral = {k: v for k, v in environment.items() if not k.startswith("TOOLTAPE_")}
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-S", str(_SERVER), _ROOM_FOR_A_NAME],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=neutral,
                    start_new_session=True,
                )
            if not self._requests.recv(1):
                self._process.wait()
        return self._process.poll() is None

    async def fork(
        self,
        run: str,
        descriptors: Sequence[int],
        ports: Sequence[str],
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        cwd: Path | None = None,
        stdin: Stream = None,
        stdout: Stream = None,
        stderr: Stream = None,
    ) -> ForkedProcess:
        """`descriptors` are the supervisor's lifeline, and its channel if it is to isolate.

        After an OSError, nothing has been started.
        """
        variables = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
        words, folder = list(map(os.fsencode, command)), os.fsencode((cwd or Path()).absolute())
        request = marshal.dumps((run, list(ports), words, variables, folder))
        status, theirs = socket.socketpair()
        with ExitStack() as on_failure:
            on_failure.enter_context(status).setblocking(False)
            with theirs, open(os.devnull, "r+b", buffering=0) as null:
                given = (null if s == subprocess.DEVNULL else s for s in (stdin, stdout, stderr))
                streams = [_descriptor(stream, own) for own, stream in enumerate(given)]
                socket.send_fds(self._requests, [b"."], [theirs.fileno(), *streams, *descriptors])
            await asyncio.get_running_loop().sock_sendall(status, request)
            status.shutdown(socket.SHUT_WR)
            if (pid := await _next_number(status)) is None:
                raise ConnectionResetError
            on_failure.pop_all()
        return ForkedProcess(pid, status)

    def close(self) -> None:
        """Waits for its supervisors, each of which ends once its lifeline is closed."""
        if self._process:
            with self._requests, suppress(OSError):  # a grader's fork may hold a copy
                self._requests.shutdown(socket.SHUT_WR)
            self._process.wait()


def _descriptor(stream: Stream, own: int) -> int:
    return own if stream is None else stream if isinstance(stream, int) else stream.fileno()


FORK_SERVER: ContextVar[ForkServer | None] = ContextVar("fork_server", default=None)
"""Set where many agents are started. Without it, each supervisor is a new interpreter."""
