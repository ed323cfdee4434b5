import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from random import Random

from tooltape.sanitize.kinds.kind import Kind, Span
from tooltape.sanitize.place import Place

_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日"),
    *("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%Y", "%d-%m-%Y"),
    *("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y"),
)
_WIDEST = 40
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
            if day.year > 1800:
                return day, layout
    return None


class BirthDate(Kind):
    """A date of birth. It moves back, most often by under two years, so an adult stays one."""

    name = "dob"
    fields = re.compile(f"{_FIELD.pattern}|^year$")
    shape = re.compile(
        r"(?:(?i:\b(?:born|dob|date of birth|birth ?da(?:y|te)))|出生日期|出生于|生日)"
        rf"(?:[\s:：,是为]|is|on){{0,6}}(?P<value>{_DATE})"
    )
    collides = True
    patience = 8  # the days near a date are soon used up

    def claims(self, place: Place, value: str) -> bool:
        is_dated = any(character.isdigit() for character in value)
        return is_dated and (place.field != "year" or bool(_FIELD.search(place.owner)))

    def units(self, value: str) -> Iterator[Span]:
        day = re.search(_DATE, value)  # without a time of day
        return iter([day.span()]) if day else super().units(value)

    def identity(self, value: str) -> str:
        parsed = _parse(value)
        return parsed[0].isoformat() if parsed else value

    def invent(self, value: str, random: Random) -> str:
        if re.fullmatch(r"(19|20)[0-9]{2}", value):
            return str(int(value) - min(int(random.paretovariate(1)), 80))
        if day_of_year := re.fullmatch(r"[0-9]{2}([-/.])[0-9]{2}", value):
            return f"{random.randint(1, 12):02}{day_of_year[1]}{random.randint(1, 12):02}"
        if not (parsed := _parse(value)):
            return super().invent(value, random)
        day, layout = parsed
        moved = day - timedelta(min(random.uniform(1, 300) * random.paretovariate(1.5), 20_000))
        if not layout.startswith("%Y") and "%m" in layout and day.day <= 12:
            moved = moved.replace(day=(moved.day - 1) % 12 + 1)  # valid day first and month first
        return moved.strftime(layout)

    def widen(self, stand_in: str, steps: int, random: Random) -> str:
        """Further back, since a longer date is no date."""
        year = re.search(r"[12][0-9]{3}", stand_in)
        if not year or steps > _WIDEST:
            return super().widen(stand_in, steps, random)
        earlier = int(year[0]) - 4 * random.randint(0, 5 * steps)  # a leap day stays one
        return stand_in.replace(year[0], str(earlier), 1)
