"""The arguments of a call that a case can expect to see again."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from tooltape.tools.arguments import counted_arguments
from tooltape.tools.selection import check_comparisons
from tooltape.tools.settings import Tool

_SAME_MOMENT_S = 60
_EPOCH = re.compile(r"([0-9]{10})([0-9]{3}|\.[0-9]+)?")


def _is_the_time(value: Any, called_at: str | None) -> bool:
    with suppress(ValueError, OverflowError):
        epoch = _EPOCH.fullmatch(str(value))
        moment = int(epoch[1]) if epoch else datetime.fromisoformat(str(value)).timestamp()
        return abs(moment - datetime.fromisoformat(called_at or "").timestamp()) < _SAME_MOMENT_S
    return False


def stable_arguments(
    arguments: dict[str, Any], tool: Tool, called_at: str | None
) -> dict[str, Any]:
    """Without request ids, keys, signatures, loose text and the time of the call itself."""

    def timeless(fields: dict[str, Any]) -> dict[str, Any]:
        return {
            name: timeless(value) if isinstance(value, dict) else value
            for name, value in fields.items()
            if not _is_the_time(value, called_at)
        }

    return timeless(
        counted_arguments(
            arguments, tool.model_copy(update={"ignore": [*tool.ignore, *tool.loose]})
        )
    )


def as_pattern(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """As a case would name the call. A filter such as `{gt: 5}` has no spelling there."""
    kept: dict[str, Any] = {}
    for name, value in arguments.items():
        with suppress(ValueError):
            kept |= check_comparisons({name: value})
    return {"tool": tool, **({"arguments": kept} if kept else {})}
