"""The command line. Each command imports what it needs only when it runs."""

import io
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from tooltape import __version__
from tooltape.cli import case, faults, handler
from tooltape.errors import TooltapeError
from tooltape.text import say

# Typer does not export this class, and takes it from click or its own copy, by version.
_UsageError: Any = typer.BadParameter.__base__

app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks would print local variables
    context_settings={"help_option_names": ["-h", "--help"]},
)


class _Wrapping(TyperCommand):
    """A command that takes the agent's own after `--`."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


# In the order of --help. Each is the function of that name in the module of that name.
_COMMANDS = """init record widen replay mcp import_ export eval_ sweep merge grade judge compare
show view serve verify drift doctor scan runs erase resanitize schema"""
for _name in _COMMANDS.split():
    _command = getattr(import_module(f"tooltape.cli.{_name}"), _name)
    _wraps = _name in ("record", "replay", "mcp", "eval_", "sweep")
    app.command(_name.rstrip("_"), cls=_Wrapping if _wraps else None)(_command)
_cases = typer.Typer(help="Draft a case from a recorded run, or a trial.", rich_markup_mode=None)
_cases.command(cls=_Wrapping)(case.new)
_cases.command()(case.freeze)
app.add_typer(_cases, name="case")
_handlers = typer.Typer(help="Draft a handler for a tool.", rich_markup_mode=None)
_handlers.command()(handler.new)
app.add_typer(_handlers, name="handler")
_faults = typer.Typer(help="Draft a fault profile from recorded runs.", rich_markup_mode=None)
_faults.command()(faults.new)
app.add_typer(_faults, name="faults")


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
        if split == len(arguments) - 1:
            raise TooltapeError("no command follows '--'; add the agent's, or leave '--' out")
        words, command = arguments[:split] or ["--help"], arguments[split + 1 :]
        code = app(words, prog_name="tooltape", obj=command, standalone_mode=False)
        sys.exit(code if arguments else 2)
    except _UsageError as error:
        _fail(_explain_usage(error))
    except TooltapeError as error:
        _fail(str(error))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}; check the path, its permissions and free space")
    except Exception as error:  # Python's own traceback would quote the error's message
        from tooltape.diagnostics import describe_bug

        say([f"{describe_bug(error)}; this is a bug in tooltape"])
        sys.exit(1)


def _explain_usage(error: Any) -> str:
    problem = " ".join(error.format_message().split()).rstrip(".")
    command = error.ctx.command_path if error.ctx else "tooltape"
    if "extra argument" in problem and command.endswith("record"):
        return f"{problem}; put '--' before the agent's command"
    return f"{problem}{' See' if problem.endswith('?') else '; see'} '{command} --help'"


def _fail(problem: str) -> None:
    say([problem])
    sys.exit(2)
