"""Weighs a candidate for a name: what the lists say of its words, against the cue before it."""

import re
from functools import lru_cache
from typing import NamedTuple

from tooltape.sanitize.kinds import name_lists
from tooltape.sanitize.kinds import name_lookalikes as lookalikes
from tooltape.sanitize.kinds.name_cues import Cue
from tooltape.sanitize.kinds.name_lists import fold

_BEFORE_AN_OBJECT = re.compile(r" (?:the|an?|your|my|this|it|all|to|of)\b")
_CAMEL_CASE = re.compile(r"(?!Ma?c|D[ei]|L[ae])[A-Z]+[a-z]+[A-Z]")
ENDS_A_PHRASE = re.compile(
    r" ?(?:[,.!?:;)،।\r\n]|$)| (?:(?:here|and|from|speaking|y|e|et|und)\b|و|है)"
)


class Word(NamedTuple):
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
def look_up(word: str) -> Word:
    parts = word.split("-")
    is_given, is_family = all(map(name_lists.is_given, parts)), name_lists.is_family(parts[-1])
    is_plain = all(map(lookalikes.is_everyday, parts)) or (
        not (is_given or is_family) and lookalikes.is_inflected(parts[-1])
    )
    return Word(is_given, is_family, is_plain)


def is_thing(keys: list[str], cue: Cue) -> bool:
    whole = " ".join(keys)
    if cue is Cue.SURE:
        return whole in ("pepper", "martens") or keys[-1] in ("inc", "llc", "ltd", "gmbh")
    return (
        whole in lookalikes.BRANDS
        or (len(keys) > 1 and whole in lookalikes.PLACES)
        or (len(keys) > 1 and " ".join(keys[:2]) in lookalikes.BRANDS)
        or (keys[0] in lookalikes.BRANDS and not look_up(keys[-1]).is_family)
        or (keys[0] in lookalikes.THING_OPENINGS)
        or not lookalikes.THING_ENDINGS.isdisjoint(keys[1:])
    )


def continues(spelling: str, word: Word, first: str) -> bool:
    if spelling.isupper() and not first.isupper():  # Jean DUPONT, but not Jean ASAP
        return word.is_family and not word.is_plain
    return (word.is_family or not word.is_plain) and not _CAMEL_CASE.match(spelling)


def starts_a_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 4) : start].rstrip(" \"'*(")
    return not before or before[-1] in ".!?:\n-|#>"


def is_name(text: str, name: list[re.Match[str]], cue: Cue) -> bool:
    keys = [fold(word[0]) for word in name]
    first, *rest = words = [look_up(key) for key in keys]
    if _CAMEL_CASE.match(name[0][0]):
        return False
    if name[0][0].isupper() and not (cue is Cue.SURE and len(keys[0]) > 3):
        is_full = first.is_given and not first.is_plain and any(w.is_family for w in rest)
        return is_full and len(keys[0]) > 2 and max(map(len, keys)) > 3
    if cue is Cue.SURE:
        return first.may_be_name or bool(rest)
    if not rest:
        return _is_lone_name(text, name[0], first, cue)
    has_family = any(word.is_family and not word.is_plain for word in rest)
    if cue > Cue.NONE and (first.is_given or has_family or not any(w.is_plain for w in words)):
        return True
    if " ".join(keys) in name_lists.places():
        return False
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


def _is_lone_name(text: str, match: re.Match[str], word: Word, cue: Cue) -> bool:
    key, (start, end) = fold(match[0]), match.span()
    ends_a_phrase = bool(ENDS_A_PHRASE.match(text, end))
    if cue > Cue.NONE and word.is_plain:
        is_named = word.is_given or (cue is Cue.ADDRESSED and name_lists.is_frequent_family(key))
        is_usual = cue is Cue.ADDRESSED or name_lists.is_frequent_given(key)
        return is_named and is_usual and ends_a_phrase
    if cue is Cue.ADDRESSED and ends_a_phrase:
        return word.is_listed or end == len(text) or not lookalikes.is_everyday_abroad(key)
    if cue is Cue.THING or word.is_plain or not word.is_listed:
        return False
    if cue > Cue.NONE:
        return word.is_given or key not in name_lists.places()
    is_usual = name_lists.is_widespread_given(key) or name_lists.is_frequent_family(key)
    if starts_a_sentence(text, start):
        is_word = lookalikes.is_inflected(key) or _BEFORE_AN_OBJECT.match(text, end)
        is_usual &= name_lists.is_frequent_given(key) or not is_word
    else:
        is_usual |= word.is_given and len(key) > 4
    if not is_usual or len(key) < (3 if name_lists.is_frequent_given(key) else 4):
        return False
    is_numbered = text[end : end + 2].strip().isdigit() or text[start - 2 : start].strip().isdigit()
    if is_numbered or key in lookalikes.PLACES:
        return False
    return (name_lists.is_frequent_given(key) and key not in name_lists.regions()) or not (
        key in name_lists.places() or lookalikes.is_everyday_abroad(key)
    )
