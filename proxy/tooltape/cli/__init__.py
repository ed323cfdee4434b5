"""The command line. Each command imports what it needs only when it runs."""

import io
import sys

import typer

from tooltape import __version__
from tooltape.cli import init, record, replay, show
from tooltape.errors import TooltapeError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks would print local variables
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (init.init, record.record, replay.replay, show.show):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tooltape {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Record the tool calls of an AI agent, and replay them offline with no real write."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # What follows `--` is the agent's command, which no option parser may read.
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        app(arguments[:split], prog_name="tooltape", obj=arguments[split + 1 :])
    except TooltapeError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(problem: str) -> None:
    from tooltape.report.text import say

    say([problem])
    sys.exit(2)
