"""The kinds of sensitive value. A new kind of personal data is one file and one line here."""

from functools import lru_cache

from tooltape.sanitize.kinds.address import Address
from tooltape.sanitize.kinds.bank_account import BankAccount
from tooltape.sanitize.kinds.birth_date import BirthDate
from tooltape.sanitize.kinds.card import Card
from tooltape.sanitize.kinds.coordinates import Coordinates
from tooltape.sanitize.kinds.email import Email
from tooltape.sanitize.kinds.ip_address import IpAddress
from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.kinds.name import Name
from tooltape.sanitize.kinds.national_id import NationalId
from tooltape.sanitize.kinds.phone import Phone
from tooltape.sanitize.kinds.secret import COOKIE, CREDENTIAL, CURSOR, TOKEN, may_be_secret
from tooltape.sanitize.place import Place

PERSONAL: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        Email(),
        NationalId(),
        Card(),
        BankAccount(),
        Phone(),
        BirthDate(),
        IpAddress(),
        Coordinates(),
        Address(),
        Name(),
        Kind(),
    )
}
KINDS: dict[str, Kind] = PERSONAL | {k.name: k for k in (CREDENTIAL, TOKEN, COOKIE, CURSOR)}


@lru_cache(maxsize=8192)
def kinds_by_field(field: str) -> tuple[Kind, ...]:
    return tuple(kind for kind in PERSONAL.values() if kind.fields and kind.fields.search(field))


def may_be_sensitive(name: str) -> bool:
    """False if no value is replaced for standing under this name, unless a setting says so."""
    field = Place(name).field
    return bool(kinds_by_field(field)) or may_be_secret(name, field)
