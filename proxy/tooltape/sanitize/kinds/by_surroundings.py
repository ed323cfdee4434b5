"""Personal values in fields whose own name is too plain to tell: `number`, `from`, `building`."""

import re
from functools import lru_cache

from tooltape.sanitize.kinds import name_guesses
from tooltape.sanitize.kinds.kind import digits_of
from tooltape.sanitize.kinds.surroundings import Sign, fields_beside, signs_beside, types_beside
from tooltape.sanitize.place import Place

_HOUSE = re.compile(
    r"(^|_)(house|building|street|door|flat|apartment)_?(number|no|nr|num|name)(_or_name|_suffix)?$"
)
_ADDRESS_LINE = re.compile(
    r"(address_?)?lines?_?(\d|one|two)?|house|building|apartment|apt|flat|unit|suite|number|via"
    r"|premises?|thoroughfare|road|complemento?|formatted|detail|landmark|extended|门牌号?"
)
_ADDRESS_BLOCK = re.compile(r"(address(es)?|addr|地址)(_(info|details?))?$")
_PARTY = re.compile(
    r"from|to|recipient(_id)?|sender|caller|called|callee|destination|contact|wa_id|receiver"
)
_OF_A_PHONE = re.compile(r"(^|_)(phone|mobile|telephone)s?(_|$)")
_PHONE_FORM = re.compile(
    r"(national|international|local|subscriber|full|raw|formatted)(_(number|format))?|e164|number"
    r"|home|work"
)
_PHONE_FIELD = re.compile(r"(phone|mobile|tel)(_number)?_(home|work|mobile|e164|raw|formatted|alt)")
_DIALLED = re.compile(r"\+?[\d ().-]{7,24}")
_ID_FIELD = re.compile(
    r"(^|_)(identity|identification|personal_id(entity)?|tax(payer)?|licen[cs]e|social_insurance)"
    r"_(number|no)$"
)
_OF_A_DOCUMENT = re.compile(
    r"(^|_)(identification|identity|id_(number|document)|passport|drivers?_licen[cs]e|national_id"
    r"|ssn|cpf|tax_id)s?$"
)
_NUMBER = re.compile(r"(document_|doc_)?(number|no)|document")


@lru_cache(maxsize=8192)
def may_be_told(field: str) -> bool:
    """False if `kind_told_by` can say nothing of this field."""
    whole = (_ADDRESS_LINE, _PARTY, _PHONE_FORM, _PHONE_FIELD, _NUMBER)
    return bool(
        name_guesses.may_hold_a_name(field)
        or _HOUSE.search(field)
        or _ID_FIELD.search(field)
        or any(pattern.fullmatch(field) for pattern in whole)
    )


def kind_told_by(place: Place, value: str) -> str | None:
    """The name of a kind."""
    if len(value) > 200 or not may_be_told(place.field):
        return None
    if _is_an_id_number(place, value):
        return "national_id"
    if _DIALLED.fullmatch(value) and _is_a_phone(place, value):
        return "phone"
    if _is_an_address_line(place, value):
        return "address"
    return "name" if name_guesses.is_a_name(place, value) else None


def _is_an_id_number(place: Place, value: str) -> bool:
    if len(value) > 24 or len(digits_of(value)) < 6:
        return False
    if _ID_FIELD.search(place.field):
        return True
    return bool(_NUMBER.fullmatch(place.field)) and any(
        map(_OF_A_DOCUMENT.search, [place.owner, *types_beside(place)])
    )


def _is_a_phone(place: Place, value: str) -> bool:
    field, digits = place.field, digits_of(value)
    if len(digits) < 7:
        return False
    if field == "wa_id" or _PHONE_FIELD.fullmatch(field):
        return True
    if _PHONE_FORM.fullmatch(field):
        return any(map(_OF_A_PHONE.search, [place.owner, *types_beside(place)]))
    if not (_PARTY.fullmatch(field) and value.isdecimal() and 11 <= len(digits) <= 13):
        return False
    if field == "recipient_id" and "status" not in place.siblings:  # WhatsApp's receipts have one
        return False
    import phonenumbers  # slow to import, and most runs never get here

    try:  # with a country code but no plus, as messaging services write it
        return phonenumbers.is_valid_number(phonenumbers.parse(f"+{digits}"))
    except phonenumbers.NumberParseException:
        return False


def _is_an_address_line(place: Place, value: str) -> bool:
    if "@" in value or "://" in value or not any(map(str.isalnum, value)):
        return False
    if _HOUSE.search(place.field):
        return True
    if not _ADDRESS_LINE.fullmatch(place.field):
        return False
    if _ADDRESS_BLOCK.search(place.owner):
        return True
    # An order or a forecast has a city too, and a `number` or a `unit` of its own.
    if place.field in ("number", "unit"):
        return len(value) <= 5 and "street" in fields_beside(place)
    is_plain = place.field in ("detail", "formatted", "via", "lines", "line")
    return not is_plain and bool(signs_beside(place) & Sign.ADDRESS)
