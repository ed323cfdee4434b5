"""Whether a field holds a person's name.

Some fields say so themselves (`last_name`), and some name a role (`payer`, `signed_by`), which a
company can play too. A plain `name` is whatever its record is: see `surroundings`.
"""

import re

from tooltape.sanitize.kinds.name_values import (
    ends_like_a_thing,
    has_a_listed_word,
    is_full_name,
    is_listed_name,
    is_lone_name,
    is_made_of_words,
    names_no_person,
    reads_as_a_thing,
    starts_with_a_given_name,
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
    r"|(^|_)name_(at|as_per|as_on|as_in|on|in)_(bank|pan|id|passport|document|licen[cs]e|ticket)$"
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
_ORGANIZATION = re.compile(r"(^|_)(org|organi[sz]ation|compan(y|ie)|shop|store|merchant|hotel)s?$")
_NO_PERSON = re.compile(
    rf"{_ORGANIZATION.pattern}|(^|_)(business(e)?|restaurant|brand"
    r"|vendor|supplier|carrier|bank|branch(e)?|warehouse|office|venue|school|department|dept|team"
    r"|group|queue|inbox(e)?|mailbox(e)?|channel|workspace|project|app|application|bot(_profile)?"
    r"|integration|service|campaign|template|product|plan|file|attachment|event_type)s?$"
)
_NAMED_AFTER_PEOPLE = re.compile(
    r"(^|_)(line_item|item_data|variant|variation|collection|cit(y|ie)|place|location|airport|station"
    r"|street|model|font|theme|voice|book|album|movie|tag|label|categor(y|ie)|component"
    r"|article|sku|style|design|room|property|listing|building|site|stop|hub|region|area|unit"
    r"|district|county|state|province|country|town|zone|route|vessel|course|track|song|game"
    r"|deal|opportunity|board|space|program|package|offer|producto|produto|produit)s?$"
)
_NEVER_OF_PEOPLE = frozenset(
    {"sku", "price", "arguments", "parameters", "input_schema", "website", "industry"}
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
            is_of_a_thing = is_a_thing(place.owner) and reads_as_a_thing(value)
            return not (is_of_a_thing or names_no_person(value) or signs_beside(place) & Sign.THING)
        return "bot" not in types_beside(place)
    if _PART.match(field):
        return place.owner.endswith(("name", "names"))
    if re.search(r"[\d_/:]", value) or names_no_person(value):  # a login, a tool or a file
        return False
    if not _OF_ANYTHING.fullmatch(field):
        is_named = "name" in field and not re.search("user_?name", field)
        if is_named:
            is_a_firm = is_made_of_words(value) or ends_like_a_thing(value)
            return field.startswith(_ALWAYS_PEOPLE) or not is_a_firm
        if not is_full_name(value):
            return "name" not in field and is_lone_name(value)
        return field in _ALWAYS_PEOPLE or not reads_as_a_thing(value)
    if is_of_no_person(place):
        return _is_a_member(place, value)
    if field.startswith(("full", "formatted")) and (" " in value or is_full_name(value)):
        return True
    if value.islower() and " " not in value:
        return False
    signs = signs_beside(place)
    if _is_a_person(place) or signs & (Sign.EMAIL | Sign.PHONE):
        is_sure = signs & Sign.PERSON or place.owner.startswith(_ALWAYS_PEOPLE)
        return bool(is_sure) or not (is_made_of_words(value) or ends_like_a_thing(value))
    is_likely = _PERHAPS_A_PERSON.search(place.owner) or signs & (Sign.CARD | Sign.BANK)
    if (is_likely and is_full_name(value)) or has_contact_beside(place):
        return not reads_as_a_thing(value)
    if _NAMED_AFTER_PEOPLE.search(place.owner):
        return False
    return is_listed_name(value) or bool(signs & Sign.ADDRESS and starts_with_a_given_name(value))


def is_a_role(noun: str) -> bool:
    return bool(_OF_A_PERSON.search(noun))


def is_perhaps_a_role(noun: str) -> bool:
    return bool(_PERHAPS_A_PERSON.search(noun))


def is_a_thing(noun: str) -> bool:
    return bool(_NO_PERSON.search(noun) or _NAMED_AFTER_PEOPLE.search(noun))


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
    if _ORGANIZATION.search(owner) or fields_beside(place) & _NEVER_OF_PEOPLE:
        return False
    is_full, is_role = place.field.startswith("full"), is_a_role(owner)
    if not (is_full or is_role or signs & (Sign.EMAIL | Sign.PHONE | Sign.PERSON)):
        return False
    if is_full:
        return not is_made_of_words(value) if " " in value else is_full_name(value) or is_role
    if value.islower() and " " in value:
        value = value.title()
    types = types_beside(place)
    if "account" in (owner, *types) or any(map(_NO_PERSON.fullmatch, types)):  # it says so itself
        return is_listed_name(value)
    if signs & Sign.ORGANIZATION and not is_role:
        return has_a_listed_word(value) or is_lone_name(value, or_family=False)
    return not value.islower() and not reads_as_a_thing(value)


def _is_a_person(place: Place) -> bool:
    beside = fields_beside(place)
    is_a_program = "version" in beside and beside <= {"name", "version", "comment", "title"}
    if is_a_program or "merchant_id" in beside:
        return False
    return bool(
        _OF_A_PERSON.search(place.owner)
        or signs_beside(place) & Sign.PERSON
        or any(each in ("individual", "lead", "contact", "person") for each in types_beside(place))
    )
