"""What an answer says, without what differs each time that it is said."""

from typing import Any

from tooltape.tools.conventions import ANSWER_NOISE, OUTCOME_FIELDS, REPLAY_MARKS
from tooltape.wire.fields import snake


def gist_of(result: Any) -> Any:
    """Noise is looked for at the top alone: deeper down, a `timestamp` is some record's."""
    if not isinstance(result, dict):
        return result
    return {k: v for k, v in result.items() if not ANSWER_NOISE.fullmatch(snake(k))}


def settled_gist_of(result: Any) -> Any:
    """Also without what may move on by itself, such as a status."""
    return _settled(gist_of(result))


def _settled(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_settled, value))
    if not isinstance(value, dict):
        return value
    return {
        name: _settled(item)
        for name, item in value.items()
        if not (OUTCOME_FIELDS.search(snake(name)) or REPLAY_MARKS.fullmatch(snake(name)))
    }
