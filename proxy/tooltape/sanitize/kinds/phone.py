import re
from random import Random

from tooltape.sanitize.kinds.kind import Kind, digits_of, random_digits, with_digits
from tooltape.sanitize.place import Place

_REPLACED_DIGITS = 7
_ONE_NUMBER = re.compile(r"\s*\+?[\d\s().\-/]{7,24}")


class Phone(Kind):
    name = "phone"
    fields = re.compile(
        r"(^|_)((tele|cell|mobile)?phones?|mobile|tel|cell|fax|msisdn|whatsapp)_?(numbers?|num|no|\d)?$"
        r"|^((contact|caller|from|to)_)?number$|(手机|电话)号?码?$|联系方式$"
    )
    shape = re.compile(
        r"(?<![0-9A-Za-z_+])(?<![0-9A-Za-z][-.])(?:"
        r"\+[1-9](?:[ .()-]{0,2}[0-9]){7,14}"  # international
        r"|(?:1[ .-])?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[ .-])[0-9]{3}[ .-][0-9]{4}"  # NANP
        r"|(?:86)?1[3-9][0-9](?:[0-9]{8}|[ -][0-9]{4}[ -][0-9]{4})"  # Chinese mobile
        r"|１[３-９][０-９]{9}"  # the same, at full width
        r"|0(?:10|2[0-9]|[3-9][0-9]{2})-[2-9][0-9]{6,7}"  # Chinese landline
        r")(?![0-9A-Za-z_]|[-.][0-9])"
    )
    resembles_ids = True
    is_number = True

    def claims(self, place: Place, value: str) -> bool:
        if place.field == "number" and not (self.fields and self.fields.search(place.owner)):
            return False
        return bool(_ONE_NUMBER.fullmatch(value)) and len(digits_of(value)) >= _REPLACED_DIGITS

    def confirms(self, candidate: str) -> bool:
        if not candidate.startswith("+"):
            return True
        import phonenumbers  # slow to import, and most runs never get here

        return phonenumbers.is_possible_number_string(candidate, "ZZ")

    def identity(self, value: str) -> str:
        return digits_of(value)[-8:] or value  # the same with and without a country code

    def invent(self, value: str, random: Random) -> str:
        digits = digits_of(value)
        if len(digits) < _REPLACED_DIGITS:
            return super().invent(value, random)
        # Country and area codes stay, so the number still validates.
        line = random.choice("23456789") + random_digits(_REPLACED_DIGITS - 1, random)
        return with_digits(value, digits[:-_REPLACED_DIGITS] + line)
