"""The program's entry. A client waits for `tooltape mcp` to start, so that skips the parser."""

import sys

from tooltape.errors import TooltapeError
from tooltape.text import say


def main() -> None:
    match sys.argv[1:]:
        case ["mcp", "--", *command] if command:
            _stand_in(command, None)
        case ["mcp", "--name", name, "--", *command] if command:
            _stand_in(command, name)
        case _:
            from tooltape import cli

            cli.main()


def _stand_in(command: list[str], name: str | None) -> None:
    from tooltape.transports.stdio.command import stand_in

    try:
        stand_in(command, name)
    except TooltapeError as error:
        say([str(error)])
        sys.exit(2)


if __name__ == "__main__":
    main()
