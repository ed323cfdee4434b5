import re
from collections.abc import Iterator
from random import Random

from tooltape.sanitize.kinds.kind import Kind, Span, random_digits, spans_of
from tooltape.sanitize.place import Place

_DEGREES = r"-?(?:1[0-7][0-9]|[1-9]?[0-9])\.[0-9]{3,20}"
_ONE = re.compile(rf"(?<![\w.]){_DEGREES}(?![0-9]|[eE][-+]?[0-9]|\.[0-9])")
_PAIR = rf"{_DEGREES}°? ?[NS]?[,; ] ?{_DEGREES}"
_AXES = r"(^|_)(lat|latitude|lng|lon|long|longitude)$"
_PAIRS = (
    r"(^|_)(coordinates?|coords?|lat_?(lng|lon|long)|lng_?lat|geo_?(point|location)?|gps|坐标)$"
)
_AXIS_OR_PAIR = re.compile(f"{_AXES}|{_PAIRS}")
_ONLY_A_PAIR = re.compile(rf"(POINT ?)?[(\[]?{_PAIR}[)\]]?")
_FAR_FROM_ZERO = re.compile(r"[1-9]0{0,2}\.[0-9]{4}")
_CUED = re.compile(
    r"(?:(?i:\b(?:gps|geo|coord(?:inate)?s?|location|pin|lat/lo?ng?|am at|m at))|坐标|定位|^@)"
    rf"[^\d\n-]{{0,12}}(?P<value>{_PAIR})"
)
_WITH_AXES = re.compile(
    rf"(?i:\blat(?:itude?)?)[ :=]{{1,3}}(?:is )?{_DEGREES}°?[ ,;/&\n]{{1,3}}(?:and )?"
    rf"(?i:lo?ng?|longitude?)[ :=]{{1,3}}(?:is )?{_DEGREES}"
    rf"|(?<![\w.]){_DEGREES}°? ?[NS][,; ] ?{_DEGREES}°? ?[EWO]\b"
)
# With no cue: two precise numbers, and no third as in a vector.
_BARE = re.compile(
    r"(?<![\w.\[-])(?<![0-9],)(?<![0-9], )(?P<lat>-?[1-8]?[0-9])\.[0-9]{4,15}, ?"
    r"(?P<lon>-?(?:1[0-7][0-9]|[1-9]?[0-9]))\.[0-9]{4,15}(?![\w%]|(?:, ?-?[0-9]+)?\.[0-9])"
)
_OF_A_PLACE = re.compile(
    r"(?i)\b(?:here|at|near|maps?|park\w+|pick\w*|drop\w*|stuck|spot|position|posi[cçz]\w+|gps"
    r"|lo[ck]a[tlsc]\w+|[ck]oord\w+|ubicaci\w+|standort|aqu[ií]|ici|hier|konum\w*|координат\w*)\b"
    r"|位置|위치"
)
_MINUTES = r"[0-5]?[0-9]['′’] ?[0-5]?[0-9](?:\.[0-9]{1,4})?"
_SEXAGESIMAL = re.compile(rf"(?<=[0-9])° ?(?P<value>{_MINUTES})(?:[\"″”]|'') ?[NSEWO]\b")
_REACH = 80
_MOST_DECIMALS = 7  # so that a float holds them all


def _bare_pairs(text: str) -> Iterator[Span]:
    for pair in _BARE.finditer(text):
        is_far_from_zero = max(abs(int(pair["lat"])), abs(int(pair["lon"]))) > 2
        around = max(0, pair.start() - _REACH), pair.end() + _REACH
        if is_far_from_zero and pair["lat"] != pair["lon"] and _OF_A_PLACE.search(text, *around):
            yield pair.span()


class Coordinates(Kind):
    """A latitude or longitude. Its first decimal stays, and with it the area to about 10 km."""

    name = "coordinates"
    fields = re.compile(
        rf"{_AXIS_OR_PAIR.pattern}|(^|_)(location|loc|ll|position|center|origin|destination)$"
    )
    shape = re.compile(r"[0-9]\.[0-9]{3}|°")

    def claims(self, place: Place, value: str) -> bool:
        if not _AXIS_OR_PAIR.search(place.field) and not _FAR_FROM_ZERO.search(value):
            return False  # a point of a drawing
        if _ONLY_A_PAIR.fullmatch(value):
            return True
        is_named = _AXIS_OR_PAIR.search(place.field) or place.field in ("location", "center")
        is_a_length = place.field.endswith("long") and not any(
            "lat" in name.lower() for name in place.siblings
        )
        return bool(is_named and _ONE.fullmatch(value)) and not is_a_length

    def find(self, text: str) -> Iterator[Span]:
        yield from spans_of(_SEXAGESIMAL, text)
        pairs = {*spans_of(_CUED, text), *spans_of(_WITH_AXES, text), *_bare_pairs(text)}
        for start, end in sorted(pairs):
            yield from ((start + a, start + b) for a, b in self.units(text[start:end]))

    def units(self, value: str) -> Iterator[Span]:
        return (number.span() for number in _ONE.finditer(value))

    def invent(self, value: str, random: Random) -> str:
        if re.fullmatch(_MINUTES, value):  # the tens of minutes stay, about 18 km
            tens = value[0] if value[1].isdigit() else ""
            seconds = f"{random.randint(10, 59)}.{random.randint(1, 9)}"
            return f"{tens}{random.randint(0, 9)}{value[len(tens) + 1]}{seconds}"
        if not _ONE.fullmatch(value):
            return super().invent(value, random)
        whole, _, decimals = value.partition(".")
        # At least five, so that a town's many points never run out of values. No zero ends it,
        # which a parser would drop.
        middle = random_digits(min(max(len(decimals), 5), _MOST_DECIMALS) - 2, random)
        return f"{whole}.{decimals[0]}{middle}{random.choice('123456789')}"

    def is_distinctive(self, value: str) -> bool:
        return len(value.partition(".")[2]) >= 4
