import re
from collections.abc import Iterator
from random import Random

from stdnum import iban

from tooltape.sanitize.kinds.kind import Kind, Span, digits_of, random_digits, spans_of, with_digits
from tooltape.sanitize.kinds.number_cues import ACCOUNT, cued_numbers
from tooltape.sanitize.place import Place

_IBAN = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Z]{2}[0-9]{2}"
    r"(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [0-9]{1,3}[A-Z]?)?)"
    r"|[a-z]{2}[0-9]{2}(?:[a-z]{4})?(?: ?[0-9]){10,24})(?![A-Za-z0-9_])"
)


class BankAccount(Kind):
    name = "iban"
    fields = re.compile(
        r"(^|_)(iban|bank_account(_number|_no)?|acc(oun)?t_(number|num|no)|clabe"
        r"|kontonummer)$|(银行账[号户]|口座番号|계좌번호)$"
    )
    shape = re.compile(r"\d(?:[ .-]?\d){3}")

    def claims(self, place: Place, value: str) -> bool:
        return len(digits_of(value)) >= 6 and len(value) <= 42 and "_" not in value

    def find(self, text: str) -> Iterator[Span]:
        yield from (span for span in spans_of(_IBAN, text) if self.confirms(text[slice(*span)]))
        yield from (span for span, cue in cued_numbers(text) if cue == ACCOUNT)

    def confirms(self, candidate: str) -> bool:
        return bool(iban.is_valid(candidate, check_country=False))

    def identity(self, value: str) -> str:
        return re.sub("[ .-]", "", value).lower()

    def invent(self, value: str, random: Random) -> str:
        if not self.confirms(value):
            digits = digits_of(value)  # its letters tell a country or a bank
            fresh = super().invent(digits or value, random)
            return with_digits(value, fresh) if digits else fresh
        digits = digits_of(value)
        kept = max(2, len(digits) - 8)  # the bank stays
        draft = with_digits(value, digits[:kept] + random_digits(len(digits) - kept, random))
        return draft[:2] + str(iban.calc_check_digits(draft)) + draft[4:]
