"""What a record is, by the fields that it has and by their values.

    {"name": "Ana Reyes", "reach": "ana@mail.test"}              it has a contact: a person
    {"name": "Morgan Stanley", "phone": …, "industry": "Bank"}   an organization all the same
    {"number": "12", "city": "Lyon", "postcode": "69001"}        an address

Evidence must outlast sanitizing, or a second pass would judge otherwise. That a value is an e-mail
address does; that it starts with `support@` does not.
"""

import re
from collections.abc import Mapping
from enum import Flag, auto
from functools import lru_cache
from itertools import islice

from tooltape.sanitize.field_words import field_of
from tooltape.sanitize.place import LONGEST_NAME, MOST_SIBLINGS, Place


class Sign(Flag):
    NONE = 0
    EMAIL = auto()
    PHONE = auto()
    PERSON = auto()
    """What only people have, such as a date of birth or an employer."""
    ORGANIZATION = auto()
    THING = auto()
    ADDRESS = auto()
    CARD = auto()
    BANK = auto()


_BY_FIELD = {
    Sign.EMAIL: r"((primary|work|personal|user)_)?e?_?mail(s|_address(es)?)?|邮箱",
    Sign.PHONE: r"((home|work|mobile|cell)_?)?((tele)?phones?|mobile|tel)(_(number|no)s?)?|msisdn"
    r"|wa_id|手机号?|电话",
    Sign.PERSON: r"dob|date_of_birth|birth_?(date|day)|ssn|gender"
    r"|(first|last|given|family|sur)_?name"
    r"|passport(_number)?|id_card|national_id|cpf|job_?title|salutation|nationality|lead_source"
    r"|employee_(no|id|number)|身份证号?|性别",
    Sign.ORGANIZATION: r"website|industry|(myshopify_)?domains?|domain_names|number_?of_?employees"
    r"|annual_?revenue|(opening|business)_hours|members?_count|num_members|merchant_id|mcc",
    Sign.THING: r"sku|price|unit_amount|arguments|parameters|input_schema",
    Sign.ADDRESS: r"(\w+_)?(city|town|post(al)?_?code|zip(_?code)?|street(_?name)?)|locality|城市",
    Sign.CARD: r"(cc|card)_?(number|num|no)|pan|exp(iry|iration|ire)?_?(month|year)",
    Sign.BANK: r"iban|account_(number|no)|sort_code|routing_number|ifsc",
}
_FIELD_SIGNS = [(sign, re.compile(pattern)) for sign, pattern in _BY_FIELD.items()]
_EMAIL = re.compile(r"(mailto:)?[^\s@/:]{1,64}@[\w.-]{1,80}\.[A-Za-z]{2,24}")
_PHONE = re.compile(r"(tel:|whatsapp:)?\+[1-9][\d ().-]{8,20}")
_TYPE_FIELDS = ("type", "Type", "object", "kind", "__typename", "accountType", "entity_type")


@lru_cache(maxsize=1024)
def _by_fields(names: tuple[str, ...]) -> tuple[frozenset[str], Sign]:
    fields = frozenset(field_of(name[-LONGEST_NAME:]) for name in names)
    signs = Sign.NONE
    for sign, pattern in _FIELD_SIGNS:
        if any(map(pattern.fullmatch, fields)):
            signs |= sign
    return fields, signs


def fields_beside(place: Place) -> frozenset[str]:
    return _by_fields(tuple(islice(place.siblings, MOST_SIBLINGS)))[0]


def signs_beside(place: Place) -> Sign:
    return _by_fields(tuple(islice(place.siblings, MOST_SIBLINGS)))[1]


def has_contact_beside(place: Place) -> bool:
    """Whether an e-mail address or a phone number stands in its record, under whatever name."""
    if signs_beside(place) & (Sign.EMAIL | Sign.PHONE):
        return True
    values = place.siblings.values() if isinstance(place.siblings, Mapping) else ()
    return any(
        isinstance(value, str) and (_EMAIL.fullmatch(value) or _PHONE.fullmatch(value))
        for value in islice(values, MOST_SIBLINGS)
    )


def types_beside(place: Place) -> list[str]:
    """What its record says that it is, as in `"type": "team"`, in snake case."""
    if not isinstance(record := place.siblings, Mapping):
        return []
    types = [record.get(name) for name in _TYPE_FIELDS]
    if isinstance(attributes := record.get("attributes"), Mapping):  # Salesforce
        types.append(attributes.get("type"))
    if record.get("is_bot") is True or record.get("bot") is True:
        types.append("bot")
    return [field_of(each) for each in types if isinstance(each, str) and len(each) < 40]
