"""Whether a field holds a person's name.

Some fields say so themselves (`last_name`), and some name a role (`payer`, `signed_by`), which a
company can play too. A plain `name` is whatever its record is: see `surroundings`.
"""

import re
from functools import lru_cache

from tooltape.sanitize.kinds.kind import HAN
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
    r"|attention|attn|care_of|(?<!sort_)(?<!order_)(?<!group_)[a-z]{2,20}(ed|en|id|nt)_(by|to)"
    r"|客户|用户|顾客|乘客|(紧急)?联系人|[收寄发]件人|收货人|患者|病人|就诊人|监护人|申请人"
    r"|[收付借]款人|持卡人|开户人|户名|投保人|被保险人|负责人|经办人|签收人|处理人|创建人)s?"
)
# As often a program or a firm, so it takes a full name.
_PERHAPS_A_PERSON = re.compile(
    r"(^|_)(billing|shipping|card|from|to|cc|bcc|reply_to|bill_to|ship_to|agent|admin|manager|actor"
    r"|operator|staff|client|host|rep|responder|seller|bank_account|destination|\w*address)s?$"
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
_NO_PERSON = re.compile(
    r"(^|_)(org|organi[sz]ation|compan(y|ie)|business(e)?|shop|store|merchant|hotel|restaurant|brand"
    r"|vendor|supplier|carrier|bank|branch(e)?|warehouse|office|venue|school|department|dept|team"
    r"|group|queue|inbox(e)?|mailbox(e)?|channel|workspace|project|app|application|bot(_profile)?"
    r"|integration|service|campaign|template|product|plan|file|attachment|event_type)s?$"
)
_NOT_IN_A_NAME = re.compile(
    r"(?i:\b(inc|llc|llp|ltd|ltda|limited|gmbh|corp|corporation|company|plc|pty|pvt|sarl|holdings"
    r"|group|partners|associates|industries|enterprises|technologies|solutions|systems|software|labs"
    r"|logistics|consulting|services?|bank|insurance|university|hospital|clinic|foundation|store"
    r"|shop|studio|hotel|cafe|office|warehouse|headquarters|team|support|helpdesk|desk|billing"
    r"|department|notifications|newsletter|automation|integration|assistant|chatbot|bot|checking"
    r"|savings|ооо)\b)| & (Co|Sons)\b|[a-z],? (AG|B\.?V|S\.?A\.?S?|S\.?[Rr]\.?[Ll]|AB|Oy|Co)\.?$"
    r"|公司|集团|银行|旗舰店|客服|团队|机器人|助手|株式会社|有限会社|주식회사"
)
_WITH_AFFILIATION = re.compile(r"[(|@]| [-–] | (from|at|via) |, \w+ \w")
_NOBODY = re.compile(
    r"((the|system|admin(istrator)?|user|customer|visitor|guest|unassigned|deleted|unknown|default"
    r"|anonymous|agent|api|web|main|primary|home|work|none)( |$))+",
    re.IGNORECASE,
)
_FULL_NAME = re.compile(
    rf"[{HAN}]{{2,4}}|[{HAN}]+(?:·[{HAN}]+)+"
    r"|(?:(?:(?:v[ao]n|de[lnr]?|d[aiou]s?|l[ae]|bin|binti|al|el|y)[ -]){0,2}"
    r"[^\W\d_a-z][^\W\d_]*+[.,'’-]{0,2} ?){1,6}+"
)
FIELDS = re.compile(
    f"{_SURELY.pattern}|{_OF_A_PERSON.pattern}|{_PART.pattern}|^({_OF_ANYTHING.pattern})$"
)


def holds_a_name(place: Place, value: str) -> bool:
    field = place.field
    if "@" in value or len(value) > 80:
        return False
    if _SURELY.search(field):
        if field.endswith(("nickname", "nick_name", "legal_name")):  # of a price, a card, a firm
            return not (_names_no_person(value) or signs_beside(place) & Sign.THING)
        return "bot" not in types_beside(place)
    if _PART.match(field):
        return place.owner.endswith(("name", "names"))
    if re.search(r"[\d_/:]", value) or _names_no_person(value):  # a login, a tool or a file
        return False
    if not _OF_ANYTHING.fullmatch(field):
        is_named = "name" in field and not re.search("user_?name", field)
        return is_named or _is_full_name(value)
    if is_of_no_person(place):
        return False
    if field.startswith(("full", "formatted")) and (" " in value or _is_full_name(value)):
        return True
    if value.islower() and " " not in value:
        return False
    if _is_a_person(place) or has_contact_beside(place):
        return True
    is_likely = _PERHAPS_A_PERSON.search(place.owner) or signs_beside(place) & (
        Sign.CARD | Sign.BANK
    )
    return bool(is_likely) and _is_full_name(value)


@lru_cache(maxsize=8192)
def may_hold_a_name(field: str) -> bool:
    """Whether `is_named_by_neighbours` could hold for a field that is none of FIELDS."""
    return bool(_PREFIXED.fullmatch(field) or _PERHAPS_A_PERSON.fullmatch(field))


def is_named_by_neighbours(place: Place, value: str) -> bool:
    """`supplied_name` beside `supplied_email`, and `account_name` beside an account's number."""
    if len(value) > 80 or not _is_full_name(value) or _names_no_person(value):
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


def _is_a_person(place: Place) -> bool:
    if "merchant_id" in fields_beside(place):
        return False
    return bool(
        _OF_A_PERSON.search(place.owner)
        or signs_beside(place) & Sign.PERSON
        or any(each in ("individual", "lead", "contact", "person") for each in types_beside(place))
    )


def _is_full_name(value: str) -> bool:
    is_several_words = " " in value or not (value.isascii() or value[0].isupper())
    return is_several_words and bool(_FULL_NAME.fullmatch(value))


def _names_no_person(value: str) -> bool:
    if _NOBODY.fullmatch(value):
        return True
    if _WITH_AFFILIATION.search(value):  # "Ana Reyes (Acme Support)"
        return False
    return bool(_NOT_IN_A_NAME.search(value) or re.fullmatch(r"\w+ & \w+", value))
