"""Whether a field holds a person's name.

Some fields say so themselves (`last_name`), and some name a role (`payer`, `signed_by`), which a
company can play too. A plain `name` is whatever its record is: see `surroundings`.
"""

import re
from functools import lru_cache

from tooltape.sanitize.kinds.name_values import (
    is_full_name,
    is_listed_name,
    names_no_person,
    reads_as_a_thing,
)
from tooltape.sanitize.kinds.surroundings import (
    Sign,
    fields_beside,
    has_contact_beside,
    signs_beside,
    types_beside,
)
from tooltape.sanitize.place import Place

_PERSON = (
    r"(customer|user|contact|recipient|receiver|consignee|sender|(card|account|policy)?_?holder|buyer"
    r"|passenger|travell?er|guest|patient|employee|member|student|candidate|applicant|attendee|owner"
    r"|author|assignee|requester|payer|payee|beneficiary|driver|subscriber|person|people|profile|me"
    r"|committer|linkman|billing_(details|address)|shipping_address|(bill|ship)(ing|_to)(?=_)"
    r"|guardian|next_of_kin|spouse|borrower|guarantor|insured|consumer|shopper|purchaser|debtor"
    r"|reporter|creator|submitter|requestor|approver|reviewer|commenter|signer|signatory|caller"
    r"|visitor|invitee|organizer|participant|collaborator|follower|watcher|lead|prospect|donor"
    r"|supervisor|representative|technician|doctor|physician|teacher|rider|claimant|addressee"
    r"|attention|attn|care_of|[a-z]{2,20}(ed|en|id|nt)_by"
    r"|(assigned|delivered|addressed|issued|billed|shipped|escalated|sold|paid|sent|reports)_to"
    r"|客户|用户|顾客|乘客|(紧急)?联系人|[收寄发]件人|收货人|患者|病人|就诊人|监护人|申请人"
    r"|[收付借]款人|持卡人|开户人|户名|投保人|被保险人|负责人|经办人|签收人|处理人|创建人)s?"
)
# As often a program or a firm, so it takes a full name.
_PERHAPS_A_PERSON = re.compile(
    r"(^|_)(billing|shipping|card|from|to|cc|bcc|reply_to|bill_to|ship_to|agent|admin|manager|actor"
    r"|operator|staff|client|host|rep|responder|seller|bank_account|\w*address)s?$"
    r"|[a-z](recipient|customer|contact)s?$"
)
_SURELY = re.compile(
    r"(^|_)(first|last|given|family|middle|maiden|sur|fore|nick|real|legal|preferred)_?names?"
    r"(_(normalized|kana|kanji|en|local|\d))?$|name_on_(card|account)$"
    r"|^[fl]name$|_nick$|(姓名|名字|姓氏|昵称)$|^[姓名]$"
)
_OF_A_PERSON = re.compile(
    rf"(^|_){_PERSON}(_?((full|display|profile)_?)?name)?$|^name_((of|de|do|del|du)_)?{_PERSON}$"
)
_PART = re.compile("^(first|last|given|family|middle)$")
_OF_ANYTHING = re.compile(
    r"((full|display|formatted|en|english|cn|local|short|public|global|push|notify)_?)?name"
    r"(_(normalized|en|cn|kana|kanji|pinyin))?|alias|nick|이름|名前"
)
_PREFIXED = re.compile(r"(\w+?)_(?:full_|display_)?name")
_ORGANIZATION = re.compile(r"(^|_)(org|organi[sz]ation|compan(y|ie)|shop|store|merchant|hotel)s?$")
_NO_PERSON = re.compile(
    rf"{_ORGANIZATION.pattern}|(^|_)(business(e)?|restaurant|brand"
    r"|vendor|supplier|carrier|bank|branch(e)?|warehouse|office|venue|school|department|dept|team"
    r"|group|queue|inbox(e)?|mailbox(e)?|channel|workspace|project|app|application|bot(_profile)?"
    r"|integration|service|campaign|template|product|plan|file|attachment|event_type)s?$"
)
_NAMED_AFTER_PEOPLE = re.compile(
    r"(^|_)(line_item|item_data|variant|variation|collection|cit(y|ie)|place|location|airport|station"
    r"|street|model|font|theme|voice|book|album|movie|tag|label|categor(y|ie)|component)s?$"
)
_ALWAYS_PEOPLE = ("customer", "recipient", "passenger", "patient", "guest", "cardholder", "payer")
FIELDS = re.compile(
    f"{_SURELY.pattern}|{_OF_A_PERSON.pattern}|{_PART.pattern}|^({_OF_ANYTHING.pattern})$"
)


