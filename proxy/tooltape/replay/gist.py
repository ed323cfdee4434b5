"""What an answer says, without what differs each time that it is said."""

from collections.abc import Callable
from typing import Any

from tooltape.tools.conventions import ANSWER_NOISE
from tooltape.wire.fields import snake


def gist_of(result: Any, is_left_out: Callable[[str], bool] | None = None) -> Any:
    """Noise is looked for at the top alone: deeper down, a `timestamp` is some record's."""
    if not isinstance(result, dict):
        return result
    kept = {k: v for k, v in result.items() if not ANSWER_NOISE.fullmatch(snake(k))}
    return _without(kept, is_left_out) if is_left_out else kept


def _without(value: Any, is_left_out: Callable[[str], bool]) -> Any:
    if not isinstance(value, dict):
        return value
    return {k: _without(v, is_left_out) for k, v in value.items() if not is_left_out(snake(k))}
