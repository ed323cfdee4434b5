"""Finds the run, and takes the server's place in the way that fits it."""

import os
from collections.abc import Sequence
from typing import NoReturn

from tooltape.client.finding import Run, find_run
from tooltape.errors import TooltapeError


def stand_in(command: Sequence[str], name: str | None) -> NoReturn:
    if run := find_run(_places(command)):
        code = _join(run, command, name)
        os._exit(code)  # a thread may still be reading stdin, or waiting for the run
    import signal

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the server inherits
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        raise cannot_start(command, error) from error


def cannot_start(command: Sequence[str], error: OSError) -> TooltapeError:
    program = os.path.basename(command[0]).partition(" ")[0].partition("=")[0]
    return TooltapeError(
        f"cannot start the MCP server '{program}': {error.strerror}; give its path, "
        "and each argument as a word of its own"
    )


def _places(command: Sequence[str]) -> list[str]:
    paths = (word.partition("=")[2] if word.startswith("-") else word for word in command)
    return [path for path in paths if os.path.isabs(path) or os.path.exists(path)]


def _join(run: Run, command: Sequence[str], name: str | None) -> int:
    from tooltape.transports.stdio.recording import Relay, start_server
    from tooltape.transports.stdio.replaying import StandInServer
    from tooltape.transports.stdio.route import Route

    route = Route(run, command, name)
    listening = None if run.mode else route.probe()
    if route.run.mode != "record":
        return StandInServer(route).serve()
    try:
        server = start_server(command, run)
    except OSError as error:
        raise cannot_start(command, error) from error
    return Relay(route, server, listening).serve()
