"""Values, cut to fit a line."""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET

from tooltape.text import clipped
from tooltape.trace.step import Step
from tooltape.wire import jsontext


def brief(value: Any, width: int = 80) -> str:
    return "nothing" if value is UNSET else clipped(jsontext.dump(value), width)


def brief_arguments(arguments: Mapping[str, Any], width: int = 100) -> str:
    return clipped(" ".join(f"{name}={brief(v, 60)}" for name, v in arguments.items()), width)


def ledger_mark(step: Step) -> str:
    if isinstance(step.duplicate_of, int):
        return f"same as #{step.duplicate_of}"
    if not step.is_ledger_write:
        return ""
    return {True: "committed", False: "not committed", None: "perhaps committed"}[step.committed]
