import re
from collections.abc import Iterator
from functools import lru_cache
from random import Random

from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds.kind import Kind, Span, digits_of, random_digits, spans_of, with_digits
from tooltape.sanitize.kinds.number_cues import CONTACT, PHONE, cued_numbers, names_a_thing
from tooltape.sanitize.kinds.permutation import permuted
from tooltape.sanitize.place import Place

_REPLACED_DIGITS = 7
_ONE_NUMBER = re.compile(r"\s*\(?\+?[\d\s().\-/\u2011\u2013\uff0d]{7,24}")
_UNMISTAKABLE = re.compile(
    r"(?<![0-9A-Za-z_+])(?<![0-9A-Za-z][-.])(?:"
    r"\+[1-9](?:[ .()\u00a0\u2011-]{0,2}[0-9]){7,14}"  # international
    r"|(?:(?:00)?1[ .-])?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[ .-])[0-9]{3}[ .-][0-9]{4}"  # NANP
    r"|(?:86)?1[3-9][0-9](?:[0-9]{8}|[ -][0-9]{4}[ -][0-9]{4})"  # Chinese mobile
    r"|１[３-９][０-９]{9}"  # the same, at full width
    r"|0(?:10|2[0-9]|[3-9][0-9]{2})-[2-9][0-9]{6,7}"  # Chinese landline
    r")(?!(?!x[0-9])[0-9A-Za-z_]|[-.][0-9])"
)
_LIKELY = re.compile(
    r"(?:[78] ?)?\(\d{2,5}\) ?\d{3,5}(?:[ -]?\d{2,4}){1,2}"  # an area code in brackets
    r"|[6-9]\d{4} \d{5}|8[ -]9\d\d[ -]\d{3}[ -]\d\d[ -]\d\d"  # Indian and Russian mobiles
)
_LABEL_AFTER = re.compile(r"(?i) ?[(-] ?(?:mobile|cell|home|work|office|fax|whatsapp)\b")
_TRUNK_REGIONS = "GB FR DE NL BE CH AT SE FI IE AU NZ JP KR TW IN ID PH TH VN TR ZA NG KE IL AE UA"
_GROUP = re.compile(r"\d+")


@lru_cache(maxsize=1024)
def _is_written_as_a_phone(number: str) -> bool:
    """Whether it is valid in a country that dials 0 first, and has its area code set apart."""
    groups = _GROUP.findall(number)
    if number[0] != "0" or len(groups) < 2 or not 9 <= len("".join(groups)) <= 15:
        return False
    import phonenumbers  # slow to import, and most runs never get here

    for region in _TRUNK_REGIONS.split():
        try:
            parsed = phonenumbers.parse(number, region)
        except phonenumbers.NumberParseException:
            continue
        if number.startswith("00"):
            return groups[0] == f"00{parsed.country_code}" and phonenumbers.is_valid_number(parsed)
        usual = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
        if _GROUP.findall(usual)[0] == groups[0] and phonenumbers.is_valid_number(parsed):
            return True
    return False


class Phone(Kind):
    """Its last seven digits change, so national and international spellings agree."""

    name = "phone"
    fields = re.compile(
        r"(^|_)((tele|cell|mobile)?phones?|mobile|tel|cell|fax|msisdn|whatsapp|landline|e164"
        r"|telefoo?n[eo]?|celular|cellulare|movil|handy|mobil)_?(numbers?|nummer|num|no|nr|\d)?$"
        r"|(^|_)phone_(home|work|office|other)$|^((contact|caller|callback|from|to)_)?number$"
        r"|(手机|电话|電話|手機)[号號]?[码碼]?$|(联系方式|電話番号|전화번호|연락처|телефон)$"
    )
    shape = re.compile(r"\d(?:[^\w:]{0,3}\d){6}")
    resembles_ids = True
    is_number = True
    collides = True

    def claims(self, place: Place, value: str) -> bool:
        if place.field == "number" and not (self.fields and self.fields.search(place.owner)):
            return False
        return bool(_ONE_NUMBER.fullmatch(value)) and len(digits_of(value)) >= _REPLACED_DIGITS

    def find(self, text: str) -> Iterator[Span]:
        for start, end in spans_of(_UNMISTAKABLE, text):
            if self.confirms(text[start:end]) and not names_a_thing(text, start):
                yield start, end
        for (start, end), cue in cued_numbers(text):
            number = text[start:end]
            if not (_ONE_NUMBER.fullmatch(number) and 7 <= len(digits_of(number)) <= 15):
                continue
            if (known := _UNMISTAKABLE.match(text, start)) and self.confirms(known[0]):
                continue  # what follows it is another number
            is_grouped = number[0] == "0" or not number.isdigit()
            if cue == PHONE or (cue == CONTACT and is_grouped) or _LABEL_AFTER.match(text, end):
                yield start, end
            elif _LIKELY.fullmatch(number) or _is_written_as_a_phone(number):
                yield from () if names_a_thing(text, start) else [(start, end)]

    def confirms(self, candidate: str) -> bool:
        if not candidate.startswith("+"):
            return True
        import phonenumbers

        return phonenumbers.is_possible_number_string(candidate, "ZZ")

    def identity(self, value: str) -> str:
        return digits_of(value)[-8:] or value  # the same with and without a country code

    def invent_with_key(self, value: str, key: Key) -> str | None:
        digits = digits_of(value)
        if len(digits) < _REPLACED_DIGITS:
            return None
        line = int(digits[-_REPLACED_DIGITS:])
        # No North American line starts with 0 or 1, so those are shuffled among themselves.
        first, rows = (0, 2000) if line < 2_000_000 else (2_000_000, 8000)
        line = first + permuted(line - first, rows, 1000, key)
        return with_digits(value, f"{digits[:-_REPLACED_DIGITS]}{line:07}")

    def invent(self, value: str, random: Random) -> str:
        digits = digits_of(value)
        if len(digits) < _REPLACED_DIGITS:
            return super().invent(value, random)
        line = random.choice("23456789") + random_digits(_REPLACED_DIGITS - 1, random)
        return with_digits(value, digits[:-_REPLACED_DIGITS] + line)
