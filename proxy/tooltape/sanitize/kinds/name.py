import re
from collections.abc import Iterator
from itertools import islice
from random import Random

from tooltape.sanitize.kinds import vocabulary
from tooltape.sanitize.kinds.kind import HAN, Kind, Span
from tooltape.sanitize.place import MOST_SIBLINGS, Place
from tooltape.wire.fields import snake

_PERSON = (
    r"(customer|user|contact|recipient|receiver|consignee|sender|(card|account|policy)?_?holder|buyer"
    r"|passenger|travell?er|guest|patient|employee|member|student|candidate|applicant|attendee|owner"
    r"|author|assignee|requester|payer|payee|beneficiary|driver|subscriber|person|people|profile|me"
    r"|committer|linkman|billing_(details|address)|shipping_address|(bill|ship)(ing|_to)(?=_)"
    r"|guardian|next_of_kin|spouse|borrower|guarantor|insured"
    r"|客户|用户|顾客|乘客|(紧急)?联系人|[收寄]件人|收货人|患者|病人|就诊人|监护人|申请人"
    r"|[收付借]款人|持卡人|开户人|户名|投保人|被保险人)s?"
)
_SURELY = re.compile(
    r"(^|_)(first|last|given|family|middle|maiden|sur|fore|nick|real|legal)_?names?$|name_on_card$"
    r"|^[fl]name$|_nick$|(姓名|名字|姓氏|昵称)$|^[姓名]$"
)
_OF_A_PERSON = re.compile(rf"(^|_){_PERSON}(_?(full_)?name)?$")
_HAS_A_PERSONS_NAME = re.compile(r"(^|_)(billing|shipping|card|from|to|cc|bcc|reply_to)$")
_ORGANIZATION = re.compile(r"(^|_)(org|organi[sz]ation|compan(y|ie)|shop|store|merchant|hotel)s?$")
_PART = re.compile("^(first|last|given|family|middle)$")
_OF_ANYTHING = re.compile(r"(full_?|display_?)?name")
_PERSONAL_SIBLING = re.compile(
    r"(e_?mail(_address)?|phone(_number)?|mobile|dob|date_of_birth|birth_?(date|day)|ssn|gender"
    r"|first_name|last_name|passport(_number)?|id_card|手机号?|电话|邮箱|身份证号?)"
)
_THING_SIBLINGS = frozenset(
    {"sku", "price", "arguments", "parameters", "input_schema", "website", "industry"}
)
_LABEL = re.compile(
    r"(^|_)(name|title|label|product|item|brand|model|colou?r|category|city|state|province|country"
    r"|region|origin|destination|status|type|role|id|code)s?$"
)
_WORD = re.compile(rf"[{HAN}]+|[^\W\d_{HAN}]+(?:['’][^\W\d_]+)?")
_FULL_NAME = re.compile(
    rf"[{HAN}]{{2,4}}|[{HAN}]+(?:·[{HAN}]+)+|(?:[^\W\d_a-z][^\W\d_]*[.,'’-]{{0,2}} ?){{2,5}}+"
)
_NOT_NAMES = frozenset(
    {"mr", "mrs", "ms", "miss", "dr", "prof", "jr", "sr", "ii"}
    | {"iii", "de", "van", "von", "der", "la", "the", "of", "and"}
    | {"none", "null", "unknown", "anonymous", "redacted", "先生", "女士"}
)
_EVERYDAY_WORDS = frozenset(
    {"may", "will", "can", "an", "he", "do", "so", "to", "no"}
    | {"on", "or", "in", "my", "you", "april", "june", "august", "test"}
    | {"user", "admin", "guest", "customer", "support", "team", "agent"}
)
_CHINESE = re.compile(f"[{HAN}]")


class Name(Kind):
    """A person's name. Each word has its own stand-in, so first, last and full name agree."""

    name = "name"
    fields = re.compile(
        f"{_SURELY.pattern}|{_OF_A_PERSON.pattern}|{_PART.pattern}|^{_OF_ANYTHING.pattern}$"
    )
    # Dana Roe <dana@shop.test>, where a header's value or an address list's item starts.
    shape = re.compile(
        r"(?:^|(?<=[\n\"])|(?<=[:,] ))(?P<value>[A-Z][a-z'-]{1,20}(?: [A-Z][A-Za-z'-]{1,20}){1,2})"
        r'"? <[^\s<>@]{1,64}@'
    )
    collides = True

    def find(self, text: str) -> Iterator[Span]:
        for start, end in super().find(text) if "@" in text else ():
            yield from ((start + a, start + b) for a, b in self.units(text[start:end]))

    def claims(self, place: Place, value: str) -> bool:
        if "@" in value or len(value) > 80:
            return False
        if _SURELY.search(place.field):
            return True
        if _PART.match(place.field):
            return place.owner in ("name", "names")
        if re.search(r"[\d_/:]", value):  # a login, a tool or a file
            return False
        is_full_name = bool(_FULL_NAME.fullmatch(value)) and (" " in value or not value.isascii())
        if not _OF_ANYTHING.fullmatch(place.field):
            is_named = place.field.endswith("name") and not re.search("user_?name", place.field)
            return is_named or is_full_name
        siblings = {snake(name) for name in islice(place.siblings, MOST_SIBLINGS)}
        if siblings & _THING_SIBLINGS or _ORGANIZATION.search(place.owner):
            return False
        is_person = (
            _OF_A_PERSON.search(place.owner)
            or (is_full_name and _HAS_A_PERSONS_NAME.search(place.owner))
            or any(map(_PERSONAL_SIBLING.fullmatch, siblings))
        )
        if place.field.startswith("full") and (is_full_name or " " in value):
            return True
        return bool(is_person) and (not value.islower() or " " in value)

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
        if not _CHINESE.match(value):
            return self.respell(vocabulary.english_name(random), value)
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
            return len(value) > 2 or not _LABEL.search(place.field)
        if value.lower() in _EVERYDAY_WORDS or _LABEL.search(place.field):
            return False
        return stand_in.isupper() and len(value) > 3 if value.isupper() else value[0].isupper()
