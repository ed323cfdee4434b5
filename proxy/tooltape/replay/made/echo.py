"""Gives an agent its own values back, wherever the recording echoed the recorded ones."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tooltape.replay.made.slots import replaced
from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.walker import Walker
from tooltape.tools.conventions import CHOSEN_MOMENTS
from tooltape.wire import jsontext
from tooltape.wire.fields import snake
from tooltape.wire.message import Response

_SERVERS_HEADERS = frozenset({"date", "last-modified", "set-cookie"})
LEAD = 4
"""So much of a value is spelled alike in JSON, a URL and a header."""


class Echo(NamedTuple):
    """What a recorded value becomes."""

    text: str
    field: str | None = None
    """Set for a date or a second, which the API may well show by chance: where it was sent."""
    is_from_this_call: bool = False


def text_and_headers(response: Response) -> str:
    return " ".join([response.text() or "", *(value for _, value in response.headers)])


def with_echoes(response: Response, echoes: Mapping[str, Echo]) -> Response:
    whole = text_and_headers(response)
    shown = {old: echo for old, echo in echoes.items() if old[:LEAD] in whole}
    return _Echoer(shown).message(response) if shown else response


class _Echoer(Walker):
    edits_ranges = False

    def __init__(self, echoes: Mapping[str, Echo]) -> None:
        super().__init__(Rules())
        self._echoes = echoes

    def header(self, name: str, value: str) -> str:
        if name.lower() not in _SERVERS_HEADERS:
            return super().header(name, value)
        return replaced(value, {old: e.text for old, e in self._echoes.items() if e.field is None})

    def json(self, place: Place, value: Any) -> Any:
        if isinstance(value, jsontext.Number) and value.text in self._echoes:
            number = jsontext.parse(self.prose(place, value.text))
            return value if number is jsontext.NOT_JSON else number
        return super().json(place, value)

    def prose(self, place: Place, text: str) -> str:
        shown = ((old, echo) for old, echo in self._echoes.items() if old in text)
        return replaced(text, {old: e.text for old, e in shown if _fits(e, snake(place.name))})


def _fits(echo: Echo, field: str) -> bool:
    is_own_answer = echo.is_from_this_call and not CHOSEN_MOMENTS.search(field)
    return is_own_answer or echo.field in (None, field)
