import re
from collections.abc import Iterator
from random import Random

from tooltape.sanitize.kinds import vocabulary
from tooltape.sanitize.kinds.kind import HAN, Kind, Span, digits_of, with_digits
from tooltape.sanitize.place import Place

_STREET_TYPES = (
    "Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Court|Ct|Way|Place|Pl|Terrace"
    "|Parkway|Pkwy|Highway|Hwy|Circle|Square|Trail|Crescent|Close|Alley|Plaza|Loop"
)
_STREET = (
    rf"(?<![0-9A-Za-z_$-])(?<![0-9][.,])[0-9]{{1,6}}[A-Za-z]? "
    r"(?:(?:[A-Z][A-Za-z'.-]{0,20}|[0-9]{1,3}(?:st|nd|rd|th)) ){1,4}"
    rf"(?:{_STREET_TYPES}|{_STREET_TYPES.upper()})(?![A-Za-z0-9])"
)
# With no spaces there is no telling where a road's name starts, so two characters stand for it.
_CHINESE_STREET = rf"[{HAN}]{{2}}(?:路|街|道|巷|弄|胡同) ?[0-9]{{1,5}} ?号"
_UNIT = re.compile(
    r"(?:\b(?:Suite|Ste|Apt|Apartment|Unit|Flat|Floor|Room|Box)\.? |#)\w*\d\w*", re.IGNORECASE
)
_FIRST_LINE = re.compile(rf"\s*(?:{_UNIT.pattern}[,\n]\s*)?([^,\n]*)", re.IGNORECASE)
_BARE_UNIT = re.compile(r"[A-Za-z]?[0-9]{1,4}[A-Za-z]?")
_NOT_POSTAL = re.compile("(图片|链接|下载|文件|视频|回调|接口|网页|头像)地址$")
_DISTRICTS = re.compile(rf"(?:[{HAN}]{{2,7}}?(?:省|自治区|市|(?<!小)区|县)){{0,3}}")
_CHINESE = re.compile(f"[{HAN}]")


class Address(Kind):
    """The street and what is more exact than it. City, district and postcode stay."""

    name = "address"
    fields = re.compile(
        r"(^|_)(street|address|addr)(_?(line|name|address))?_?[0-9]?$|^line_?[0-9]$|(地址|住址|街道)$"
    )
    shape = re.compile(f"{_STREET}|{_CHINESE_STREET}")
    collides = True

    def claims(self, place: Place, value: str) -> bool:
        if "@" in value or "://" in value or (place.field[:4] == "line" and not digits_of(value)):
            return False
        if _NOT_POSTAL.search(place.field):
            return False
        if place.field.endswith("2") and _BARE_UNIT.fullmatch(value):
            return "addr" in place.field + place.owner
        return (
            " " in value.strip()
            or bool(_CHINESE.search(value))
            or ("street" in place.field and not value.isdigit())
        )

    def units(self, value: str) -> Iterator[Span]:
        end = len(value.rstrip())
        street = next(self.find(value), None)
        if _CHINESE.search(value):
            districts = _DISTRICTS.match(value)
            start = districts.end() if districts else 0
            yield from [street, (street[1], end)] if street else [(start, end)]
            return
        first_line = _FIRST_LINE.match(value)
        yield street or (first_line.span(1) if first_line else (0, end))
        yield from (unit.span() for unit in _UNIT.finditer(value))

    def invent(self, value: str, random: Random) -> str:
        number = str(random.randint(1, 999))
        if _CHINESE.search(value):
            if re.search("[路街道巷弄]|胡同", value):
                return f"{vocabulary.chinese_characters(2, random)}路{number}号"
            return f"{vocabulary.chinese_characters(2, random)}苑{number}室"
        if _UNIT.fullmatch(value) or _BARE_UNIT.fullmatch(value):
            return with_digits(value, super().invent(digits_of(value), random))
        street_type = random.choice(("Street", "Avenue", "Road", "Drive", "Lane"))
        return f"{number} {vocabulary.english_name(random)} {street_type}"

    def is_distinctive(self, value: str) -> bool:
        return len(value) >= (5 if _CHINESE.search(value) else 8)
