"""Dates whose month is a word, in many languages.

Such a date gets a layout for strftime that lists its language's months, so another date can be
spelled the same way: "3rd of May 1988" has the layout "%d<th> of <January|February|...> %Y".
"""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import cache

from tooltape.sanitize.kinds.name_lists import fold

_LANGUAGES = """\
january february march april may june july august september october november december
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
januar februar märz april mai juni juli august september oktober november dezember
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
januari februari maart april mei juni juli augustus september oktober november december
januar februar marts april maj juni juli august september oktober november december
januari februari maret april mei juni juli agustus september oktober november desember
januari februari mars april maj juni juli augusti september oktober november december
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
ledna února března dubna května června července srpna září října listopadu prosince
ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر"""
_MONTH = r"[^\W\d_]{3,12}+"
_ORDINAL = r"st|nd|rd|th|er|º|°"
WORDED_DATE = (
    rf"[0-3]?[0-9](?:{_ORDINAL})?\.?(?: of | de |[ /-])?{_MONTH}\.?,?(?: del? |[ /-])?"
    rf"(?:[12][0-9]{{3}}|'?[0-9]{{2}})"
    rf"|(?<![^\W\d_]){_MONTH}\.? (?:the )?[0-3]?[0-9](?:{_ORDINAL})?,? "
    r"(?:[12][0-9]{3}|'[0-9]{2})"
)
_DAY_AND_YEAR = re.compile(rf"(\D*)([0-9]+)({_ORDINAL})?(\D+)([0-9]+)")


@cache
def _months() -> dict[str, tuple[int, list[str]]]:
    """Each word's number, and all twelve in its style. Full names come before short ones."""
    months: dict[str, tuple[int, list[str]]] = {}
    for length in (None, 3, 4):
        for language in _LANGUAGES.splitlines():
            names = [name[:length] for name in language.split()]
            for number, name in enumerate(names, 1):
                months.setdefault(fold(name), (number, names))
    return months


def read_worded(value: str) -> tuple[date, str] | None:
    """The date and its layout."""
    parts = re.fullmatch(WORDED_DATE, value) and _DAY_AND_YEAR.fullmatch(value)
    if not parts:
        return None
    opening, day, ordinal, middle, year = parts.groups()
    word = re.findall(_MONTH, opening + " " + middle)[0]
    if fold(word) not in _months():
        return None
    month, names = _months()[fold(word)]
    case = str.upper if word.isupper() else str.lower if word.islower() else str.capitalize
    year_code = "%Y" if len(year) == 4 else "%y"
    suffix = "<th>" if ordinal in ("st", "nd", "rd", "th") else ""
    layout = f"{opening}%d{suffix}{middle}{year_code}"
    layout = layout.replace(word, f"<{'|'.join(map(case, names))}>")
    with suppress(ValueError):
        return datetime.strptime(f"{day} {month} {year}", f"%d %m {year_code}").date(), layout
    return None


def with_words(layout: str, day: date) -> str:
    """A layout that strftime alone can fill."""
    suffix = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(day.day, "th")
    layout = layout.replace("<th>", suffix)
    return re.sub("<(.*)>", lambda months: months[1].split("|")[day.month - 1], layout)
