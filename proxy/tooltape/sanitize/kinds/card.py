import re
from random import Random

from stdnum import luhn

from tooltape.sanitize.kinds.kind import Kind, digits_of, random_digits, with_digits
from tooltape.sanitize.place import Place

_BRANDS = re.compile(
    r"4\d{15}(\d{3})?|(5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}|6[0245]\d{14,17}"
)
_ONE_NUMBER = re.compile(r"\s*(\d[ -]?){12,19}\s*")


class Card(Kind):
    name = "card"
    fields = re.compile(r"(^|_)((credit|debit)?card|cc|pan)_?(number|num|no)?$|^number$|卡号$")
    shape = re.compile(
        r"(?<![0-9A-Za-z_])(?<![0-9A-Za-z][-.])[2-6][0-9]{3}"
        r"(?:[0-9]{10,15}|([ -])[0-9]{4}\1[0-9]{4}\1[0-9]{4}(?:\1[0-9]{3}(?![0-9/]))??"
        r"|[ -][0-9]{6}[ -][0-9]{4,5})(?![0-9A-Za-z_]|[-.][0-9])"
    )
    resembles_ids = True
    is_number = True

    def claims(self, place: Place, value: str) -> bool:
        if not _ONE_NUMBER.fullmatch(value):
            return False
        return place.field != "number" or "card" in place.owner or self.confirms(value)

    def confirms(self, candidate: str) -> bool:
        digits = digits_of(candidate)
        return bool(_BRANDS.fullmatch(digits) and luhn.is_valid(digits))

    def identity(self, value: str) -> str:
        return digits_of(value) or value

    def invent(self, value: str, random: Random) -> str:
        digits = digits_of(value)
        if len(digits) < 12:
            return super().invent(value, random)
        # What a receipt may show stays, so `last4`, `bin` and "ending in 4242" agree anywhere.
        head, tail = digits[: 6 if len(digits) >= 15 else 2], digits[-4:]
        middle = random_digits(len(digits) - len(head) - len(tail) - 1, random)
        numbers = (f"{head}{middle}{digit}{tail}" for digit in range(10))
        return with_digits(value, next(filter(luhn.is_valid, numbers)))
