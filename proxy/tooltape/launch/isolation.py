"""Whether the agent gets a network namespace of its own. The supervisor makes it."""

import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from functools import cache

from tooltape.errors import TooltapeError
from tooltape.launch.process import supervisor_command
from tooltape.session.settings import Isolate
from tooltape.text import say

_RISK = (
    "a client that ignores the proxy can reach real APIs "
    "(--no-isolate or 'agent.isolate: off' hides this line)"
)


def obstacle() -> str | None:
    """What keeps this machine from isolating."""
    return None if (said := _trial()).startswith(".") else said


def gaps() -> str | None:
    """What a namespace on this machine lacks for taking every name and connection."""
    return None if obstacle() else _trial()[1:] or None


@cache
def _trial() -> str:
    """The supervisor's word on a namespace: why there is none, or a full stop and its gaps."""
    if sys.platform != "linux":
        return "network namespaces need Linux"
    ours, theirs = socket.socketpair()
    with ours, theirs:
        # With no command the supervisor only makes the namespace, and reads no lifeline.
        trial = subprocess.run(
            supervisor_command(0, (theirs.fileno(), 0), []),
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            check=False,
        )
        theirs.close()
        return os.fsdecode(ours.recv(1024)) or f"the trial ended with code {trial.returncode}"


def require_for_recording(command: Sequence[str]) -> None:
    """Without a namespace, the calls that `--isolate` was asked to catch would pass unseen."""
    if not command:
        raise TooltapeError("--isolate needs the agent's command; put it last, after '--'")
    if cause := obstacle():
        remedy = "leave it out, and give a client that ignores the proxy --reverse URL"
        raise TooltapeError(f"--isolate cannot work here, since {cause}; {remedy}")
    decide("required")


def decide(wanted: Isolate, *, no_isolate: bool = False) -> bool:
    """Whether to isolate. If that is wanted and this machine cannot, one line says so."""
    if wanted == "off" or no_isolate:
        return False
    if (cause := obstacle()) and wanted == "required":
        raise TooltapeError(
            f"agent.isolate is 'required', but {cause}; allow user namespaces, or set it to 'auto'"
        )
    if cause:
        say([f"not isolated, since {cause}; {_RISK}"])
    elif lacking := gaps():
        say([f"the agent is isolated, but {lacking}"])
    return not cause
