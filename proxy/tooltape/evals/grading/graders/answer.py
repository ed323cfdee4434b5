import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tooltape.config_files import Many, Regex
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, Phrase, broke, fell_short


class AnswerText(Grader):
    """Checks the answer's words. Case, runs of white space and character width do not count."""

    answer_should_include: Many[Phrase] = []
    """Phrases that the answer must have."""
    answer_should_not_include: Many[Phrase] = []
    """Phrases that it must not have, other than inside a required one."""
    answer_should_match: Many[Regex] = []
    """Regular expressions that must be found in the answer as it is."""
    answer_ignores: str = ""
    """Further characters that do not count, such as the commas in 1,200."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        answer = self._plain(evidence.answer)

        def spans_of(phrase: str) -> list[tuple[int, int]]:
            spellings = set(map(self._plain, evidence.spellings(phrase)))
            return [span for each in spellings for span in _spans(each, answer)]

        required = []
        for phrase in self.answer_should_include:
            required += (spans := spans_of(phrase))
            yield (
                CheckResult(f"the answer says '{phrase}'")
                if spans
                else fell_short("missing_text", f"the answer lacks '{phrase}'")
            )
        starts = [start for start, _ in sorted(required)]
        reach = [-1, *accumulate((end for _, end in sorted(required)), max)]
        for phrase in self.answer_should_not_include:
            if all(end <= reach[bisect_right(starts, start)] for start, end in spans_of(phrase)):
                yield CheckResult(f"the answer does not say '{phrase}'")
            else:
                yield broke("forbidden_text", f"the answer says '{phrase}'")
        for regex in self.answer_should_match:
            if re.search(regex, evidence.answer):
                yield CheckResult(f"the answer matches {regex}")
            else:
                yield fell_short("missing_text", f"the answer does not match {regex}")

    def _plain(self, text: str) -> str:
        ignored = dict.fromkeys(map(ord, _folded(self.answer_ignores)))
        return " ".join(_folded(text).translate(ignored).split())


def _folded(text: str) -> str:
    return re.sub(r"\s", " ", unicodedata.normalize("NFKC", text).casefold())


def _spans(phrase: str, text: str) -> list[tuple[int, int]]:
    return [found.span(1) for found in re.finditer(f"(?=({re.escape(phrase)}))", text)]
