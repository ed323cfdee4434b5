"""Whether a field holds a person's name."""

import re
from itertools import islice

from tooltape.sanitize.kinds.kind import HAN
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
_FULL_NAME = re.compile(
    rf"[{HAN}]{{2,4}}|[{HAN}]+(?:·[{HAN}]+)+|(?:[^\W\d_a-z][^\W\d_]*[.,'’-]{{0,2}} ?){{2,5}}+"
)
FIELDS = re.compile(
    f"{_SURELY.pattern}|{_OF_A_PERSON.pattern}|{_PART.pattern}|^{_OF_ANYTHING.pattern}$"
)


def holds_a_name(place: Place, value: str) -> bool:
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
