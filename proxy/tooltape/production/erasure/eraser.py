"""Puts random values in the place of one person's, so that no key leads back to them.

What only they have goes everywhere. What others have too goes where it is theirs:

    [{"first": "Mia", "email": THEIRS}, {"first": "Mia", "email": ANOTHER}]    the first Mia goes
    "Mia Holt wrote to Mia Stone"                                              the first Mia goes
"""

import re
from bisect import bisect
from collections.abc import Iterator
from random import Random
from typing import Any

from tooltape.production.erasure.mentions import role_of
from tooltape.production.erasure.person import Person
from tooltape.production.erasure.terms import (
    LINE_DIGITS,
    PLAIN,
    Hit,
    Term,
    Terms,
    names_in,
    term_of,
)
from tooltape.sanitize.derived.masks import masks_in
from tooltape.sanitize.derived.renewals import DERIVED, Renewals
from tooltape.sanitize.derived.renewing_walker import Edit, RenewingWalker
from tooltape.sanitize.formats.escapes import ANY_STYLE, Unescaped, escaped_like
from tooltape.sanitize.kinds import PERSONAL, jwt
from tooltape.sanitize.kinds.kind import Kind, digits_of, with_digits
from tooltape.sanitize.known_values import apply_edits
from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import Rules
from tooltape.wire import jsontext
from tooltape.wire.message import Message

_JWT = re.compile(rf"(?<![\w-]){jwt.SHAPE}")


class Substitutes:
    """One for each term, so that a case still agrees with its cassette. They are kept nowhere."""

    def __init__(self, taken: set[str], person: Person) -> None:
        self._originals, self._joined = person.originals, person.joined
        self._taken, self._random = taken, Random()
        self._made: dict[Term, str] = {}

    def spelled_like(self, term: Term, found: str) -> str:
        if words := self._joined.get(term):
            return words.sub(lambda w: self.spelled_like(term_of("name", w[0]), w[0]), found)
        term, *surname = self._originals.get(term, (term,))
        if surname and (gap := re.search(r"[\W\d_]", found)):
            first, last = found[: gap.start()], found[gap.end() :]
            return self.spelled_like(term, first) + gap[0] + self.spelled_like(surname[0], last)
        if term.kind == "phone" and term.text.isdigit():
            line = term.text[-LINE_DIGITS:]
            new = self._of(Term(PLAIN, line), line)
            return with_digits(found, digits_of(found)[:-LINE_DIGITS] + new)
        new = self._of(term, found)
        return PERSONAL["name"].respell(new, found) if term.kind == "name" else new

    def _of(self, term: Term, found: str) -> str:
        if term not in self._made:
            kind = PERSONAL.get(term.kind, Kind())
            for draw in range(200):
                new = kind.invent(found, self._random)
                new = kind.widen(new, 1, self._random) if draw >= kind.patience else new
                if new.lower() not in self._taken:
                    break
            self._taken.add(new.lower())
            self._made[term] = new
        return self._made[term]


