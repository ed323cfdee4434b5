"""Dates of birth. A stand-in lies a few days after the original, and never before it.

So whatever today is, a minor stays one, and the age is the same on all but those few days of a
year. The days are cut into blocks, and the key shuffles each block into the next one:

    1 2 3 4 March   become   7 5 8 6 March

No two dates merge and none keeps its place. Days up to the 12th stay among themselves, so that
03/04/2009 remains a date whether its day comes first or its month.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from random import Random

from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds.birth_cues import find_cued_dates
from tooltape.sanitize.kinds.date_words import read_worded, with_words
from tooltape.sanitize.kinds.kind import Kind, Span
from tooltape.sanitize.place import Place

_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日"),
    *("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%Y", "%d-%m-%Y"),
    *("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y"),
    *("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%m-%d-%y", "%d-%m-%y", "%m.%d.%Y"),
    *("%d. %m. %Y", "%d %m %Y", "%m %d %Y", "%Y년 %m월 %d일", "%Y년%m월%d일"),
)
_WIDEST = 100
_EARLY_BLOCK, _LATE_BLOCK = 4, 6
_LAST_YEAR = 9000
_ADULTS_UNTIL = 2005
_DATE = (
    r"[12][0-9]{3}[-/.年][0-9]{1,2}[-/.月][0-9]{1,2}日?|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][12][0-9]{3}"
    r"|[A-Z][a-z]{2,8} [0-9]{1,2}, [12][0-9]{3}|[0-9]{1,2} [A-Z][a-z]{2,8} [12][0-9]{3}"
)
_FIELD = re.compile(
    r"(^|_)(dob|date_of_birth|birth_?(date|day)?|born(_on)?)$|(出生日期|出生年月|生日)$"
)


def _parse(value: str) -> tuple[date, str] | None:
    for layout in _FORMATS:
        with suppress(ValueError):
            day = datetime.strptime(value, layout).date()
            if 1800 < day.year < _LAST_YEAR:
                return day, layout
    return read_worded(value)


def stand_in_date(day: date, key: Key) -> date:
    """What a birth date becomes in every spelling, and inside an id number."""
    months, is_early = (day.year - 1) * 12 + day.month - 1, day.day <= 12
    position = months * 12 + day.day - 1 if is_early else day.toordinal() - 12 * (months + 1)
    size = _EARLY_BLOCK if is_early else _LATE_BLOCK
    block, place = divmod(position, size)
    shuffled = Random(key.hash("dob", f"{is_early} {block}")).sample(range(size), size)
    steps = size - place + shuffled[place]
    while steps and day < date.max:
        day += timedelta(1)
        steps -= (day.day <= 12) == is_early
    return day


def _spelled(moved: date, layout: str, value: str) -> str:
    text = moved.strftime(with_words(layout, moved))
    zero = r"(?<![0-9])0(?![0-9]$)" if layout.endswith("%y") else r"(?<![0-9])0"
    is_unpadded = re.search(r"(?<![0-9])[0-9](?![0-9])", value)
    return re.sub(zero, "", text) if is_unpadded else text


def _other_year(year: int, distance: int) -> str:
    """Earlier for those who are surely adults, and later for the rest."""
    return str(year - distance if year <= _ADULTS_UNTIL else year + distance)


def _is_ambiguous(day: date, layout: str) -> bool:
    """Whether its day may be its month. With dots, the day always comes first."""
    return layout.startswith("%m") and day.day <= 12


class BirthDate(Kind):
    """A date of birth."""

    name = "dob"
    fields = re.compile(f"{_FIELD.pattern}|^year$")
    shape = re.compile(
        r"[0-9]{4}|[0-9][-/.][0-9]{1,2}[-/.][0-9]|[0-9][ -]?[A-Za-z]{3,9}[ -]?'?[0-9]"
    )
    collides = True
    patience = 8  # the days near a date are soon used up

    def claims(self, place: Place, value: str) -> bool:
        is_dated = any(character.isdigit() for character in value)
        return is_dated and (place.field != "year" or bool(_FIELD.search(place.owner)))

    def find(self, text: str) -> Iterator[Span]:
        return (span for span in find_cued_dates(text) if _parse(text[slice(*span)]))

    def units(self, value: str) -> Iterator[Span]:
        day = re.search(_DATE, value)  # without a time of day
        return iter([day.span()]) if day else super().units(value)

    def identity(self, value: str) -> str:
        parsed = _parse(value)
        return parsed[0].isoformat() if parsed else value

    def invent_with_key(self, value: str, key: Key) -> str | None:
        if not (parsed := _parse(value)):
            return None
        day, layout = parsed
        moved = stand_in_date(day, key)
        if _is_ambiguous(day, layout) and moved.year == day.year and moved.day < day.day:
            return None  # read day first, it would be months earlier
        return _spelled(moved, layout, value)

    def invent(self, value: str, random: Random) -> str:
        if re.fullmatch(r"(19|20)[0-9]{2}", value):
            return _other_year(int(value), random.randint(1, 2))
        if day_of_year := re.fullmatch(r"[0-9]{2}([-/.])[0-9]{2}", value):
            return f"{random.randint(1, 12):02}{day_of_year[1]}{random.randint(1, 12):02}"
        if not (parsed := _parse(value)):
            return super().invent(value, random)
        day, layout = parsed
        moved = day + timedelta(random.randint(1, 30))
        if _is_ambiguous(day, layout):  # later in both readings
            year, month = divmod(day.year * 12 + day.month, 12)
            moved = date(year, month + 1, random.randint(day.day, 12))
        return _spelled(moved, layout, value)

    def widen(self, stand_in: str, steps: int, random: Random) -> str:
        """Further on, since a longer date is no date."""
        if steps <= _WIDEST and re.fullmatch(r"[12][0-9]{3}", stand_in):
            return _other_year(int(stand_in), random.randint(0, 4 * steps))
        if steps > _WIDEST or not _parse(stand_in):
            return super().widen(stand_in, steps, random)
        for _ in range(steps):
            stand_in = self.invent(stand_in, random)
        return stand_in
