import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, or_passed
from tooltape.wire import jsontext

_WORD = re.compile(r"[$€£¥]?[A-Za-z0-9](?:[A-Za-z0-9_-]|[.,](?=[0-9]))*")
_NUMBER = re.compile(r"[$€£¥]?([0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)")
_ANY_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_SHORTEST_ID = 4
_START = re.compile(rf"(?<![a-z0-9])(?=([$€£¥a-z0-9].{{{_SHORTEST_ID - 1}}}))")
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
        ids = _found_in(known, {word.lower() for word in words if _is_id(word)})
        failures = [
            broke("ungrounded", f"the answer has {word}, which no tool returned")
            for word in words
            if _is_made_up(word, ids, numbers)
        ]
        yield from or_passed(failures, "every id and amount in the answer has a source")


def _is_made_up(word: str, ids: set[str], numbers: set[Decimal]) -> bool:
    if number := _NUMBER.fullmatch(word):
        value = Decimal(number[1].replace(",", ""))
        is_count = word.isdigit() and value < 100  # "2 items", "within 30 days"
        return not is_count and numbers.isdisjoint({value, value * 100})  # APIs count in cents
    return _is_id(word) and word.lower() not in ids


def _is_id(word: str) -> bool:
    has_digit = any(c.isdigit() for c in word)
    return len(word) >= _SHORTEST_ID and has_digit and not _NO_ID.fullmatch(word)


def _found_in(known: str, ids: set[str]) -> set[str]:
    """Those that start a word there, and that no digit follows. It reads the text once."""
    sizes: dict[str, set[int]] = defaultdict(set)
    for each in ids:
        sizes[each[:_SHORTEST_ID]].add(len(each))
    starts = _START.finditer(known) if ids else ()
    spans = ((m.start(), m.start() + size) for m in starts for size in sizes.get(m[1], ()))
    return ids.intersection(known[a:b] for a, b in spans if not "0" <= known[b : b + 1] <= "9")
