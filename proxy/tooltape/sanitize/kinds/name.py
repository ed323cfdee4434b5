import re
from collections.abc import Iterator
from random import Random

from tooltape.sanitize.kinds import name_fields, name_lookalikes, vocabulary
from tooltape.sanitize.kinds.kind import HAN, Kind, Span
from tooltape.sanitize.place import Place

_LABEL = re.compile(
    r"(^|_)(name|title|label|product|item|brand|model|colou?r|category|city|state|province|country"
    r"|region|origin|destination|status|type|role|id|code)s?$"
)
_DEVANAGARI = r"\u0900-\u0963"  # \w leaves out its vowel signs
_WORD = re.compile(rf"[{HAN}]+|[{_DEVANAGARI}]+|[^\W\d_{HAN}]+(?:['’][^\W\d_]+)?")
_NOT_NAMES = frozenset(
    {"mr", "mrs", "ms", "miss", "dr", "prof", "jr", "sr", "ii"}
    | {"iii", "de", "van", "von", "der", "la", "the", "of", "and"}
    | {"none", "null", "unknown", "anonymous", "redacted", "先生", "女士"}
)
_EVERYDAY_WORDS = name_lookalikes.ROLES.union(
    {"may", "will", "can", "an", "he", "do", "so", "to", "no"}
    | {"on", "or", "in", "my", "you", "april", "june", "august"}
)
_CHINESE = re.compile(f"[{HAN}]")


class Name(Kind):
    """A person's name. Each word has its own stand-in, so first, last and full name agree."""

    name = "name"
    fields = name_fields.FIELDS
    collides = True

    def claims(self, place: Place, value: str) -> bool:
        return name_fields.holds_a_name(place, value)

    def units(self, value: str) -> Iterator[Span]:
        for word in _WORD.finditer(value):
            if word[0].lower() not in _NOT_NAMES and (len(word[0]) > 1 or _CHINESE.match(word[0])):
                yield word.span()

    def components(self, value: str) -> list[str]:
        if not _CHINESE.match(value) or len(value) == 1:
            return []
        if len(value) == 2 and value[0] not in vocabulary.chinese_surnames():
            return []
        surname_length = 2 if len(value) > 2 and value[:2] in vocabulary.chinese_surnames() else 1
        return [value[:surname_length], value[surname_length:]]

    def invent(self, value: str, random: Random) -> str:
        if "가" <= value[0] <= "힣":
            return vocabulary.korean_name(max(2, len(value)), random)
        if "ぁ" <= value[0] <= "ヿ":
            return vocabulary.katakana(max(4, len(value)), random)
        if not _CHINESE.match(value):
            return self.respell(vocabulary.spliced_name(value, random), value)
        if value in vocabulary.chinese_surnames():
            return vocabulary.chinese_surname(random)
        return vocabulary.chinese_characters(len(value), random)

    def respell(self, stand_in: str, value: str) -> str:
        if value.isupper() or value.islower():
            return stand_in.upper() if value.isupper() else stand_in.lower()
        return stand_in.capitalize() if stand_in.isupper() or stand_in.islower() else stand_in

    def is_distinctive(self, value: str) -> bool:
        return len(value) > 1

    def recurs_alone(self, place: Place, value: str, stand_in: str) -> bool:
        """Mia does; MIA the airport, brown the colour and Brown in a product's name do not."""
        if _CHINESE.match(value):
            is_word = value in name_lookalikes.CHINESE_WORDS
            return len(value) > 2 or not (is_word or _LABEL.search(place.field))
        if value.lower() in _EVERYDAY_WORDS or _LABEL.search(place.field):
            return False
        if value.isupper():
            return stand_in.isupper() and len(value) > 3
        return value[0].isupper() or (len(value) > 2 and value.upper() == value.lower())