class Eraser(RenewingWalker):
    """Edits one file. Until `is_theirs` is set, it changes only what surely is the person's."""

    def __init__(
        self, person: Person, substitutes: Substitutes, known: set[Term], shared: set[Term]
    ) -> None:
        """`known` are the stand-ins of everyone in the file, `shared` what others have too."""
        super().__init__(Rules(), Renewals())
        self.is_theirs = False
        """Whether the file is known to mention them, so that a lone first name is theirs."""
        self.changed: set[Term] = set()
        self.left: set[Term] = set()
        """Their terms that stayed somewhere, as someone else's."""
        self.person, self.substitutes, self._shared = person, substitutes, shared
        self._terms = Terms(person.terms | {term for term in known if not person.has(term)})
        self._in_their_record: bool | None = None
        for term in person.terms - person.shared:  # their digests and masks may stand alone
            if term.kind in ("email", "phone"):
                self._renewals.contact_changed(term.text, substitutes.spelled_like(term, term.text))

    def renewed(self, place: Place, text: str) -> Iterator[Edit]:
        """Many people's masks look alike, so one goes only where it may be theirs."""
        may_be_theirs = self.is_theirs and self._in_their_record is not False
        for start, end, make in super().renewed(place, text):
            if may_be_theirs or not any(masks_in(text[start:end])):
                yield start, end, make

    def _text_body(self, message: Message, place: Place, text: str) -> str:
        return super()._text_body(message, place, self._as_a_whole(place, text))

    def value(self, place: Place, text: str) -> str:
        is_split = "\n" in text or "<" in text
        edited = super().value(place, self._as_a_whole(place, text) if is_split else text)
        if is_split and edited != text:
            self._renewals.changed(text, edited)
        return edited

    def _as_a_whole(self, place: Place, text: str) -> str:
        """Before a table or a page is taken apart, which hides what stood beside what."""
        return text if jsontext.parse_container(text) is not None else self.prose(place, text)

    def fields(self, place: Place, fields: dict[str, Any]) -> dict[str, Any]:
        around = self._in_their_record
        plain = (v for name, v in fields.items() if isinstance(v, str | int) and not role_of(name))
        terms = {hit.term for v in plain if len(str(v)) < 200 for hit in self._terms.hits(str(v))}
        whose, edited = self._whose(terms), {}
        try:
            for name in fields:
                inherited = None if role_of(name) else around if whose is None else whose
                self._in_their_record = inherited
                edited[self.key(name)] = self.field(place, fields, name)
        finally:
            self._in_their_record = around
        return self.with_true_lengths(fields, edited)

    def _whose(self, terms: set[Term]) -> bool | None:
        theirs = terms & self.person.terms
        if any(term.identifies for term in theirs - self.person.shared):
            return True
        if any(term.kind in ("email", "name") for term in terms - theirs):
            return False
        if self.person.has_namesake:
            return None
        return any(name <= theirs for name in self.person.names) or None

    def _whose_line(self, terms: set[Term]) -> bool | None:
        """True for a line that identifies them, and names nobody else."""
        if any(term.kind in ("email", "name") for term in terms - self.person.terms):
            return None
        return any(t.identifies for t in (terms & self.person.terms) - self.person.shared) or None

    def prose(self, place: Place, text: str) -> str:
        if "eyJ" in text:
            text = _JWT.sub(lambda token: self._token(place, token[0]), text)
        if (renewed := apply_edits(text, self.renewed(place, text))) != text:
            self.changed.add(Term(DERIVED, text))
            text = renewed
        view, pieces, done = Unescaped(text, ANY_STYLE), [], 0
        for start, end, term in self._theirs(view.text):
            new = self.substitutes.spelled_like(term, view.text[start:end])
            first, last = view.raw_offset(start), view.raw_offset(end)
            raw = text[first:last]
            pieces += [
                text[done:first],
                new if last - first == end - start else escaped_like(new, raw),
            ]
            done = last
            self.changed.add(term)
        return "".join([*pieces, text[done:]])

    def _token(self, place: Place, token: str) -> str:
        claims = jwt.claims_of(token)
        new = claims and self.json(place, claims)
        return jwt.with_claims(token, new) if new and new != claims else token

    def _theirs(self, text: str) -> Iterator[Hit]:
        person, hits = self.person, self._terms.hits(text)
        whole, anothers = {hit for hit in hits if hit.term in person.joined}, set[Hit]()
        for name in names_in(text, hits):
            words = {hit.term for hit in name}
            if len(words) > 1 and any(words <= own or own <= words for own in person.names):
                whole.update(name)
            elif not words <= person.terms:
                anothers.update(name)
        line_ends = [end.start() for end in re.finditer("\n", text)] if hits else []
        by_line: dict[int, set[Term]] = {}
        for hit in hits:
            by_line.setdefault(bisect(line_ends, hit.start), set()).add(hit.term)
        whose = {number: self._whose_line(terms) for number, terms in by_line.items()}
        for hit in hits:
            term, line = hit.term, whose[bisect(line_ends, hit.start)]
            in_record = self._in_their_record if line is None else line
            if term not in person.terms:
                continue
            is_own = term not in self._shared
            # In a sentence or a style sheet, "brown" is a colour.
            is_word = term.kind == "name" and text[hit.start].islower()
            is_word = is_word and hit.end - hit.start < len(text)
            if term.identifies:
                goes = term not in person.shared or in_record
            elif hit in whole:
                goes = not person.has_namesake or in_record or (self.is_theirs and is_own)
            elif hit in anothers or (in_record is False and not is_own):
                goes = False
            elif in_record and not is_word:
                goes = True
            elif is_word:
                continue
            else:
                goes = self.is_theirs and is_own
            if goes:
                yield hit
            else:
                self.left.add(term)
