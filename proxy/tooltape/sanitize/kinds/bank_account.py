import re
from random import Random

from stdnum import iban

from tooltape.sanitize.kinds.kind import Kind, digits_of, random_digits, with_digits
from tooltape.sanitize.place import Place


class BankAccount(Kind):
    name = "iban"
    fields = re.compile(
        r"(^|_)(iban|bank_account(_number|_no)?|account_(number|no))$|银行账[号户]$"
    )
    shape = re.compile(
        r"(?<![A-Za-z0-9_])[A-Z]{2}[0-9]{2}"
        r"(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [0-9]{1,3}[A-Z]?)?)"
        r"(?![A-Za-z0-9_])"
    )

    def claims(self, place: Place, value: str) -> bool:
        return len(digits_of(value)) >= 6 and len(value) <= 42 and "_" not in value

    def confirms(self, candidate: str) -> bool:
        return bool(iban.is_valid(candidate, check_country=False))

    def identity(self, value: str) -> str:
        return value.replace(" ", "").lower()

    def invent(self, value: str, random: Random) -> str:
        if not self.confirms(value):
            return super().invent(value, random)
        digits = digits_of(value)
        kept = max(2, len(digits) - 8)  # the bank stays
        draft = with_digits(value, digits[:kept] + random_digits(len(digits) - kept, random))
        return draft[:2] + str(iban.calc_check_digits(draft)) + draft[4:]