def holds_a_name(place: Place, value: str) -> bool:
    field = place.field
    if "@" in value or len(value) > 80:
        return False
    if _SURELY.search(field):
        if field.endswith(("nickname", "nick_name", "legal_name")):  # of a price, a card, a firm
            return not (names_no_person(value) or signs_beside(place) & Sign.THING)
        return "bot" not in types_beside(place)
    if _PART.match(field):
        return place.owner.endswith(("name", "names"))
    if re.search(r"[\d_/:]", value) or names_no_person(value):  # a login, a tool or a file
        return False
    if not _OF_ANYTHING.fullmatch(field):
        is_named = "name" in field and not re.search("user_?name", field)
        if is_named or not is_full_name(value):
            return is_named
        return field in _ALWAYS_PEOPLE or not reads_as_a_thing(value)
    if is_of_no_person(place):
        return _is_a_member(place, value)
    if field.startswith(("full", "formatted")) and (" " in value or is_full_name(value)):
        return True
    if value.islower() and " " not in value:
        return False
    signs = signs_beside(place)
    if _is_a_person(place) or signs & (Sign.EMAIL | Sign.PHONE):
        return True
    is_likely = _PERHAPS_A_PERSON.search(place.owner) or signs & (Sign.CARD | Sign.BANK)
    if (is_likely and is_full_name(value)) or has_contact_beside(place):
        return not reads_as_a_thing(value)
    return not _NAMED_AFTER_PEOPLE.search(place.owner) and is_listed_name(value)


@lru_cache(maxsize=8192)
def may_hold_a_name(field: str) -> bool:
    """Whether `is_named_by_neighbours` could hold for a field that is none of FIELDS."""
    return bool(_PREFIXED.fullmatch(field) or _PERHAPS_A_PERSON.fullmatch(field))


def is_named_by_neighbours(place: Place, value: str) -> bool:
    """`supplied_name` beside `supplied_email`, and `account_name` beside an account's number."""
    if len(value) > 80 or not is_full_name(value) or names_no_person(value):
        return False
    if reads_as_a_thing(value):
        return False
    beside = fields_beside(place)
    if not (prefixed := _PREFIXED.fullmatch(place.field)):
        return f"{place.field}_email" in beside or (
            place.field in ("agent", "manager", "rep", "client") and has_contact_beside(place)
        )
    whose = prefixed[1]
    if _NO_PERSON.search(whose):
        return False
    if whose.endswith("account"):
        return bool(signs_beside(place) & Sign.BANK) and "industry" not in beside
    return whose in ("agent", "manager", "staff", "rep", "operator", "card") or any(
        f"{whose}_{contact}" in beside for contact in ("email", "phone", "mobile", "email_address")
    )


def is_of_no_person(place: Place) -> bool:
    """Whether its record is plainly an organization or a thing."""
    signs, types, owner = signs_beside(place), types_beside(place), place.owner
    if any(map(_NO_PERSON.fullmatch, types)):
        return not signs & Sign.PERSON or "bot" in types
    if signs & Sign.PERSON or any(map(_OF_A_PERSON.search, types)):
        return False
    if _NO_PERSON.search(owner) or (signs & Sign.THING and not _OF_A_PERSON.search(owner)):
        return True
    if owner in ("account", "accounts") or "account" in types:  # a CRM's firm, or someone's login
        return bool(signs & Sign.ORGANIZATION or not signs & (Sign.EMAIL | Sign.BANK))
    has_employer = bool(fields_beside(place) & {"company", "username", "login"})
    return bool(signs & Sign.ORGANIZATION) and not has_employer and not _is_a_person(place)


def _is_a_member(place: Place, value: str) -> bool:
    """What stands in a `team` or a `file` may be the people that it lists."""
    signs, owner = signs_beside(place), place.owner
    if _ORGANIZATION.search(owner) or not _NO_PERSON.search(owner) or signs & Sign.THING:
        return False
    if signs & Sign.ORGANIZATION or any(map(_NO_PERSON.fullmatch, types_beside(place))):
        return False
    is_told = place.field.startswith("full") or signs & (Sign.EMAIL | Sign.PHONE)
    return bool(is_told) and not value.islower() and not reads_as_a_thing(value)


def _is_a_person(place: Place) -> bool:
    if "merchant_id" in fields_beside(place):
        return False
    return bool(
        _OF_A_PERSON.search(place.owner)
        or signs_beside(place) & Sign.PERSON
        or any(each in ("individual", "lead", "contact", "person") for each in types_beside(place))
    )
