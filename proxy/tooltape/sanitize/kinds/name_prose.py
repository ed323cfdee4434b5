"""Finds people's names in free text.

A candidate is a run of capitalised words. What stands around it and Faker's lists decide:

    my name is Zorawar Thind     a sure cue: any words
    Hi Zorawar,                  a greeting: any but everyday words
    this is Mark                 a likely cue: a listed name, even if it is a word too
    ask whether Ana Thind paid   no cue: a listed name that is no word, and what follows it
    Victoria Station             a thing, by its last word
    my Ana Thind card            a thing, by the words around it: see name_things

A run that holds a stand-in has been sanitized already and is left whole, so a second pass finds
nothing new: not even the Stanley that a customer named Morgan left behind. After a sure cue the
first pass took every word, so there is nothing to leave.
"""

import re
from collections.abc import Callable, Iterator

from tooltape.sanitize.kinds import name_cues, name_lists, vocabulary
from tooltape.sanitize.kinds import name_lookalikes as lookalikes
from tooltape.sanitize.kinds.kind import Span, spans_of
from tooltape.sanitize.kinds.name import Name
from tooltape.sanitize.kinds.name_cjk import find_cjk_names
from tooltape.sanitize.kinds.name_cues import Cue, cue_before
from tooltape.sanitize.kinds.name_evidence import (
    ENDS_A_PHRASE,
    continues,
    is_name,
    is_thing,
    look_up,
    starts_a_sentence,
)
from tooltape.sanitize.kinds.name_lists import fold
from tooltape.sanitize.kinds.name_things import has_a_category, stands_as_a_thing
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
_PARTICLE = "(?:de|del|della|da|das|do|dos|di|du|la|le|van|von|der|den|ter|ten|bin|binti|al|el)"
_CAPITALISED = re.compile(rf"(?<!{_LETTER})[{_CAPITAL}]{_REST}")
_JOINS = re.compile(rf"[ \u00a0](?:{_PARTICLE} ){{0,2}}")
_NEXT_WORD = re.compile(rf"[ ,:]{{1,2}}(?:{_PARTICLE} ){{0,2}}({_LETTER}{_REST})")
_ANY_WORD = re.compile(rf"{_LETTER}{_REST}(?:['’]{_LETTER}++)?")
_BEFORE_LOWER_CASE = name_lists.words(
    """mr mrs hi hello thanks dear regards cheers wife husband daughter mother father brother sister
    colleague esposa esposo hija hijo"""
)
_LAST_WORDS_OF_CUES = frozenset(
    cue.rpartition(" ")[2]
    for cue in name_cues.INTRODUCTIONS | name_cues.SELF | _BEFORE_LOWER_CASE
    if not cue.endswith("name")
) | name_lists.words("السيد السيدة श्री श्रीमती")
_SOMEONES_NAME = re.compile(r"\b(?:my|his|her|first|last|full) (?:sur)?name is$")
_ANY_NAME = re.compile(r"\bnames? (?:is|are)$")
_NUMBERED = re.compile(r" ?[#:\d]")
_CODE_BEFORE = re.compile(r"(?<=[0-9_/\\#$=<&-])|(?<=\w[.@])|(?<=& )")
_CODE_AFTER = re.compile(r"[0-9_/\\(=@]|\.[a-z]|::| [=&{] ")
_SPEAKER = re.compile(r"(?: \([^()\n]{1,30}\))?: | (?:here|speaking|said|says|wrote|called)\b")
_INITIAL = re.compile(r" [A-Z]\. ")
_OF_A_PERSON = re.compile(
    r",? \(?(?:who|born|aged?|DOB|lives|lived|passed away|née|Jr|speaking)\b"
    r"|['’]s (?:passport|phone number|wife|husband|son|daughter|mother|father|birthday|behalf)\b"
    r"| as (?:an? |the |my )?(?:beneficiary|guest|driver|passenger|authori[sz]ed)"
)
_OF_A_THING = re.compile(
    r"(^|_)(name|label|product|item|brand|model|colou?r|category|city|state|province|country|county"
    r"|region|origin|destination|status|type|role|id|code|tag|enum|company|organi[sz]ation|org|bank"
    r"|vendor|merchant|manufacturer|carrier|airline|hotel|venue|location|street|district|zone|plan"
    r"|voice|font|theme|user_agent|server|date|account|descriptor|employer|address|line)s?_?\d?$"
)
_SCHEMAS = frozenset({"tools", "functions", "input_schema", "output_schema", "json_schema"})
_MOST_WORDS = 5
_NAME = Name()


def find_names(
    place: Place, text: str, is_stand_in: Callable[[str], bool] = vocabulary.is_spliced
) -> Iterator[Span]:
    """Each word that gets a stand-in."""
    found = list(spans_of(_BEFORE_AN_ADDRESS, text)) if "@" in text else []
    has_cjk = not text.isascii() and _CJK.search(text)
    if (has_cjk or " " in text or "\n" in text) and may_hold_prose(place):
        for run in _runs(text):
            found += (word.span() for word in _name_in(text, run, is_stand_in))
        found += _uncapitalised(text)
        if has_cjk:
            yield from find_cjk_names(text)
    for start, end in found:
        yield from ((start + a, start + b) for a, b in _NAME.units(text[start:end]))


