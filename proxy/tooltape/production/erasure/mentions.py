"""Which values belong to one person, by where they stand.

    {"name": {"first": "Mia", "last": "Holt"}, "email": "lee12@example.com",     one mention
     "agent_name": "Tom Ward",                                                   another, by role
     "orders": [{"address": "4 Kay Road"}]}                                      part of the first

Values stay apart in doubt: two e-mail addresses or two names are two people.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from tooltape.production.erasure.terms import PLAIN, Term, Terms, names_in
from tooltape.production.erasure.unpacking import opened
from tooltape.sanitize.formats.escapes import ANY_STYLE, Unescaped
from tooltape.wire import jsontext
from tooltape.wire.fields import snake

_ROLE = re.compile(
    r"(?:^|_)(agent|assignee|assigned|support|shop|store|merchant|seller|vendor|owner|manager|to"
    r"|from|cc|bcc|recipient|sender|spouse|emergency|author|driver|courier|doctor|company|by"
    r"|organization|staff|referrer|guardian|rep)s?(?:_|$)"
)
_PART = re.compile(r"(name|profile|contact|address|details|info|attributes|properties|phone)$")
_PERSON_ID = re.compile(r"(customer|user|contact|member|patient)_id|user_?name|login")
_DISTINCT_ID = re.compile(r"(?=.*[A-Za-z])(?=.*[\d_.])[\w.-]{5,80}|\d{7,20}")
_MOST_NAME_WORDS = 5


@dataclass
class Mention:
    """The values that one place gives of one person."""

    terms: set[Term] = field(default_factory=set)
    has_role: bool = False

    def of_kind(self, kind: str) -> frozenset[Term]:
        return frozenset(term for term in self.terms if term.kind == kind)

    @property
    def says_who(self) -> bool:
        return any(term.kind in ("name", "email") for term in self.terms)

    def agrees_with(self, other: "Mention", kinds: tuple[str, ...] = ("name", "email")) -> bool:
        both = ((self.of_kind(kind), other.of_kind(kind)) for kind in kinds)
        return all(ours <= theirs or theirs <= ours for ours, theirs in both)


def role_of(name: str) -> str:
    found = _ROLE.search(snake(name))
    return found[1] if found else ""


def mentions_in(value: Any, known: Terms) -> list[Mention]:
    """In parsed JSON or text."""
    if isinstance(value, dict):
        return _in_object(value, known)
    if isinstance(value, list):
        value = [opened(item) if isinstance(item, str) else item for item in value]
        if all(isinstance(cell, str | int | None) for cell in value):  # a row of a table
            return _in_text("\n".join(map(str, value)), known)
        return [mention for item in value for mention in mentions_in(item, known)]
    if not isinstance(value, str | int):
        return []
    if (inner := jsontext.parse_container(str(value))) is not None:
        return mentions_in(inner, known)
    if (inner := opened(str(value))) != str(value):
        return mentions_in(inner, known)
    return _in_text(Unescaped(str(value), ANY_STYLE).text, known)


def joined(mentions: list[Mention]) -> list[Mention]:
    """As one, unless they may be of several people."""
    whole = Mention()
    for mention in mentions:
        if mention.has_role or not whole.agrees_with(mention, ("name", "email", "phone")):
            return mentions
        whole.terms |= mention.terms
    return [whole] if whole.terms else []


def _in_text(text: str, known: Terms) -> list[Mention]:
    hits = known.hits(text)
    names = [Mention({hit.term for hit in name}) for name in names_in(text, hits)]
    others = [Mention({hit.term}) for hit in hits if hit.term.kind != "name"]
    if len(whole := joined([*names, *others])) <= 1:
        return whole
    if len(lines := text.splitlines()) > 1 and len(joined(others)) > 1:
        return [mention for line in lines for mention in _in_text(line, known)]
    full = [name for name in names if len(name.terms) > 1]  # "Hi Tom, this is Mia Holt"
    return [*joined([*full, *others]), *(name for name in names if len(name.terms) == 1)]


def _in_object(fields: dict[str, Any], known: Terms) -> list[Mention]:
    own, apart, inner = Mention(), list[Mention](), list[tuple[bool, Mention]]()
    by_role = {"": own}
    for name, value in fields.items():
        role, found = role_of(name), mentions_in(value, known)
        apart += _in_text(name, known) if "@" in name else []
        if len(found) == 1 and isinstance(value, str | int) and _is_one_value(str(value), known):
            mention = by_role.setdefault(role, Mention(has_role=True))
            mention.terms.update(*(each.terms for each in found))
        elif role:
            apart += [Mention(each.terms, has_role=True) for each in found]
        else:
            is_part = len(found) == 1 and bool(_PART.search(snake(name)))
            inner += [(is_part, each) for each in found]
    for is_part, mention in sorted(inner, key=lambda each: not each[0]):
        adds_nobody = own.says_who and all(
            mention.of_kind(kind) <= own.of_kind(kind) for kind in ("name", "email")
        )
        if not mention.has_role and (adds_nobody or (is_part and own.agrees_with(mention))):
            own.terms |= mention.terms
        else:
            apart.append(mention)
    for name, value in fields.items():
        is_theirs = _PERSON_ID.fullmatch(snake(name)) or (name == "id" and own.of_kind("name"))
        if is_theirs and isinstance(value, str | int) and _DISTINCT_ID.fullmatch(str(value)):
            own.terms.add(Term(PLAIN, str(value).lower()))
    for mention in by_role.values():
        if len(mention.of_kind("name")) > _MOST_NAME_WORDS:
            apart += [Mention({term}) for term in mention.terms]
        elif len(emails := mention.of_kind("email")) > 1:  # whose the rest is, nothing says
            apart += [Mention({email}) for email in emails]
            apart += [Mention(mention.terms - emails)] if mention.terms - emails else []
        elif mention.terms:
            apart.append(mention)
    return apart


def _is_one_value(text: str, known: Terms) -> bool:
    """Whether it is a field's value rather than a sentence."""
    covered = sum(hit.end - hit.start for hit in known.hits(text)) if len(text) < 200 else 0
    return covered * 3 > len(text) * 2
