import re
from collections.abc import Iterator
from decimal import Decimal

from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, or_passed
from tooltape.wire import jsontext

_WORD = re.compile(r"[$€£¥]?[A-Za-z0-9](?:[A-Za-z0-9_-]|[.,](?=[0-9]))*")
_NUMBER = re.compile(r"[$€£¥]?([0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)")
_ANY_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_NO_ID = re.compile(r"[0-9]+(st|nd|rd|th|am|pm|s|x|[-_][a-z]+|-[0-9]{1,2})", re.IGNORECASE)


class Grounding(Grader):
    """Checks that the answer makes up no id or amount."""

    grounded: bool = False
    """Each id and amount in the answer must come from a tool's result or from the case."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if not self.grounded:
            return
        steps = [*evidence.earlier_steps, *evidence.steps]
        results = [[s.result, s.status] for s in steps if s.type != "model_call"]
        given = jsontext.leaves([list(evidence.instructions), evidence.context, results])
        known = "\n".join(
            f"{path[-1]} {leaf}" if isinstance(path[-1], str) else str(leaf) for path, leaf in given
        ).lower()
        numbers = {
            Decimal(n)
            for text in (known, known.replace(",", ""))
            for n in _ANY_NUMBER.findall(text)
        }
        words = dict.fromkeys(word.rstrip("-_") for word in _WORD.findall(evidence.answer))
        failures = [
            broke("ungrounded", f"the answer has {word}, which no tool returned")
            for word in words
            if _is_made_up(word, known, numbers)
        ]
        yield from or_passed(failures, "every id and amount in the answer has a source")


def _is_made_up(word: str, known: str, numbers: set[Decimal]) -> bool:
    if number := _NUMBER.fullmatch(word):
        value = Decimal(number[1].replace(",", ""))
        is_count = word.isdigit() and value < 100  # "2 items", "within 30 days"
        return not is_count and numbers.isdisjoint({value, value * 100})  # APIs count in cents
    is_id = len(word) >= 4 and any(c.isdigit() for c in word) and not _NO_ID.fullmatch(word)
    return is_id and not re.search(rf"(?<![a-z0-9]){re.escape(word.lower())}(?![0-9])", known)
