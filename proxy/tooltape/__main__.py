"""The program's entry. A client waits for `tooltape mcp` to start, so that skips the parser."""

import atexit
import os
import sys
from contextlib import suppress

from tooltape import garbage_collection
from tooltape.errors import TooltapeError
from tooltape.text import say


def main() -> None:
    match sys.argv[1:]:
        case ["mcp", "--", *command] if command:
            _stand_in(command, None)
        case ["mcp", "--name", name, "--", *command] if command:
            _stand_in(command, name)
        case ["record" | "replay", *_]:
            _run_and_leave_quickly()
        case _:
            _parse_and_run()


def _parse_and_run() -> None:
    garbage_collection.start_up()
    from tooltape import cli

    cli.main()


def _run_and_leave_quickly() -> None:
    """Python takes each module apart at its exit, which is a tenth of a short run.

    That alone is skipped. Threads end first, and then the exit handlers, the latest first.
    """
    code: object = None

    def leave() -> None:
        if isinstance(code, int):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                with suppress(OSError, ValueError):
                    stream.flush()
            os._exit(code)

    if not atexit._ncallbacks():  # an earlier handler, a coverage tool's say, would never run
        atexit.register(leave)
    try:
        _parse_and_run()
    except SystemExit as ending:
        code = ending.code or 0
        raise


def _stand_in(command: list[str], name: str | None) -> None:
    from tooltape.transports.stdio.command import stand_in

    try:
        stand_in(command, name)
    except TooltapeError as error:
        say([str(error)])
        sys.exit(2)


if __name__ == "__main__":
    main()
