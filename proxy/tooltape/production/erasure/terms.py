"""Values to look for in stored text: stand-ins, and what is stored as it was."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tooltape.production.erasure.unpacking import unpacked
from tooltape.sanitize.kinds.kind import digits_of
from tooltape.sanitize.pairs import CJK

PLAIN = "id"
"""The kind of a value that the sanitizer left as it was."""
LINE_DIGITS = 7
WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
INSIDE_WORD = re.compile(rf"(?<=[^\W_{CJK}])[^\W_{CJK}]")
_INSIDE_ADDRESS = re.compile(r"(?<=[A-Za-z0-9][._+-])|(?=[.-][A-Za-z0-9])")
_NUMBER = re.compile(r"\d(?:[ .()-]{0,2}\d){6,}+")
_DIGITS = re.compile(r"\d+")
_BETWEEN_NAMES = re.compile(r"(?:[ ,_+.\u00a0-]{1,2}(?:[A-Z]\.? |(?:de|la|van|von|der) ){0,2})?")
_BEFORE_SURNAME = re.compile(r"[^}]{0,30}?(?:last|family|surname)[^}]{0,20}", re.IGNORECASE)
_MANY_HAVE = frozenset({"name", "dob", "address", "ip", "other"})


class Term(NamedTuple):
    """A value in lower case; of a phone number, the digits."""

    kind: str
    text: str

    @property
    def identifies(self) -> bool:
        """Whether it alone points at a person, as a first name or a birthday does not."""
        return self.kind not in _MANY_HAVE


class Hit(NamedTuple):
    """Where a term stands in a text."""

    start: int
    end: int
    term: Term


def term_of(kind: str, value: str) -> Term:
    if kind == "phone" and len(digits := digits_of(value.replace("(0)", ""))) >= LINE_DIGITS:
        return Term(kind, digits)
    return Term(kind, value.lower())


def is_same_number(one: str, other: str) -> bool:
    """Of two rows of digits, with or without a country code or a leading zero."""
    one, other = one.lstrip("0"), other.lstrip("0")
    size = max(LINE_DIGITS, min(10, len(one), len(other)))
    return one[-size:] == other[-size:]


class Terms:
    """Finds any of its terms as whole words, in any case, and phone numbers in any spelling."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._by_word: dict[str, dict[tuple[int, int], dict[str, Term]]] = {}
        self._by_line: dict[str, list[Term]] = {}
        self._all = sorted(set(terms), key=lambda term: (-len(term.text), term.kind != PLAIN, term))
        for term in self._all:
            if term.kind == "phone" and term.text.isdigit():
                self._by_line.setdefault(term.text[-LINE_DIGITS:], []).append(term)
            elif word := WORD.search(term.text):
                windows = self._by_word.setdefault(word[0], {})
                windows.setdefault((word.start(), len(term.text)), {})[term.text] = term

    def may_be_in(self, raw: bytes) -> bool:
        """A cheap look at a whole file, whatever its escapes and wrappings."""
        raw = unpacked(raw)
        lower = raw.lower()
        for term in self._all:
            words = re.findall(r"[a-z0-9]+", term.text)
            if term.kind == "phone" and term.text.isdigit():
                if re.search("(?:[ .()+-]|%2.){0,2}".join(term.text[-LINE_DIGITS:]).encode(), raw):
                    return True
            elif words:
                if all(word.encode() in lower for word in words):
                    return True
            elif term.text in raw.decode(errors="replace").lower() or re.search(
                rb"\\u|%[c-e]|&#", lower
            ):
                return True
        return False

    def hits(self, text: str) -> list[Hit]:
        """In order. Of two that overlap, the earlier wins, then the longer."""
        kept: list[Hit] = []
        found = [*self._words(text), *self._numbers(text)]
        for hit in sorted(found, key=lambda hit: (hit.start, -hit.end)):
            if not kept or hit.start >= kept[-1].end:
                kept.append(hit)
        return kept

    def _words(self, text: str) -> Iterator[Hit]:
        for word in WORD.finditer(text):
            for (offset, size), terms in self._by_word.get(word[0].lower(), {}).items():
                start = word.start() - offset
                end = start + size
                if start < 0 or not (term := terms.get(text[start:end].lower())):
                    continue
                edge = _INSIDE_ADDRESS if term.kind == "email" else INSIDE_WORD
                if not any(
                    each.match(text, at) for each in (edge, INSIDE_WORD) for at in (start, end)
                ):
                    yield Hit(start, end, term)

    def _numbers(self, text: str) -> Iterator[Hit]:
        for number in _NUMBER.finditer(text) if self._by_line else ():
            digits, start = "", number.start()
            for group in _DIGITS.finditer(text, *number.span()):
                is_trunk = text[group.start() - 1 : group.end() + 1] == "(0)"
                digits = (digits + ("" if is_trunk else digits_of(group[0])))[-20:]
                for term in self._by_line.get(digits[-LINE_DIGITS:], ()):
                    if is_same_number(digits, term.text):
                        yield Hit(start, group.end(), term)
                        digits, start = "", group.end()
                        break


def names_in(text: str, hits: Iterable[Hit]) -> list[list[Hit]]:
    """The words of names that stand together, a list for each name."""
    names: list[list[Hit]] = []
    for hit in hits:
        if hit.term.kind != "name":
            continue
        last = names[-1] if names else []
        gap = text[last[-1].end : hit.start] if last and hit.start - last[-1].end < 60 else "|"
        is_next = _BETWEEN_NAMES.fullmatch(gap) and ("," not in gap or len(last) == 1)
        is_field = len(last) == 1 and re.search("[:=>]", gap) and _BEFORE_SURNAME.fullmatch(gap)
        if (is_next and gap != ". ") or is_field:
            last.append(hit)
        else:
            names.append([hit])
    return names
