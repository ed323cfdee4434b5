"""Whether the agent gets a network namespace of its own. The supervisor makes it."""

import os
import socket
import subprocess
import sys
from functools import cache

from tooltape.errors import TooltapeError
from tooltape.launch.process import supervisor_command
from tooltape.session.settings import Isolate
from tooltape.text import say

_RISK = (
    "a client that ignores the proxy can reach real APIs "
    "(--no-isolate or 'agent.isolate: off' hides this line)"
)


@cache
def obstacle() -> str | None:
    """What keeps this machine from isolating, found by trying."""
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
        if trial.returncode == 0:
            return None
        return os.fsdecode(ours.recv(1024)) or f"the trial ended with code {trial.returncode}"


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
    return not cause
