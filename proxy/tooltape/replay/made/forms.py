"""What a random id, the present time and today's date look like in a text."""

import re
from collections.abc import Iterator
from datetime import MAXYEAR, MINYEAR, UTC, datetime, time, tzinfo
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_ID = re.compile(rf"(?<![A-Za-z0-9])(?:{_UUID}|[A-Za-z0-9]{{8,}})(?![A-Za-z0-9])")
_HEX = re.compile(r"(?=.*[0-9])(?=.*[a-f])[0-9a-f]+", re.IGNORECASE)
_URL_SAFE = re.compile(r"[A-Za-z0-9_+/=-]{16,128}")
_COMMIT_SIZE = 40
_RUN = re.compile(r"\\[nrt]|%[0-9a-f]{2}|([a-z0-9]{6,})")
_LEAD_SIZE = 12

TIME = re.compile(
    r"(?<![0-9A-Za-z.])(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\d{8}T\d{6}Z?|20\d{12}|[12]\d{9}(?:\.\d+|\d{9}|\d{6}|\d{3})?)(?![0-9A-Za-z])",
    re.ASCII,
)
_CLOCK = re.compile(r"(?<![\w:+-])(\d\d?):(\d\d)(?::(\d\d))?(?: ?([AP])M)?(?![\w:])", re.ASCII)
MAY_BE_A_MOMENT = re.compile(r"20\d\d|\d{10}")
_DAY_FORMATS = (
    *("{0:%Y-%m-%d}", "{0:%Y/%m/%d}", "{0:%Y%m%d}", "{0:%m/%d/%Y}", "{0:%d/%m/%Y}"),
    *("{0:%d.%m.%Y}", "{0.month}/{0.day}/{0.year}", "{0.year}年{0.month}月{0.day}日"),
    *("{0:%Y}年{0:%m}月{0:%d}日", "{0:%B} {0.day}, {0.year}", "{0:%B %d, %Y}", "{0:%d %B %Y}"),
    *("{0.day} {0:%B %Y}", "{0:%b} {0.day}, {0.year}", "{0:%b %d, %Y}", "{0:%d %b %Y}"),
    *("{0.day} {0:%b %Y}", "{0:%b %d %Y}"),
)
_SKEW_S, _LONGEST_RUN_S, _DAY_S = 30, 3600, 86_400
_LONGEST_KEPT = 4096
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_STARTS_A_WORD, _ENDS_A_WORD = re.compile("(?<![A-Za-z0-9])"), re.compile("(?![A-Za-z0-9])")
_ENDS_A_DATE = re.compile(r"(?![A-Za-z0-9]| \d\d:\d\d)")


def whole(pattern: str) -> str:
    """Not inside a longer word or number, nor the date of a timestamp."""
    return f"{_STARTS_A_WORD.pattern}(?:{pattern}){_ENDS_A_DATE.pattern}"


def random_ids(text: str) -> list[str]:
    is_url_safe = _URL_SAFE.fullmatch(text) and text not in (text.lower(), text.upper())
    if is_url_safe and _is_mixed(text) and not re.search(_UUID, text):
        return [text]
    return [found for found in _ID.findall(text) if _is_random(found)]


def words_in(text: str) -> list[str]:
    """All that might be an id, random or not."""
    return [*_ID.findall(text), *_URL_SAFE.findall(text)]


def _is_random(word: str) -> bool:
    if "-" in word or _HEX.fullmatch(word):
        return len(word) != _COMMIT_SIZE
    return _is_mixed(word) and not TIME.fullmatch(word)


def _is_mixed(word: str) -> bool:
    """Words and serial numbers change less often between digits, capitals and small letters."""
    runs = sum(1 for _ in groupby(word, lambda sign: (sign.isdigit(), sign.isupper())))
    has_letters = any(map(str.isalpha, word))
    return has_letters and runs >= max(3, len(word) / (5 if word.isupper() else 3.5))


def form_of(random_id: str) -> str:
    """A pattern for others from the same generator, which by chance may look less random."""
    if re.fullmatch(_UUID, random_id):
        return whole(_UUID)
    size = len(random_id)
    if _HEX.fullmatch(random_id):
        return whole(f"[0-9a-fA-F]{{{size}}}")
    if size >= 16 and not (random_id.isupper() or random_id.islower()):
        return f"[A-Za-z0-9_+/=-]{{{size}}}(?![A-Za-z0-9_+/=-])"
    return whole(f"(?![a-z]+\\b)[A-Za-z0-9]{{{size - 2},{size + 2}}}")


def leads_in(text: str) -> set[str]:
    """The end of each long word: enough to know an id again, however it is spelled or escaped."""
    return {word[-_LEAD_SIZE:] for word in _RUN.findall(text.lower()) if word}


