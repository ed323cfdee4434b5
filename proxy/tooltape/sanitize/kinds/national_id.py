import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from random import Random

from stdnum.cn import ric

from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds.birth_date import stand_in_date
from tooltape.sanitize.kinds.id_schemes import another_like, needs_no_cue
from tooltape.sanitize.kinds.kind import Kind, Span, digits_of, spans_of, with_digits
from tooltape.sanitize.kinds.number_cues import ID, cued_numbers, names_a_thing
from tooltape.sanitize.place import Place

_CHINESE = r"[1-8][0-9]{5}(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]{4}[0-9Xx]"
_AMERICAN = r"(?!000|666)[0-9]{3}-(?!00)[0-9]{2}-(?!0000)[0-9]{4}"
_BRITISH = r"[A-CEGHJ-PR-TW-Z]{2}(?: [0-9]{2}){3} [A-D]"
_KOREAN = r"[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]-[1-4][0-9]{6}"  # newer ones have no checksum
_UNMISTAKABLE = re.compile(
    rf"(?<![0-9A-Za-z_])(?<![0-9A-Za-z]-)(?:{_CHINESE}|{_AMERICAN}|{_BRITISH}|{_KOREAN}"
    r"|784-[12][0-9]{3}-[0-9]{7}-[0-9]|[1-7][0-9]{4}-[0-9]{7}-[0-9]"  # Emirati, Pakistani
    r")(?![0-9A-Za-z_]|-[0-9])"
)


class NationalId(Kind):
    """A number by which a state knows a person."""

    name = "national_id"
    fields = re.compile(
        r"(^|_)(ssn|social_(security|insurance)|national_(id|insurance)|nino|id_?card|identity_card"
        r"|passport|tax_?id|driv(ers?|ing)_?licen[cs]e|aadhaa?r|cpf|dni|nie|curp|pesel|bsn|nric|tfn"
        r"|itin|cnp|hetu|personnummer|codice_fiscale|steuer_?id|tckn|(id|tax|nhs)(?=_(number|no)$))"
        r"(_?(number|num|no|id))?$"
        r"|^ssn_last_?4$|(身份证|证件|护照|驾驶证|社保)号?码?$|(マイナンバー|個人番号|주민등록번호)$"
    )
    shape = re.compile(r"\d(?:[ ./A-Z-]?\d){3}")
    resembles_ids = True
    is_number = True

    def claims(self, place: Place, value: str) -> bool:
        return len(digits_of(value)) >= 4 and len(value) <= 24

    def find(self, text: str) -> Iterator[Span]:
        for start, end in spans_of(_UNMISTAKABLE, text):
            if self.confirms(text[start:end]):
                yield start, end
        for (start, end), cue in cued_numbers(text):
            if cue == ID or (needs_no_cue(text[start:end]) and not names_a_thing(text, start)):
                yield start, end

    def confirms(self, candidate: str) -> bool:
        is_chinese = re.fullmatch(_CHINESE, candidate)
        return not is_chinese or ric.calc_check_digit(candidate) == candidate[-1].upper()

    def identity(self, value: str) -> str:
        return re.sub(r"\W", "", value).lower()

    def invent_with_key(self, value: str, key: Key) -> str:
        """The birth date in it becomes what that date becomes elsewhere."""
        random = Random(key.hash(self.name, self.identity(value)))
        return self._another(value, random, lambda born: stand_in_date(born, key))

    def invent(self, value: str, random: Random) -> str:
        return self._another(value, random, lambda born: born + timedelta(random.randint(1, 700)))

    def _another(self, value: str, random: Random, move: Callable[[date], date]) -> str:
        if not re.fullmatch(_AMERICAN, value) and (checked := another_like(value, random, move)):
            return checked
        digits = digits_of(value)
        fresh = super().invent(digits, random)
        if len(digits) == 9:  # no social security number starts with 9, or with 666
            fresh = random.choice("1234578") + fresh[1:]
        return with_digits(value, fresh) if digits else super().invent(value, random)
