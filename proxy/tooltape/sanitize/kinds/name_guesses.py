"""Names in fields that no list foresees. The less a field says, the more its value must.

    "agent_name": "Oyelaran Tunde"    a role: whatever is written like a name, and reads as no thing
    "depositor_name": "Jill Chill"    a role by its ending: a listed word, or no plain one
    "return_name": "Tom Ward"         anything but a thing: a given name and a family name

A record's `name` or `display_value` is judged by the field around it in the same way.
"""

import re
from functools import lru_cache

from tooltape.sanitize.kinds import name_fields
from tooltape.sanitize.kinds.name_values import (
    has_a_listed_word,
    has_no_plain_word,
    is_full_name,
    is_listed_name,
    is_lone_name,
    names_no_person,
    reads_as_a_thing,
)
from tooltape.sanitize.kinds.surroundings import (
    Sign,
    fields_beside,
    has_contact_beside,
    signs_beside,
)
from tooltape.sanitize.place import Place

_NAME = re.compile(
    r"(?:(?P<before>\w+?)_?)??(?:(?:full|display|public|short)_?)?name"
    r"(?:_(?:(?:of|de|do|del|du|on)_)?(?P<after>\w+))?"
)
_CAPTIONS = frozenset({"display_value", "display", "label"})
_FILLER = re.compile(r"(_(ref|id|info|details?|data|snapshot|list|\d+))+$")
_STAFF = re.compile(
    r"(^|_)(agent|manager|staff|rep|pax|poc|occupant|resident|nurse|coach|tutor|instructor|cashier"
    r"|recruiter|interviewer|worker|colleague|friend|mother|father|witness|nominee|officer|chef"
    r"|director|advis[eo]r|consultant|assessor|sales_?(person|man)|responsible|remitter)s?$"
)
_DOER = re.compile(r"(\w{3}([eo]r|ee|ist|ant|ent|ian|man|ney)|(^|_)(by|for|with)|[者人])s?$")
_PERSON_OR_FIRM = re.compile(
    r"(part(y|ie)|(^|_)account|server|provider|courier|dealer|sponsor|partner|individual)s?$"
)
_NO_DOER = re.compile(
    r"(browser|folder|container|cluster|printer|order|tier|header|filter|trigger|center|journey"
    r"|parameter|manufacturer|publisher|retailer|employer|issuer|chapter|character|distributor"
    r"|counter|computer|locker|colou?r|flavou?r|sector|floor|monitor|connector|event|ment|acquirer"
    r"|content|list|tenant|plant|artist|theater|insurer|processor|number|layer|(^|_)item|address)s?$"
)


@lru_cache(maxsize=8192)
def may_hold_a_name(field: str) -> bool:
    """False if `is_a_name` can say nothing of this field."""
    return bool(
        _NAME.fullmatch(field)
        or field in _CAPTIONS
        or _STAFF.search(field)
        or ("address" not in field and name_fields.is_perhaps_a_role(field))
    )


def is_a_name(place: Place, value: str) -> bool:
    if len(value) > 80 or not (value.isalpha() or is_full_name(value)) or value.islower():
        return False
    if names_no_person(value) or not may_hold_a_name(field := place.field):
        return False
    named = _NAME.fullmatch(field)
    whose = (named["after"] or named["before"]) if named else field
    if not whose or field in _CAPTIONS:
        if name_fields.is_of_no_person(place):
            return False
        whose = _FILLER.sub("", place.owner)
        return _fits_a_role(whose, value)
    if name_fields.is_a_thing(whose) or field in ("username", "hostname", "filename"):
        return False
    if _is_told_by_neighbours(place, whose) and is_full_name(value) and not reads_as_a_thing(value):
        return True
    if not named:  # `from` and `to` are as often towns
        return bool(_STAFF.search(whose)) and _fits_a_role(whose, value)
    if whose.endswith("account") and signs_beside(place) & Sign.ORGANIZATION:
        return False
    if _NO_DOER.search(whose):
        return False
    return _fits_a_role(whose, value) or is_listed_name(value)


def _fits_a_role(noun: str, value: str) -> bool:
    if name_fields.is_a_role(noun) or _STAFF.search(noun):
        return not reads_as_a_thing(value) if is_full_name(value) else is_lone_name(value)
    if name_fields.is_a_thing(noun) or _NO_DOER.search(noun):
        return False
    if name_fields.is_perhaps_a_role(noun) or _PERSON_OR_FIRM.search(noun):
        return has_a_listed_word(value)
    return bool(_DOER.search(noun)) and (has_a_listed_word(value) or has_no_plain_word(value))


def _is_told_by_neighbours(place: Place, whose: str) -> bool:
    """`supplied_name` beside `supplied_email`, and `account_name` beside an account's number."""
    beside = fields_beside(place)
    if whose.endswith("account"):
        is_at_a_bank = signs_beside(place) & Sign.BANK or beside & {"bank_name", "bank_code"}
        return bool(is_at_a_bank) and "industry" not in beside
    if whose == place.field == "client":
        return has_contact_beside(place)
    return (whose in ("operator", "card") and whose != place.field) or any(
        f"{whose}_{contact}" in beside for contact in ("email", "phone", "mobile", "email_address")
    )
