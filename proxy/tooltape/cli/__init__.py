"""The command line. Each command imports what it needs only when it runs."""

import io
import sys
from typing import Any

import typer
from typer.core import TyperCommand

from tooltape import __version__
from tooltape.cli import (
    case,
    compare,
    doctor,
    drift,
    eval_,
    export,
    import_,
    init,
    judge,
    merge,
    record,
    replay,
    scan,
    schema,
    serve,
    show,
    sweep,
)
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


app.command()(init.init)
app.command(cls=_Wrapping)(record.record)
app.command(cls=_Wrapping)(replay.replay)
app.command("import")(import_.import_)
app.command()(export.export)
_cases = typer.Typer(help="Draft a case from a recorded run.", rich_markup_mode=None)
_cases.command(cls=_Wrapping)(case.new)
app.add_typer(_cases, name="case")
app.command("eval", cls=_Wrapping)(eval_.eval_)
app.command(cls=_Wrapping)(sweep.sweep)
app.command()(merge.merge)
app.command()(eval_.grade)
app.command()(judge.judge)
app.command()(compare.compare)
app.command()(show.show)
app.command()(serve.serve)
app.command()(drift.drift)
app.command()(doctor.doctor)
app.command()(scan.scan)
app.command()(schema.schema)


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
        code = app(
            arguments[:split] or ["--help"],
            prog_name="tooltape",
            obj=arguments[split + 1 :],
            standalone_mode=False,
        )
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
