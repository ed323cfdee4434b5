"""Each command with its arguments and flags, from Typer."""

import enum
from collections.abc import Iterator
from typing import Any, get_args, get_type_hints

from typer import Context
from typer.main import get_command

from docs.generate.markdown import blocks, code, paragraphs, table
from tooltape.cli import app

# The page explains these once, so they stand only in a command's usage line.
_COMMON = ("--json", "--config")


def _leaves(group: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    context = Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if hasattr(command, "list_commands"):
            yield from _leaves(command, f"{path}{name} ")
        elif not command.hidden:
            yield path + name, command


def _placeholder(command: Any, parameter: Any) -> str:
    if parameter.metavar:
        return parameter.metavar.strip("[]")
    hint = get_type_hints(command.callback)[parameter.name]
    choices = (
        [choice.value for choice in hint] if isinstance(hint, enum.EnumType) else get_args(hint)
    )
    is_choice = choices and all(isinstance(choice, str) for choice in choices)
    return "|".join(choices) if is_choice else parameter.name.upper()


def _spelled(command: Any, parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = _placeholder(command, parameter).removesuffix("...").rstrip("]")
        return name + "..." * (parameter.nargs == -1)
    flags = ", ".join(parameter.opts)
    return flags if parameter.is_flag else f"{flags} {_placeholder(command, parameter)}"


def _row(command: Any, parameter: Any) -> tuple[str, str, str]:
    meaning, _, default = parameter.help.partition("Default: ")
    value = getattr(parameter.default, "value", parameter.default)
    if parameter.required:
        default = "required"
    elif not default and value is not False and value not in (None, ""):
        default = code(f"{value:g}" if isinstance(value, float) else value)
    return code(_spelled(command, parameter)), default.removesuffix("."), meaning


def _section(name: str, command: Any) -> str:
    shown = [p for p in command.params if not p.hidden]
    own = [p for p in shown if p.opts[0] not in _COMMON]
    usage = [
        _spelled(command, p) if p.required else f"[{_spelled(command, p)}]"
        for p in shown
        if p.required or p.param_type_name == "argument" or p not in own
    ]
    if "[-- COMMAND...]" in command.collect_usage_pieces(Context(command)):
        usage.append("[-- COMMAND...]")
    return blocks(
        f"### `{name}`",
        code(" ".join(["tooltape", name, *usage]).replace("--output, ", "")),
        paragraphs(command.help),
        table(("option", "default", "meaning"), (_row(command, p) for p in own if p.help)),
    )


def every_command() -> str:
    return blocks(*(_section(name, command) for name, command in _leaves(get_command(app))))