def may_hold_prose(place: Place) -> bool:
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
        is_middle = key == "a" and bool(run) and not look_up(fold(run[-1][0])).is_plain
        is_lookalike = key.isascii() and not word[0].isascii()  # Mỹ is not "my"
        stops = name_cues.CUE_WORDS if is_lookalike else lookalikes.NEVER_NAMES
        is_stop = key in stops and not (is_initial or is_middle)
        if run and (is_stop or not _JOINS.fullmatch(text, end, word.start())):
            yield run
            run = []
        if not is_stop and len(key) > 1:
            run.append(word)
        end = word.end() + is_initial
    if run:
        yield run


def _name_in(
    text: str, run: list[re.Match[str]], is_stand_in: Callable[[str], bool]
) -> list[re.Match[str]]:
    start, end = run[0].start(), run[-1].end()
    if len(run) > _MOST_WORDS + 1 or _CODE_AFTER.match(text, end):
        return []
    if _CODE_BEFORE.match(text, start) and not text.endswith("\n-", 0, start):
        return []
    cue, keys = cue_before(text, start), [fold(word[0]) for word in run]
    if cue is Cue.AGAINST or is_thing(keys, cue):
        return []
    if cue <= Cue.LIKELY and has_a_category(keys):
        return []
    parts = (part for word in run for part in word[0].split("-"))
    if cue is not Cue.SURE and any(
        is_stand_in(p) and not look_up(fold(p)).is_listed for p in parts
    ):
        return []
    if cue is Cue.SURE and _is_all_a_name(text, run) and is_name(text, run, cue):
        return run
    opening = look_up(keys[0])
    if cue is Cue.NONE and _SPEAKER.match(text, end) and opening.is_given and not opening.is_plain:
        cue = Cue.LIKELY
    if cue is Cue.NONE and len(run) > 1 and not opening.is_plain:
        is_told = _INITIAL.search(text, start, end) or _OF_A_PERSON.match(text, end)
        if is_told and not lookalikes.is_everyday_abroad(keys[0]):
            cue = Cue.LIKELY
    # A sentence's first word has a capital too: "Call Ana Reyes".
    is_verb = (
        cue is Cue.NONE
        and len(run) > 2
        and not opening.is_listed
        and look_up(keys[1]).is_given
        and starts_a_sentence(text, start)
    )
    for skipped in range(is_verb, min(2, len(run))):
        name, words = run[skipped:], [look_up(key) for key in keys[skipped:]]
        length = 1
        while length < len(name) and continues(name[length][0], words[length], name[0][0]):
            length += 1
        is_whole = length == len(name)
        if skipped and is_thing(keys[1:], cue):
            break
        if (is_whole or cue > Cue.NONE or length > 1) and is_name(text, name[:length], cue):
            if cue <= Cue.NONE and stands_as_a_thing(text, name[0].start(), end):
                break
            return name[:length]
        is_opening = words[0].is_plain or lookalikes.is_everyday_abroad(keys[0])
        if not (is_opening and starts_a_sentence(text, start)):
            break
        cue = Cue.NONE
    return []


def _is_all_a_name(text: str, run: list[re.Match[str]]) -> bool:
    """After a sure cue, a surname may be an everyday word, or in capitals, and in no list."""
    start = run[0].start()
    before = fold(text[max(0, start - 24) : start]).rstrip(" .:")
    if _ANY_NAME.search(before) and not _SOMEONES_NAME.search(before):  # as of an event
        return False
    if before.rpartition(" ")[2] in name_cues.TITLES and len(run) > 2:  # Dr Ward Dental Care
        return False
    return not _NUMBERED.match(text, run[-1].end())  # my name is Ana Reyes Order 1042


def _uncapitalised(text: str) -> Iterator[Span]:
    """Names after a cue, in lower case or in a script with no capitals."""
    for last in _ANY_WORD.finditer(text):
        if fold(last[0]) not in _LAST_WORDS_OF_CUES:
            continue
        found = _NEXT_WORD.match(text, last.end())
        if found and not found[1][0].isupper() and (cue := cue_before(text, found.start(1))) > 0:
            before = text[max(0, last.start() - 12) : last.end()].lower()
            is_impersonal = last[0] in ("is", "are") and not _SOMEONES_NAME.search(before)
            yield from _words_after(text, found, Cue.LIKELY if is_impersonal else cue)


def _words_after(text: str, found: re.Match[str] | None, cue: Cue) -> list[Span]:
    spans: list[Span] = []
    while found and len(spans) < 3 and (key := fold(found[1])) not in lookalikes.NEVER_NAMES:
        word = look_up(key)
        is_last = bool(ENDS_A_PHRASE.match(text, found.end()))
        if spans:
            fits = word.may_be_name if is_last else word.is_listed and not word.is_plain
        elif cue is Cue.SURE:
            is_verb = key.endswith(("ed", "ing")) and not word.is_listed
            fits = name_lists.is_frequent_given(key) or not (word.is_plain or is_verb)
        else:
            fits = name_lists.is_widespread_given(key) and not word.is_plain and len(key) > 2
            fits = fits and key not in lookalikes.BRANDS and not lookalikes.is_everyday_abroad(key)
        if not fits or _CODE_AFTER.match(text, found.end()):
            break
        spans.append(found.span(1))
        found = None if is_last else _NEXT_WORD.match(text, found.end())
    return spans
