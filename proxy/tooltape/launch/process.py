"""Starts the agent under its supervisor."""

import asyncio
import os
import shutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from tooltape.client.protocol import MODE_VARIABLE, RUN_ARGUMENT, URL_VARIABLE
from tooltape.errors import TooltapeError
from tooltape.launch.forking import FORK_SERVER, ForkedProcess
from tooltape.transports.captured.intake import Namespace
from tooltape.transports.captured.sockets import readable

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_SOCKET_REQUEST = 128
_LONGEST_VARIABLE_BYTES = 2**17  # on Linux, with its name, its '=' and its NUL
_MOST_PORTS = 200  # one message carries 253 descriptors

Process = asyncio.subprocess.Process | ForkedProcess


def check_command(command: Sequence[str], folder: Path = Path()) -> None:
    for name in command[:1]:
        if not shutil.which(str((folder / name).absolute()) if os.sep in name else name):
            remedy = "leave out the quotes around it" if " " in name else "check its name and PATH"
            raise TooltapeError(f"{name}: no such command, or not executable; {remedy}")


def _check_given(command: Sequence[str], environment: Mapping[str, str], cwd: Path | None) -> None:
    """In the supervisor, the system's refusal would pass for a crash of the agent."""
    if cwd and not cwd.is_dir():
        raise TooltapeError(f"the agent cannot be started in {cwd}, which is no folder any more")
    if "\0" in "".join([*command, *environment.values()]):
        raise TooltapeError("the agent's command or a variable has a NUL character; remove it")
    for name, value in environment.items() if sys.platform == "linux" else ():
        is_long = len(value) > 2**14  # spares encoding the others
        if is_long and len(os.fsencode(f"{name}={value}")) >= _LONGEST_VARIABLE_BYTES:
            raise TooltapeError(f"{name} is over 128 KiB, too long for a variable; use a file")


def supervisor_command(
    lifeline: int, isolation: tuple[int | str, ...] | None, command: Sequence[str], run: str = ""
) -> list[str]:
    """`isolation` is a channel's descriptor and ports. `run` is for descendants to find."""
    where = ":".join(map(str, isolation)) if isolation else "-"
    return [
        sys.executable,
        "-I",
        "-S",
        str(_SUPERVISOR),
        RUN_ARGUMENT + run,
        str(lifeline),
        where,
        *command,
    ]


class Agent:
    """The agent's running process, reached through its supervisor."""

    def __init__(self, process: Process, lifeline: socket.socket) -> None:
        self.process = process
        self.listener: socket.socket | None = None
        """If it is isolated, the proxy's port in its namespace."""
        self.namespace: Namespace | None = None
        """And the sockets at which all else in there arrives."""
        self._lifeline, self._asking = lifeline, asyncio.Lock()
        self._is_answer_due = False

    async def socket_inside(self, family: int) -> socket.socket:
        """A new TCP socket in its namespace. Raises OSError once it has ended."""
        async with self._asking:
            if self._is_answer_due:  # its asker was cancelled
                for stale in (await _receive(self._lifeline))[1]:
                    stale.close()
            self._is_answer_due = True
            self._lifeline.send(bytes([_SOCKET_REQUEST + family]))
            _, sockets = await _receive(self._lifeline)
            self._is_answer_due = False
            for made in sockets:
                return made
        raise ConnectionResetError

    def send_signal(self, number: int) -> None:
        """To the agent and the processes in its group, as a terminal would."""
        with suppress(OSError):  # it has ended
            self._lifeline.send(bytes([number]))

    def kill(self) -> None:
        """SIGKILL to it and all its descendants, with no time to tidy up."""
        self.send_signal(signal.SIGKILL)

    @property
    def exit_code(self) -> int | None:
        """As a shell spells it, once all that it started has ended too."""
        code = self.process.returncode
        return code and _as_a_shell_spells(code)

    async def wait(self) -> int:
        return _as_a_shell_spells(await self.process.wait())

    async def end(self) -> None:
        """SIGTERM to it and all its descendants, and SIGKILL to those that linger."""
        with suppress(OSError):  # `socket_inside` may hold a copy
            self._lifeline.shutdown(socket.SHUT_WR)
        self._lifeline.close()
        await self.process.wait()


def _as_a_shell_spells(code: int) -> int:
    return code if code >= 0 else 128 - code


async def _receive(channel: socket.socket) -> tuple[str, list[socket.socket]]:
    with channel.dup() as twin:  # the lifeline may be closed meanwhile
        await readable(twin)
        message, descriptors, _, _ = socket.recv_fds(twin, 1024, _MOST_PORTS + 2)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return os.fsdecode(message), [socket.socket(fileno=each) for each in descriptors]


async def _start_supervisor(
    lifeline: int,
    isolation: tuple[int | str, ...],
    command: Sequence[str],
    environment: Mapping[str, str],
    options: dict[str, Any],
) -> Process:
    run = f"{environment.get(MODE_VARIABLE, '')}@{environment.get(URL_VARIABLE, '')}"
    descriptors = [lifeline, *map(int, isolation[:1])]
    if (server := FORK_SERVER.get()) and server.is_ready(environment):
        ports = list(map(str, isolation[1:]))
        with suppress(OSError):  # such as when the server has just died
            return await server.fork(
                RUN_ARGUMENT + run, descriptors, ports, command, environment, **options
            )
    # In its own session it gets each Ctrl-C once, from tooltape, and can still read stdin.
    return await asyncio.create_subprocess_exec(
        *supervisor_command(lifeline, isolation, command, run),
        env=environment,
        pass_fds=descriptors,
        start_new_session=True,
        **options,
    )


@asynccontextmanager
async def launched(
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    isolated_port: int | None = None,
    named_ports: Collection[int] = (),
    own_ports: Collection[int | str] = (),
    **options: Any,
) -> AsyncIterator[Agent]:
    """Leaving the block ends the agent and all its descendants. `options` are Popen's.

    With `isolated_port` the agent has no network but its own loopback, where `Agent.listener`
    listens on that port. If that cannot be arranged, it never starts. `named_ports` are taken
    even on a system that cannot take every port. `own_ports` are ranges, FIRST-LAST, that are not.
    """
    _check_given(command, environment, options.get("cwd"))
    async with AsyncExitStack() as stack:
        lifeline, their_lifeline = map(stack.enter_context, socket.socketpair())
        channel, their_channel = map(stack.enter_context, socket.socketpair())
        ports = sorted(port for port in named_ports if 0 < port < 2**16)[:_MOST_PORTS]
        isolation: tuple[int | str, ...] = ()
        if isolated_port is not None:
            isolation = (their_channel.fileno(), isolated_port, *ports, *own_ports)
        with their_lifeline, their_channel:
            process = await _start_supervisor(
                their_lifeline.fileno(), isolation, command, environment, options
            )
        agent = Agent(process, lifeline)
        stack.push_async_callback(agent.end)
        with channel:
            if isolation:
                message, sockets = await _receive(channel)
                if not sockets:
                    cause = message or "its namespace was not made"
                    raise TooltapeError(
                        f"the agent was not started, since {cause}; see 'tooltape doctor'"
                    )
                agent.listener, *others = map(stack.enter_context, sockets)
                agent.namespace = Namespace(process.pid, others, agent.socket_inside)
        yield agent