def lead_of(random_id: str) -> str:
    return max(reversed(re.split(r"[^a-z0-9]", random_id.lower())), key=len)[-_LEAD_SIZE:]


def seconds_of(started_at: str | None) -> float | None:
    try:
        moment = datetime.fromisoformat(started_at or "")
    except ValueError:
        return None
    is_real = MINYEAR < moment.year < MAXYEAR  # Go and .NET write the year 1 for "unknown"
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if is_real else None


class Present(NamedTuple):
    """What counts as now for one call: an agent may have read its clock when its run began."""

    start_s: float
    now_s: float
    zone: tzinfo | None = None
    """A time or a date that names no zone is in this one or in UTC. None is this machine's."""

    def holds(self, seconds: float, resolution_s: float = 0) -> bool:
        earliest = max(min(self.start_s, self.now_s), self.now_s - _LONGEST_RUN_S)
        return earliest - _SKEW_S - resolution_s <= seconds <= self.now_s + _SKEW_S

    @property
    def days(self) -> list[str]:
        """Today in each format and zone, always in the same order."""
        return _spelled(int(self.now_s // 60), self.zone)[0]

    @property
    def weekdays(self) -> list[str]:
        return _spelled(int(self.now_s // 60), self.zone)[1]

    def may_be_in(self, text: str) -> bool:
        """False only if `times_in` and `days_in` find nothing, in any zone."""
        return len(text) > _LONGEST_KEPT or _is_near(text, int(self.now_s // _DAY_S))

    def times_in(self, text: str) -> Iterator[str]:
        for found in TIME.findall(text):
            resolution_s = 60 if re.search(r"[T ]\d\d:\d\d(?!:)", found) else 0
            if any(self.holds(seconds, resolution_s) for seconds in readings(found, self.zone)):
                yield found
        for clock in _CLOCK.finditer(TIME.sub("", text)) if self.days_in(text) else ():
            if any(self.holds(seconds, 60) for seconds in self._clock_readings(clock)):
                yield clock[0]

    def days_in(self, text: str) -> list[tuple[int, str]]:
        """Each spelling of today that a text has, with its position in `days`."""
        found = (pair for pair in enumerate(self.days) if pair[1] in text)
        return [(place, day) for place, day in found if has_day(text, day)]

    def _clock_readings(self, clock: re.Match[str]) -> Iterator[float]:
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        hour = hour % 12 + 12 * (clock[4] == "P") if clock[4] else hour
        for zone in (UTC, self.zone) if hour < 24 and minute < 60 and second < 60 else ():
            day = datetime.fromtimestamp(self.now_s, zone).date()
            yield datetime.combine(day, time(hour, minute, second), zone).timestamp()


@lru_cache(maxsize=4096)
def _is_near(text: str, day: int) -> bool:
    """Whether it names a time or a date around that day. Each prompt asks it again."""
    times = (seconds for found in TIME.findall(text) for seconds in readings(found, UTC))
    days = (each for near in (day - 1, day, day + 1) for each in _spelled(near * 1440, UTC)[0])
    return any(abs(seconds / _DAY_S - day) < 3 for seconds in times) or any(d in text for d in days)


def has_day(text: str, day: str) -> bool:
    return next(starts_of(day, text), None) is not None


def starts_of(value: str, text: str) -> Iterator[int]:
    """Where it stands whole. Compiling a pattern for each fresh id would cost far more."""
    may_end = _ENDS_A_DATE if _ISO_DATE.fullmatch(value) else _ENDS_A_WORD
    start = -1
    while (start := text.find(value, start + 1)) >= 0:
        if _STARTS_A_WORD.match(text, start) and may_end.match(text, start + len(value)):
            yield start


@lru_cache(maxsize=64)
def _spelled(minute: int, local: tzinfo | None) -> tuple[list[str], list[str]]:
    moments = [datetime.fromtimestamp(minute * 60, zone) for zone in (UTC, local)]
    days = [spelling.format(moment) for moment in moments for spelling in _DAY_FORMATS]
    return days, [f"{moment:{code}}" for moment in moments for code in ("%A", "%a")]


def readings(text: str, local: tzinfo | None) -> Iterator[float]:
    """The moments that a match of TIME may mean."""
    if len(text) != 14 and text.isdigit():
        yield int(text) / 10 ** (len(text) - 10)
    elif text[10] == ".":
        yield float(text)
    else:
        try:
            moment = datetime.fromisoformat(f"{text[:8]}T{text[8:]}" if text.isdigit() else text)
            for zone in (UTC, local):
                yield moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        except (ValueError, OverflowError):  # such as the 13th month
            return
