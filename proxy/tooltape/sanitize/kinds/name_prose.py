"""Finds people's names in free text.

A candidate is a run of capitalised words. What stands around it and Faker's lists decide:

    my name is Zorawar Thind     a sure cue: any words
    Hi Zorawar,                  a greeting: any but everyday words
    this is Mark                 a likely cue: a listed name, even if it is a word too
    ask whether Ana Thind paid   no cue: a listed name that is no word, and what follows it
    Victoria Station             a thing, by its last word

A run with a word that is spliced like a stand-in has been sanitized already and is left whole, so
a second pass finds nothing new: not even the Stanley that a customer named Morgan left behind.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tooltape.sanitize.kinds import name_cues, name_lists, vocabulary
from tooltape.sanitize.kinds import name_lookalikes as lookalikes
from tooltape.sanitize.kinds.kind import Span, spans_of
from tooltape.sanitize.kinds.name import Name
from tooltape.sanitize.kinds.name_cjk import find_cjk_names
from tooltape.sanitize.kinds.name_cues import Cue, cue_before
from tooltape.sanitize.kinds.name_lists import fold
from tooltape.sanitize.place import Place

# Dana Roe <dana@shop.test>, where a header's value or an address list's item starts.
_BEFORE_AN_ADDRESS = re.compile(
    r"(?:^|(?<=[\n\"])|(?<=[:,] ))(?P<value>[A-Z][a-z'-]{1,20}(?: [A-Z][A-Za-z'-]{1,20}){1,2})"
    r'"? <[^\s<>@]{1,64}@'
)
_CJK = re.compile("[\u3400-\u9fff\uac00-\ud7af]")
_CAPITAL = "".join(c for c in map(chr, (*range(0x530), *range(0x1E00, 0x1F00))) if c.isupper())
_LETTER = "[A-Za-zÀ-ÖØ-öø-\u052f\u05d0-\u05ea\u0621-\u0652\u0900-\u0963\u1e00-\u1eff]"
_REST = rf"{_LETTER}*+(?:-{_LETTER}++|['’]{_LETTER}{{3,}}+)*+"
_PARTICLE = "(?:de|del|della|da|das|do|dos|di|du|la|le|van|von|der|den|ter|bin|binti|al|el)"
_CAPITALISED = re.compile(rf"(?<!{_LETTER})[{_CAPITAL}]{_REST}")
_JOINS = re.compile(rf"[ \u00a0](?:{_PARTICLE} ){{0,2}}")
_NEXT_WORD = re.compile(rf"[ ,:]{{1,2}}(?:{_PARTICLE} ){{0,2}}({_LETTER}{_REST})")
_ANY_WORD = re.compile(rf"{_LETTER}{_REST}(?:['’]{_LETTER}++)?")
_LAST_WORDS_OF_CUES = frozenset(
    cue.rpartition(" ")[2]
    for cue in name_cues.INTRODUCTIONS | name_cues.SELF | {"mr", "mrs", "hi", "thanks", "dear"}
    if not cue.endswith("name")
) | name_lists.words("السيد السيدة श्री श्रीमती")
_CODE_BEFORE = re.compile(r"(?<=[0-9_/\\#$=<&-])|(?<=\w[.@])|(?<=& )")
_CODE_AFTER = re.compile(r"[0-9_/\\(=@]|\.[a-z]|::| [=&{] ")
_CAMEL_CASE = re.compile(r"(?!Ma?c|D[ei]|L[ae])[A-Z]+[a-z]+[A-Z]")
_ENDS_A_PHRASE = re.compile(r" ?(?:[,.!?:;)\r\n]|$)| (?:here|and|from|speaking)\b")
_SPEAKER = re.compile(r"(?: \([^()\n]{1,30}\))?: | (?:here|speaking|said|says|wrote|called)\b")
_OF_A_THING = re.compile(
    r"(^|_)(name|label|product|item|brand|model|colou?r|category|city|state|province|country|county"
    r"|region|origin|destination|status|type|role|id|code|tag|enum|company|organi[sz]ation|org|bank"
    r"|vendor|merchant|manufacturer|carrier|airline|hotel|venue|location|street|district|zone|plan"
    r"|voice|font|theme|user_agent|server|date|account|descriptor|employer|address|line)s?_?\d?$"
)
_SCHEMAS = frozenset({"tools", "functions", "input_schema", "output_schema", "json_schema"})
_MOST_WORDS = 5
_NAME = Name()


class _Word(NamedTuple):
    """What the lists say of a word."""

    is_given: bool
    is_family: bool
    is_plain: bool
    """An everyday word, whether or not it is a name too."""

    @property
    def is_listed(self) -> bool:
        return self.is_given or self.is_family

    @property
    def may_be_name(self) -> bool:
        return self.is_listed or not self.is_plain


@lru_cache(maxsize=8192)
def _look_up(word: str) -> _Word:
    parts = word.split("-")
    is_given, is_family = name_lists.is_given(parts[0]), name_lists.is_family(parts[-1])
    is_plain = all(map(lookalikes.is_everyday, parts)) or (
        not (is_given or is_family) and lookalikes.is_inflected(parts[-1])
    )
    return _Word(is_given, is_family, is_plain)


def find_names(place: Place, text: str) -> Iterator[Span]:
    """Each word that gets a stand-in."""
    found = list(spans_of(_BEFORE_AN_ADDRESS, text)) if "@" in text else []
    has_cjk = not text.isascii() and _CJK.search(text)
    if (has_cjk or " " in text or "\n" in text) and _may_hold_prose(place):
        for run in _runs(text):
            found += (word.span() for word in _name_in(text, run))
        found += _uncapitalised(text)
        if has_cjk:
            yield from find_cjk_names(text)
    for start, end in found:
        yield from ((start + a, start + b) for a, b in _NAME.units(text[start:end]))


def _may_hold_prose(place: Place) -> bool:
    if _OF_A_THING.search(place.field):
        return False
    around = place.parent if place.name in ("description", "title") else None
    while around and around.field not in _SCHEMAS:
        around = around.parent
    return around is None


def _runs(text: str) -> Iterator[list[re.Match[str]]]:
    """Capitalised words in a row. Particles and initials may stand between them."""
    run: list[re.Match[str]] = []
    end = 0
    for word in _CAPITALISED.finditer(text):
        key = fold(word[0])
        is_initial = len(key) == 1 and text.startswith(".", word.end())
        is_stop = key in lookalikes.NEVER_NAMES and not is_initial
        if run and (is_stop or not _JOINS.fullmatch(text, end, word.start())):
            yield run
            run = []
        if not is_stop and len(key) > 1:
            run.append(word)
        end = word.end() + is_initial
    if run:
        yield run


def _name_in(text: str, run: list[re.Match[str]]) -> list[re.Match[str]]:
    start, end = run[0].start(), run[-1].end()
    if len(run) > _MOST_WORDS + 1 or _CODE_AFTER.match(text, end):
        return []
    if _CODE_BEFORE.match(text, start) and not text.endswith("\n-", 0, start):
        return []
    cue, keys = cue_before(text, start), [fold(word[0]) for word in run]
    if cue is Cue.AGAINST or any(map(_is_stand_in, keys)) or _is_thing(keys, cue):
        return []
    if cue is Cue.NONE and _SPEAKER.match(text, end) and name_lists.is_given(keys[0]):
        cue = Cue.NONE if _look_up(keys[0]).is_plain and len(run) == 1 else Cue.LIKELY
    # A sentence's first word has a capital too: "Call Ana Reyes".
    for skipped in range(min(2, len(run))):
        name, words = run[skipped:], [_look_up(key) for key in keys[skipped:]]
        length = 1
        while length < len(name) and _continues(name[length][0], words[length], name[0][0]):
            length += 1
        is_whole = length == len(name)
        if skipped and _is_thing(keys[1:], cue):
            break
        if (is_whole or cue > Cue.NONE or length > 1) and _is_name(text, name[:length], cue):
            return name[:length]
        is_opening = words[0].is_plain or lookalikes.is_everyday_abroad(keys[0])
        if not (is_opening and _starts_a_sentence(text, start)):
            break
        cue = Cue.NONE
    return []


def _is_stand_in(key: str) -> bool:
    return any(
        vocabulary.is_spliced(part) and not _look_up(part).is_listed for part in key.split("-")
    )


def _is_thing(keys: list[str], cue: Cue) -> bool:
    whole = " ".join(keys)
    if cue is Cue.SURE:
        return whole in ("pepper", "martens") or keys[-1] in ("inc", "llc", "ltd", "gmbh")
    return (
        whole in lookalikes.BRANDS
        or (len(keys) > 1 and " ".join(keys[:2]) in lookalikes.BRANDS)
        or (keys[0] in lookalikes.BRANDS and not _look_up(keys[-1]).is_family)
        or (keys[0] in lookalikes.THING_OPENINGS)
        or not lookalikes.THING_ENDINGS.isdisjoint(keys[1:])
    )


def _continues(spelling: str, word: _Word, first: str) -> bool:
    if spelling.isupper() and not first.isupper():  # Jean DUPONT, but not Jean ASAP
        return word.is_family and not word.is_plain
    return (word.is_family or not word.is_plain) and not _CAMEL_CASE.match(spelling)


def _starts_a_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 4) : start].rstrip(" \"'*(")
    return not before or before[-1] in ".!?:\n-"


def _is_name(text: str, name: list[re.Match[str]], cue: Cue) -> bool:
    keys = [fold(word[0]) for word in name]
    first, *rest = words = [_look_up(key) for key in keys]
    if _CAMEL_CASE.match(name[0][0]):
        return False
    if name[0][0].isupper() and not (cue is Cue.SURE and len(keys[0]) > 3):
        is_full = first.is_given and not first.is_plain and any(w.is_family for w in rest)
        return is_full and len(keys[0]) > 2 and max(map(len, keys)) > 3
    if cue is Cue.SURE:
        return first.may_be_name or bool(rest)
    if not rest:
        return _is_lone_name(text, name[0], first, cue)
    if cue > Cue.NONE and (first.is_given or not any(word.is_plain for word in words)):
        return True
    if " ".join(keys) in name_lists.places():
        return False
    has_family = any(word.is_family and not word.is_plain for word in rest)
    if first.is_plain:
        is_frequent = name_lists.is_frequent_given(keys[0]) and cue is Cue.NONE
        is_surname = name_lists.is_frequent_family(keys[1]) or not rest[0].is_plain
        return first.is_given and (has_family or (is_frequent and is_surname))
    if cue is Cue.THING:
        return first.is_given and has_family
    if first.is_given and (name_lists.is_widespread_given(keys[0]) or not rest[0].is_plain):
        return True
    if first.is_family and any(word.is_given and not word.is_plain for word in rest):
        return True
    return has_family and len(keys[-1]) > 3 and not lookalikes.is_everyday_abroad(keys[0])


def _is_lone_name(text: str, match: re.Match[str], word: _Word, cue: Cue) -> bool:
    key, (start, end) = fold(match[0]), match.span()
    ends_a_phrase = bool(_ENDS_A_PHRASE.match(text, end))
    if cue > Cue.NONE and word.is_plain:
        is_name = word.is_given or (cue is Cue.ADDRESSED and name_lists.is_frequent_family(key))
        is_usual = cue is Cue.ADDRESSED or name_lists.is_frequent_given(key)
        return is_name and is_usual and ends_a_phrase
    if cue is Cue.ADDRESSED and ends_a_phrase:
        return word.is_listed or not lookalikes.is_everyday_abroad(key)
    if cue is Cue.THING or word.is_plain or not word.is_listed:
        return False
    if cue > Cue.NONE:
        return word.is_given or key not in name_lists.places()
    if len(key) < 3 or not (
        name_lists.is_widespread_given(key.partition("-")[0]) or name_lists.is_frequent_family(key)
    ):
        return False
    is_numbered = text[end : end + 2].strip().isdigit() or text[start - 2 : start].strip().isdigit()
    if is_numbered or key in lookalikes.PLACES:
        return False
    return name_lists.is_frequent_given(key) and key not in name_lists.regions() or not (
        key in name_lists.places() or lookalikes.is_everyday_abroad(key)
    )


def _uncapitalised(text: str) -> Iterator[Span]:
    """Names after a cue, in lower case or in a script with no capitals."""
    for last in _ANY_WORD.finditer(text):
        if fold(last[0]) not in _LAST_WORDS_OF_CUES:
            continue
        found = _NEXT_WORD.match(text, last.end())
        if found and not found[1][0].isupper() and (cue := cue_before(text, found.start(1))) > 0:
            yield from _words_after(text, found, cue)


def _words_after(text: str, found: re.Match[str] | None, cue: Cue) -> list[Span]:
    spans: list[Span] = []
    while found and len(spans) < 3 and (key := fold(found[1])) not in lookalikes.NEVER_NAMES:
        if _is_stand_in(key):
            return []
        word = _look_up(key)
        is_last = bool(_ENDS_A_PHRASE.match(text, found.end()))
        if spans:
            fits = word.may_be_name if is_last else word.is_listed and not word.is_plain
        elif cue is Cue.SURE:
            fits = name_lists.is_frequent_given(key) or not word.is_plain
        else:
            fits = name_lists.is_widespread_given(key) and not word.is_plain and len(key) > 2
            fits = fits and key not in lookalikes.BRANDS and not lookalikes.is_everyday_abroad(key)
        if not fits or _CODE_AFTER.match(text, found.end()):
            break
        spans.append(found.span(1))
        found = None if is_last else _NEXT_WORD.match(text, found.end())
    return spans
