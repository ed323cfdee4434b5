"""Who a value belongs to: all that stands beside it, and beside that, in any of the files."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, permutations

from tooltape.errors import TooltapeError
from tooltape.production.erasure.mentions import Mention
from tooltape.production.erasure.search import Query, mentions_of
from tooltape.production.erasure.terms import PLAIN, Term, Terms, is_same_number, term_of
from tooltape.production.stored_files import StoredFile
from tooltape.sanitize.kinds.kind import digits_of

_MOST_ROUNDS = 4
_LETTERS = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"(?<![^\W_])\d(?:[ .()-]{0,2}\d){6,14}(?![^\W_])")


@dataclass
class Person:
    """What finds one person in stored files."""

    terms: set[Term] = field(default_factory=set)
    names: set[frozenset[Term]] = field(default_factory=set)
    """The words of each of their full names."""
    others: dict[StoredFile, list[Mention]] = field(default_factory=dict)
    """The mentions of other people, in each file that has any of these terms."""
    shared: set[Term] = field(default_factory=set)
    """Those of their terms that someone else has too."""
    has_namesake: bool = False
    originals: dict[Term, tuple[Term, ...]] = field(default_factory=dict)
    """For a value that is stored as it was, as in a case: its stand-in, or that of each word."""
    joined: dict[Term, re.Pattern[str]] = field(default_factory=dict)
    """The file names and slugs that are made of their name, with what finds its words there."""

    def has(self, term: Term) -> bool:
        phones = (t.text for t in self.terms if t.kind == term.kind == "phone")
        return term in self.terms or any(is_same_number(term.text, each) for each in phones)

    def shared_with(self, others: Sequence[Mention]) -> set[Term]:
        theirs = Person({term for mention in others for term in mention.terms})
        return set(filter(theirs.has, self.terms))

    def add(self, mention: Mention) -> None:
        self.terms |= mention.terms
        if len(name := mention.of_kind("name")) > 1:
            self.names.add(name)

    def is_at_odds_with(self, mention: Mention) -> bool:
        """Whether it gives another name; or no name, and another e-mail address."""
        ours = Mention(self.terms)
        if mention.of_kind("name") and ours.of_kind("name"):
            return not ours.agrees_with(mention, ("name",))
        return not ours.agrees_with(mention, ("email",))


def identify(query: Query, files: Sequence[StoredFile]) -> Person:
    listed = [file for file in files if file.is_cassette or file.is_trace]
    seeds = {*query.usual, *(s for file in listed for s in query.stand_ins_among(file.pairs()))}
    person = Person(query.plain | {term for seed in seeds for term in seed})
    person.names = {seed for seed in seeds if len(seed) > 1}
    given = Person(set(person.terms))
    for own in (term for seed in seeds for term in seed if term.identifies):
        person.originals |= {term: (own,) for term in query.plain if term.kind == own.kind}
    seeds |= {frozenset({term}) for term in query.plain}
    seen: dict[StoredFile, list[Mention]] = {}

    def is_given(mention: Mention) -> bool:
        if any(term.kind == "phone" and given.has(term) for term in mention.terms):
            return True
        return any(seed <= mention.terms for seed in seeds)

    for round_ in range(_MOST_ROUNDS):
        before, finder = len(person.terms), Terms(person.terms)
        for file in listed:
            if file not in seen and finder.may_be_in(file.raw):
                seen[file] = mentions_of(file, query.plain)
        every = [mention for some in seen.values() for mention in some]
        if not round_:
            direct = list(filter(is_given, every))
            _refuse_several(direct, query)
            for mention in direct:
                person.add(mention)
        # A shop's number stands beside many customers, and so links nobody.
        odd = Person({t for m in every if person.is_at_odds_with(m) for t in m.terms})
        links = Person({term for term in person.terms if term.identifies and not odd.has(term)})
        for mention in every:
            is_linked = any(map(links.has, mention.terms))
            is_linked |= any(map(person.has, mention.of_kind("email")))
            if is_linked and not person.is_at_odds_with(mention):
                person.add(mention)
        if len(person.terms) == before:
            break
    _add_unclaimed(person, query, listed, seen)
    for file, some in seen.items():
        rest = (mention for mention in some if not all(map(person.has, mention.terms)))
        person.others[file] = [mention for mention in rest if not _may_be(person, mention)]
    identified = [m for some in person.others.values() for m in some if m.says_who]
    person.shared = {
        t for t in person.shared_with(identified) if not (t.identifies and given.has(t))
    }
    person.has_namesake = any(m.of_kind("name") in person.names for m in identified)
    _add_derived(person, query, files)
    return person


def _add_unclaimed(
    person: Person, query: Query, files: Sequence[StoredFile], seen: dict[StoredFile, list[Mention]]
) -> None:
    """In a run of theirs, "call me on ..." is their number, unless another's run has it too."""

    def whose(mentions: list[Mention]) -> set[bool]:
        return {person.has(e) for m in mentions if not m.has_role for e in m.of_kind("email")}

    theirs = (mention for some in seen.values() if whose(some) == {True} for mention in some)
    lone = (mention for mention in theirs if not (mention.says_who or mention.has_role))
    terms = {term for mention in lone for term in mention.terms if term.identifies} - person.terms
    finder = Terms(terms)
    for file in files if terms else ():
        if finder.may_be_in(file.raw):
            if file not in seen:
                seen[file] = mentions_of(file, query.plain)
            if False in whose(seen[file]):
                terms -= {term for mention in seen[file] for term in mention.terms}
    person.terms |= terms


