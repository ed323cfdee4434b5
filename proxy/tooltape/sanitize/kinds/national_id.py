import re
from random import Random

from stdnum.cn import ric

from tooltape.sanitize.kinds.kind import Kind, digits_of, random_digits, with_digits
from tooltape.sanitize.place import Place

_CHINESE = r"[1-8][0-9]{5}(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]{4}[0-9Xx]"
_AMERICAN = r"(?!000|666)[0-9]{3}-(?!00)[0-9]{2}-(?!0000)[0-9]{4}"
_BRITISH = r"[A-CEGHJ-PR-TW-Z]{2}(?: [0-9]{2}){3} [A-D]"


class NationalId(Kind):
    name = "national_id"
    fields = re.compile(
        r"(^|_)(ssn|social_security|national_(id|insurance)|nino|id_?card|identity_card|passport"
        r"|tax_?id|drivers?_licen[cs]e|aadhaar|cpf|id(?=_(number|no)$))(_?(number|num|no|id))?$"
        r"|^ssn_last_?4$|(身份证|证件|护照|驾驶证|社保)号?码?$"
    )
    shape = re.compile(
        rf"(?<![0-9A-Za-z_])(?<![0-9A-Za-z]-)(?:{_CHINESE}|{_AMERICAN}|{_BRITISH})(?![0-9A-Za-z_]|-[0-9])"
    )
    resembles_ids = True
    is_number = True

    def claims(self, place: Place, value: str) -> bool:
        return len(digits_of(value)) >= 4 and len(value) <= 24

    def confirms(self, candidate: str) -> bool:
        return len(candidate) != 18 or ric.calc_check_digit(candidate) == candidate[-1].upper()

    def identity(self, value: str) -> str:
        return re.sub(r"\W", "", value).lower()

    def invent(self, value: str, random: Random) -> str:
        if re.fullmatch(_CHINESE, value):
            year = int(value[6:10]) - random.randint(1, 2)
            born = f"{year}{random.randint(1, 12):02}{random.randint(1, 28):02}"
            while True:  # a number stays a number, so the check digit must not be X
                draft = value[:6] + born + random_digits(3, random)
                if (check := str(ric.calc_check_digit(draft + "0"))) != "X":
                    return draft + check
        digits = digits_of(value)
        fresh = super().invent(digits, random)
        if len(digits) == 9:  # no social security number starts with 9, or with 666
            fresh = random.choice("1234578") + fresh[1:]
        return with_digits(value, fresh) if digits else super().invent(value, random)
