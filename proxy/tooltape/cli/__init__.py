"""The command line. Each command imports what it needs only when it runs."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from tooltape import __version__
from tooltape.errors import TooltapeError
from tooltape.text import say

# Typer does not export this class, and takes it from click or its own copy, by version.
_UsageError: Any = typer.BadParameter.__base__


class _Wrapping(TyperCommand):
    """A command that takes the agent's own after `--`."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


# In the order of --help. Each is the function of that name in the module of that name.
_COMMANDS = """init record widen replay mcp import_ export eval_ sweep merge grade judge compare
show view serve verify drift doctor scan runs erase resanitize schema"""
_GROUPS = {
    "case": ("Draft a case from a recorded run, or a trial.", ["new", "freeze"]),
    "handler": ("Draft a handler for a tool.", ["new"]),
    "faults": ("Draft a fault profile from recorded runs.", ["new"]),
}
_WRAPPING = ("record", "replay", "mcp", "eval_", "sweep", "case new")


def build_app(wanted: str = "") -> typer.Typer:
    """With every command, unless `wanted` names one: each takes time to build."""
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # its tracebacks would print local variables
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    names = [*_COMMANDS.split(), *_GROUPS]
    for name in [name for name in names if name.rstrip("_") == wanted] or names:
        module = import_module(f"tooltape.cli.{name}")
        if name in _GROUPS:
            about, members = _GROUPS[name]
            app.add_typer(group := typer.Typer(help=about, rich_markup_mode=None), name=name)
            for member in members:
                kind = _Wrapping if f"{name} {member}" in _WRAPPING else None
                group.command(cls=kind)(getattr(module, member))
        else:
            kind = _Wrapping if name in _WRAPPING else None
            app.command(name.rstrip("_"), cls=kind)(getattr(module, name))
    return app


def __getattr__(name: str) -> typer.Typer:
    if name != "app":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return build_app()


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tooltape {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Record the tool calls of an AI agent, and replay them offline with no real write."""


@contextmanager
def _quick_start(words: list[str]) -> Iterator[None]:
    with ExitStack() as stack:
        if not (words[0].startswith("-") or words[-1] in ("-h", "--help")):
            from tooltape.pattern_cache import cached_patterns

            stack.enter_context(cached_patterns())
            if words[0] in ("record", "replay", "eval", "sweep"):  # these show no schema
                from tooltape import config_files

                config_files.leave_out_descriptions()
                if words[0] in ("record", "replay"):  # an eval's graders may want them
                    config_files.leave_out_plugins()
        yield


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
        with _quick_start(words):
            app = build_app(words[0])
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