def _may_be(person: Person, mention: Mention) -> bool:
    """Their full name, beside nothing that points at someone else."""
    return mention.of_kind("name") in person.names and not mention.of_kind("email")


def _refuse_several(mentions: Sequence[Mention], query: Query) -> None:
    emails = {email for mention in mentions for email in mention.of_kind("email")}
    names = sorted({mention.of_kind("name") for mention in mentions}, key=len)
    has_two_names = any(not name <= names[-1] for name in names)
    if "@" not in query.value and (has_two_names or (query.is_name and len(emails) > 1)):
        raise TooltapeError(
            "this value stands beside more than one name or e-mail address, so it may be several "
            "people's; give the person's e-mail address or id"
        )


def _add_derived(person: Person, query: Query, files: Sequence[StoredFile]) -> None:
    """An address's digest, as in an avatar's URL; and their name or number where it was missed.

    The hashes of the files that replaced those recognise them in any other, and in a run's id.
    """
    for email in [
        term.text.encode(errors="replace") for term in person.terms if term.kind == "email"
    ]:
        digests = (hashlib.new(name, email, usedforsecurity=False) for name in ("md5", "sha256"))
        person.terms |= {Term(PLAIN, digest.hexdigest()) for digest in digests}
    pairs = {pair for file in person.others for pair in file.pairs()}
    by_hash = {pair.hash: term_of(pair.kind, pair.stand_in) for pair in pairs}
    phones = [pair for pair in pairs if pair.kind == "phone" and person.has(by_hash[pair.hash])]
    names = [] if person.has_namesake else list(person.names)
    word_term = cache(lambda word: by_hash.get(query.hash(word)))
    phone_of = cache(lambda digits: next((p for p in phones if query.spells(digits, p)), None))
    for file in files:
        text = f"{file.path.name}\n{file.text}"
        theirs = {w for w in set(_LETTERS.findall(text)) if word_term(w) in person.terms}
        for first, second in pairwise(_LETTERS.finditer(text)) if len(theirs) > 1 else ():
            words = {word_term(first[0]), word_term(second[0])}
            if (
                second.start() - first.end() == 1
                and len(words) == 2
                and any(words <= n for n in names)
            ):
                name = Term(PLAIN, text[first.start() : second.end()].lower())
                person.originals[name] = tuple(by_hash[query.hash(w[0])] for w in (first, second))
        for digits in map(digits_of, set(_NUMBER.findall(text))) if phones else ():
            if pair := phone_of(digits):
                person.originals[Term("phone", digits)] = (by_hash[pair.hash],)
    person.terms.update(person.originals)
    _add_joined(person, {term for term in by_hash.values() if term.kind == "other"})


def _add_joined(person: Person, stems: set[Term]) -> None:
    """The sanitizer lists `MiaHolt` or `mia_holt_passport` as a value of its own."""
    for name in person.names:
        words = sorted((re.escape(word.text) for word in name), key=len, reverse=True)
        two = re.compile("|".join(f"{a}[\\W_]?{b}" for a, b in permutations(words, 2)))
        for stem in stems:
            if two.search(stem.text):
                person.joined[stem] = re.compile("|".join(words), re.IGNORECASE)
    person.terms.update(person.joined)
