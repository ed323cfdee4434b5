"""From a value as someone types it to the stand-ins that it has, and the files that hold them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from tooltape.cassette.format import decode_exchange
from tooltape.cassette.lengths import as_wholes
from tooltape.errors import TooltapeError, bad_file
from tooltape.jsonlines.unfolding import whole_if_possible
from tooltape.production.erasure.mentions import Mention, joined, mentions_in
from tooltape.production.erasure.terms import (
    LINE_DIGITS,
    PLAIN,
    Term,
    Terms,
    is_same_number,
    term_of,
)
from tooltape.production.stored_files import StoredFile
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.kinds.kind import digits_of, with_digits
from tooltape.sanitize.pairs import Pair
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire import jsontext
from tooltape.wire.content import content_of
from tooltape.wire.message import Message

_A_NUMBER = re.compile(r"\+?[\d\s().\-/]{7,32}")


class Query:
    """A value to find. It is never printed."""

    def __init__(self, value: str, key: Key, settings: SanitizeSettings) -> None:
        self.value, self.key = " ".join(value.split()), key
        if not any(map(str.isalnum, value)):
            raise TooltapeError("the value is empty; give an e-mail address, a phone or an id")
        value = self.value
        digits = digits_of(value.replace("(0)", "")) if _A_NUMBER.fullmatch(value) else ""
        self._digits = digits if len(digits) >= LINE_DIGITS else ""
        self.is_name = not re.search(r"[\d@_]", value)
        name = PERSONAL["name"]
        words = [value[a:b] for a, b in name.units(value)] if self.is_name else []
        self._words = {self.hash(word) for word in words}
        streets = [value[a:b] for a, b in PERSONAL["address"].units(value)][:1]
        spellings = [value, value.replace(" ", ""), *(streets if " " in value else ())]
        self._hashes = set(map(self.hash, spellings))
        self.plain = {Term(PLAIN, key.hash("run", each)) for each in (value, value.lower())}
        self.plain.add(Term("email" if "@" in value else PLAIN, value.lower()))
        if self._digits:
            self.plain.add(Term("phone", self._digits))
        self._plain = Terms(self.plain)
        stand_ins = StandIns(key, Traffic.PRODUCTION)
        field = "full_name" if self.is_name else "phone" if self._digits else "text"
        Sanitizer(settings, stand_ins).data({field: value})
        self.usual = self.stand_ins_among(stand_ins.take_unsaved())
        """For files that list no hashes: the stand-ins that it gets unless they are taken."""

    def hash(self, value: str) -> str:
        return self.key.hash("value", value.lower())

    def stand_ins_among(self, pairs: Iterable[Pair]) -> list[frozenset[Term]]:
        """Each is a set that must stand together, as the words of a name must."""
        found, words = [], {}
        for pair in pairs:
            if pair.hash in self._hashes or self.spells(self._digits, pair):
                found.append(frozenset({term_of(pair.kind, pair.stand_in)}))
            elif pair.hash in self._words and pair.kind == "name":
                words[pair.hash] = term_of(pair.kind, pair.stand_in)
        if words and len(words) == len(self._words):
            found.append(frozenset(words.values()))
        return found

    def spells(self, digits: str, pair: Pair) -> bool:
        """A number's stand-in keeps its layout, which tells how the original was spelled."""
        if not digits or len(theirs := digits_of(pair.stand_in)) < LINE_DIGITS:
            return False
        for size in range(LINE_DIGITS, min(len(theirs), len(digits)) + 1):
            guess = with_digits(pair.stand_in, theirs[:-size] + digits[-size:])
            if self.hash(guess) == pair.hash:
                return is_same_number(digits_of(guess.replace("(0)", "")), digits)
        return False

    def is_in(self, file: StoredFile) -> bool:
        """Raises TooltapeError if it may be there, unseen."""
        own = self.stand_ins_among(file.pairs())
        if any(len(terms) == 1 for terms in own):
            return True
        if own and any(own[0] <= mention.terms for mention in mentions_of(file)):
            return True
        plain = self._plain
        if plain.hits(file.path.name):
            return True
        if plain.may_be_in(file.raw):
            met = (m.terms for d in documents_of(file) for m in mentions_in(d, plain))
            if any(terms & self.plain for terms in met):
                return True
        file.check_key(self.key)
        if not file.is_cassette and not file.is_trace:
            raise bad_file(file.path, "not a cassette, or a damaged one")
        return False


def find_runs(files: Iterable[Path], query: Query, problems: list[str]) -> Iterator[Path]:
    """A file in which the value could be and not be seen is added to `problems`."""
    for path in files:
        try:
            if query.is_in(StoredFile(path)):
                yield path
        except TooltapeError as error:
            problems.append(str(error))


def personal_terms(file: StoredFile) -> set[Term]:
    return {term_of(pair.kind, pair.stand_in) for pair in file.pairs() if pair.kind in PERSONAL}


def mentions_of(file: StoredFile, more: Iterable[Term] = ()) -> list[Mention]:
    """Of a cassette or a trace. A call and its answer are one mention if they agree."""
    known = Terms([*personal_terms(file), *more])
    return [each for call in documents_of(file) for each in joined(mentions_in(call, known))]


def documents_of(file: StoredFile) -> Iterator[Any]:
    """For each call, a list of what was sent and got."""
    exchanges = []
    for line in file.lines[1:]:
        record = jsontext.parse(whole_if_possible(line)) if file.is_trace else None
        if isinstance(record, dict):
            yield [{name: value} for name, value in record.items() if name != "stand_ins"]
            continue
        try:
            exchanges.append(decode_exchange(line)[0])
        except (ValueError, msgspec.DecodeError, RecursionError):
            yield line.decode(errors="replace")
    for exchange in as_wholes(exchanges):
        messages = filter(None, [exchange.request, exchange.response])
        yield [exchange.request.target, *(part for each in messages for part in _parts(each))]


def _parts(message: Message) -> Iterator[Any]:
    yield from ({"header": value} for _, value in message.headers)
    content = None
    with suppress(ValueError, RecursionError):
        content = content_of(message)
    yield content if isinstance(content, dict | list | str) else message.text("replace")
