"""Moments as APIs spell them, and other moments in the same spelling."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import format_datetime, parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import unquote

DAY_S = 86400
_UNIX = re.compile(r"([1-4]\d{9})(\d{3}|\d{6}|\d{9}|\.\d+)?")
_ISO = re.compile(
    r"(\d{4})(-?)(\d\d)(-?)(\d\d)"
    r"(?:([T ])(\d\d)(:|%3[Aa]|)(\d\d)(?:(:|%3[Aa]|)(\d\d))?"
    r"((?:\.\d+)?(?:Z| ?UTC| ?(?:[+-]|%2[Bb])\d\d(?::|%3[Aa]|)\d\d)?))?"
)
_HTTP = re.compile(
    r"(?:([A-Z][a-z]{2,8})(, ?))?\d\d?([ -])[A-Z][a-z]{2}[ -](\d\d|\d{4}) \d\d:\d\d:\d\d"
    r"( GMT| UTC| [+-]0000)?"
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SHAPE = rf"{_UNIX.pattern}|{_ISO.pattern}|{_HTTP.pattern}"


class Moment(NamedTuple):
    """A point in time, with the way in which it was written."""

    unix_s: int
    spell: Callable[[int], str]
    """Writes another Unix time likewise. Fractions of a second and the zone stay."""
    step_s: int = 1
    """The least change that shows."""


def moment_of(text: str) -> Moment | None:
    with suppress(ValueError, OverflowError):
        if unix := _UNIX.fullmatch(text):
            return Moment(int(unix[1]), lambda seconds: f"{seconds}{unix[2] or ''}")
        if iso := _ISO.fullmatch(text):
            return _iso(iso)
        if http := _HTTP.fullmatch(text):
            return _http(http)
    return None


def _iso(found: re.Match[str]) -> Moment:
    parsed = datetime.fromisoformat(re.sub(r" ?UTC| (?=[+-])", "", unquote(found[0])))
    zone = parsed.tzinfo or UTC

    def spell(seconds: int) -> str:
        parts = list(found.groups(""))
        numbers = datetime.fromtimestamp(seconds, zone).timetuple()[:6]
        for place, number in zip(range(0, 12, 2), numbers, strict=True):
            parts[place] = parts[place] and f"{number:02}"
        return "".join(parts)

    step_s = 1 if found[11] else 60 if found[9] else DAY_S
    return Moment(int(parsed.replace(tzinfo=zone).timestamp()), spell, step_s)


def _http(found: re.Match[str]) -> Moment:
    weekday, comma, dash, year, zone = found.groups("")

    def spell(seconds: int) -> str:
        moment = datetime.fromtimestamp(seconds, UTC)
        _, day, month, full_year, clock, _ = format_datetime(moment).split()
        name = _WEEKDAYS[moment.weekday()][: 9 if len(weekday) > 3 else len(weekday)]
        return f"{name}{comma}{dash.join([day, month, full_year[-len(year) :]])} {clock}{zone}"

    return Moment(int(parsedate_to_datetime(found[0]).replace(tzinfo=UTC).timestamp()), spell)
