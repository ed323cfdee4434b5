"""Starts the agent under its warden."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from tooltape.errors import TooltapeError

_WARDEN = Path(__file__).with_name("warden.py")


def check_command(command: Sequence[str], folder: Path = Path()) -> None:
    program = command[0]
    if not shutil.which(str((folder / program).absolute()) if os.sep in program else program):
        remedy = "leave out the quotes around it" if " " in program else "check its name and PATH"
        raise TooltapeError(f"{program}: no such command, or not executable; {remedy}")


class Agent:
    def __init__(self, process: asyncio.subprocess.Process, lifeline: int) -> None:
        self.process = process
        self._lifeline = lifeline

    def send_signal(self, number: int) -> None:
        """To the agent and the processes in its group, as a terminal would."""
        with suppress(BrokenPipeError):
            os.write(self._lifeline, bytes([number]))

    async def wait(self) -> int:
        """Its exit code, as a shell spells it, once all that it started has ended too."""
        code = await self.process.wait()
        return code if code >= 0 else 128 - code


@asynccontextmanager
async def launched(
    command: Sequence[str], environment: Mapping[str, str], **options: Any
) -> AsyncIterator[Agent]:
    """Leaving the block ends the agent and all its descendants. `options` are Popen's."""
    theirs, ours = os.pipe()
    try:
        # In a session of its own it gets each Ctrl-C once, from tooltape, and can still read stdin.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", str(_WARDEN), str(theirs), *command),
            env=environment,
            pass_fds=[theirs],
            start_new_session=True,
            **options,
        )
    except BaseException:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    try:
        yield Agent(process, ours)
    finally:
        os.close(ours)
        await process.wait()
