import re
from collections.abc import Iterator
from functools import cache
from random import Random

from tooltape.sanitize.kinds import street_shapes, vocabulary
from tooltape.sanitize.kinds.kind import HAN, Kind, Span, digits_of, with_digits
from tooltape.sanitize.place import Place

_PLAIN_STREET = re.compile(f"{street_shapes.ENGLISH_STREET}|{street_shapes.CHINESE_STREET}")
_UNIT = re.compile(
    r"(?:\b(?:Suite|Ste|Apt|Apartment|Unit|Flat|Floor|Room|Box)\.? |#)\w*\d\w*", re.IGNORECASE
)
_FIRST_LINE = re.compile(rf"\s*(?:{_UNIT.pattern}[,\n]\s*)?([^,\n]*)", re.IGNORECASE)
_BARE_UNIT = re.compile(r"[A-Za-z]?[0-9]{1,4}[A-Za-z]?")
_NOT_POSTAL = re.compile("(图片|链接|下载|文件|视频|回调|接口|网页|头像)地址$")
_DISTRICTS = re.compile(rf"(?:[{HAN}]{{2,7}}?(?:省|自治区|市|(?<!小)区|县)){{0,3}}")
_CHINESE = re.compile(f"[{HAN}]")
_KOREAN = re.compile("[가-힣]")
_JAPANESE = re.compile(
    rf"(?P<name>[{HAN}\u3040-\u30ff]{{1,7}}?)(?:\d+|.)(?:丁目|[-−－ー])\d[-−－ー\d番地号]*"
)
_TOKEN = re.compile(r"\d+(?:st|nd|rd|th)\b|\d+|[^\W\d_]+")
_SHORT = {
    "street": "st", "avenue": "ave", "av": "ave", "road": "rd", "drive": "dr", "lane": "ln",
    "boulevard": "blvd", "court": "ct", "place": "pl", "parkway": "pkwy", "highway": "hwy",
    "circle": "cir", "square": "sq", "trail": "trl", "crescent": "cres", "terrace": "tce",
    "north": "n", "south": "s", "east": "e", "west": "w", "apartment": "apt", "suite": "ste",
}  # fmt: skip


@cache
def _kept_words() -> tuple[re.Pattern[str], re.Pattern[str]]:
    words = f"{street_shapes.TYPE_WORDS}|{street_shapes.SMALL_WORDS}|north|south|east|west|."
    return re.compile(words, re.I), re.compile(f"(?:{street_shapes.ENDINGS})$", re.I)


def _street_like(value: str, random: Random) -> str:
    """Another name and number among the same small words, so `St` and `Street` agree."""
    kept, ending = _kept_words()
    words = [token for token in _TOKEN.findall(value) if not token.isdigit()]
    names = {word for word in words if not kept.fullmatch(word)}
    names = names or set([word for word in words if len(word) > 2][:1])  # 12 Court Street

    def another(token: re.Match[str]) -> str:
        if token[0].isdigit():
            return Kind().invent(token[0], random)
        if token[0] not in names:
            return token[0]
        suffix = ending.search(token[0], 2)
        name = vocabulary.english_name(random) + (suffix[0] if suffix else "")
        return name.upper() if value.isupper() else name.lower() if token[0].islower() else name

    return _TOKEN.sub(another, value)


class Address(Kind):
    """The street and what is more exact than it. City, district and postcode stay."""

    name = "address"
    fields = re.compile(
        r"(^|_)(street|address|addr)(_?(line|name|address))?_?[0-9]?$|^line_?[0-9]$"
        r"|(^|_)(strasse|straße|adresse|direccion|endereco|logradouro|indirizzo|ulica)$"
        r"|(地址|住址|街道|住所|주소)$"
    )
    shape = re.compile(
        rf"\d[A-Za-z]?,? [^\W\d]|[^\W\d][.,:]? #?\d|\d \d+[a-z]|[a-z][.:]\d|[{HAN}가-힣]"
    )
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

    def find(self, text: str) -> Iterator[Span]:
        return street_shapes.find_streets(text)

    def units(self, value: str) -> Iterator[Span]:
        end = len(value.rstrip())
        street = plain.span() if (plain := _PLAIN_STREET.search(value)) else None
        if _CHINESE.search(value):
            districts = _DISTRICTS.match(value)
            start = districts.end() if districts else 0
            yield from [street, (street[1], end)] if street else [(start, end)]
            return
        first_line = _FIRST_LINE.match(value)
        yield street or (first_line.span(1) if first_line else (0, end))
        yield from (unit.span() for unit in _UNIT.finditer(value))

    def identity(self, value: str) -> str:
        tokens = _TOKEN.findall(re.sub("stra(ß|ss)e", "str", value.lower()))
        return " ".join(_SHORT.get(token, token) for token in tokens) or value

    def invent(self, value: str, random: Random) -> str:
        number = str(random.randint(1, 999))
        renumbered = with_digits(value, super().invent(digits_of(value), random))
        if japanese := _JAPANESE.fullmatch(value):
            return vocabulary.chinese_characters(2, random) + renumbered[japanese.end("name") :]
        if _KOREAN.search(value):
            if re.fullmatch(r"\d+동 ?\d+호", value):
                return renumbered
            return "".join(random.choices("가나다라마바사아자하온솔빛", k=3)) + f"로 {number}"
        if _CHINESE.search(value):
            if re.search("[路街道巷弄]|胡同", value):
                return f"{vocabulary.chinese_characters(2, random)}路{number}号"
            return f"{vocabulary.chinese_characters(2, random)}苑{number}室"
        is_unit = _UNIT.fullmatch(value) or _BARE_UNIT.fullmatch(value)
        if is_unit or street_shapes.is_unit_or_box(value):
            return renumbered
        if street_shapes.is_street(value):
            return _street_like(value, random)
        street_type = random.choice(("Street", "Avenue", "Road", "Drive", "Lane"))
        return f"{number} {vocabulary.english_name(random)} {street_type}"

    def is_distinctive(self, value: str) -> bool:
        return len(value) >= (5 if _CHINESE.search(value) else 8)
