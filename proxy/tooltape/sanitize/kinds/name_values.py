"""What a field's value says of itself: is it written like a person's name, or like a firm's?"""

import re

from tooltape.sanitize.kinds import name_lists, vocabulary
from tooltape.sanitize.kinds.kind import HAN
from tooltape.sanitize.kinds.name_cjk import KOREAN_NAME
from tooltape.sanitize.kinds.name_cues import Cue
from tooltape.sanitize.kinds.name_evidence import is_thing, look_up
from tooltape.sanitize.kinds.name_lookalikes import (
    CHINESE_WORDS,
    PLACES,
    THING_ENDINGS,
    is_everyday,
)

_NOT_IN_A_NAME = re.compile(
    r"(?i:\b(inc|llc|llp|ltd|ltda|limited|gmbh|corp|corporation|company|plc|pty|pvt|sarl|holdings"
    r"|group|partners|associates|industries|enterprises|technologies|solutions|systems|software|labs"
    r"|logistics|consulting|services?|bank|insurance|university|hospital|clinic|foundation|store"
    r"|shop|studio|hotel|cafe|office|warehouse|headquarters|team|support|helpdesk|desk|billing"
    r"|department|notifications|newsletter|automation|integration|assistant|chatbot|bot|checking"
    r"|savings|ооо)\b)| & (Co|Sons)\b|[a-z],? (AG|B\.?V|S\.?A\.?S?|S\.?[Rr]\.?[Ll]|AB|Oy|Co)\.?$"
    r"|公司|集团|银行|旗舰店|客服|团队|机器人|助手|株式会社|有限会社|주식회사"
)
_WITH_AFFILIATION = re.compile(r"[(|@]| [-–] | (from|at|via) |, \w+ \w")
_NOBODY = re.compile(
    r"((the|system|admin(istrator)?|user|customer|visitor|guest|unassigned|deleted|unknown|default"
    r"|anonymous|agent|api|web|main|primary|home|work|none)( |$))+",
    re.IGNORECASE,
)
_FULL_NAME = re.compile(
    rf"[{HAN}]{{2,4}}|[{HAN}]+(?:·[{HAN}]+)+"
    r"|(?:(?:(?:v[ao]n|de[lnr]?|d[aiou]s?|l[ae]|bin|binti|al|el|y)[ -]){0,2}"
    r"[^\W\d_a-z][^\W\d_]*+[.,'’-]{0,2} ?){1,6}+"
)
_TITLED = re.compile(r"(?i:mrs?|ms|miss|mstr|herr|frau|mme|sra?|dott|dra?)\.? \w+\.? \w")
_KOREAN = re.compile(KOREAN_NAME)
_CHINESE = re.compile(f"[{HAN}]{{2,3}}")
_JAPANESE = re.compile(f"[{HAN}々]{{1,3}}[ \u3000][{HAN}ぁ-ん]{{1,4}}")
_CAMEL_CASE = re.compile(r"(?!Ma?c|D[ei]|L[ae]|Ja)[A-Z][a-z]{2,}+[A-Z][a-z]+")


def is_full_name(value: str) -> bool:
    is_several_words = " " in value or not (value.isascii() or value[0].isupper())
    return is_several_words and bool(_FULL_NAME.fullmatch(value))


def names_no_person(value: str) -> bool:
    if _NOBODY.fullmatch(value):
        return True
    if _WITH_AFFILIATION.search(value):  # "Ana Reyes (Acme Support)"
        return False
    pair = re.fullmatch(r"(\w+) & \w+", value)  # a firm, or a couple
    is_a_firm = pair and not name_lists.is_frequent_given(name_lists.fold(pair[1]))
    return bool(is_a_firm or _NOT_IN_A_NAME.search(value))


def reads_as_a_thing(value: str) -> bool:
    """In Progress, New York, Royal Mail. It outweighs only weak evidence of a person."""
    keys = name_lists.fold(value).split()
    words = list(map(look_up, keys))
    if _TITLED.match(value):
        return False
    if not keys or (words[0].is_given and not words[0].is_plain and words[-1].is_family):
        return False
    if is_thing(keys, Cue.NONE) or (len(keys) > 1 and " ".join(keys) in name_lists.places()):
        return True
    if name_lists.is_frequent_given(keys[0]):
        return False
    if len(keys) == 2 and name_lists.is_frequent_family(keys[1]):  # Will Young
        return False
    # Many a surname only looks like an inflected word, as Pather does.
    ends_in_a_word = is_everyday(keys[-1]) or keys[-1].endswith(("ed", "tion", "ment"))
    return all(word.is_plain for word in words) or (ends_in_a_word and not words[-1].may_be_name)


def is_made_of_words(value: str) -> bool:
    """Daily Digest, GitHub Support: no word of it could be a name. It outweighs a role."""
    spellings = value.split()
    return len(spellings) > 1 and all(
        _CAMEL_CASE.fullmatch(each) or not look_up(name_lists.fold(each)).may_be_name
        for each in spellings
    )


def ends_like_a_thing(value: str) -> bool:
    """Marina Mall, but not Marina Bay, which could be somebody."""
    keys = _keys(value)
    is_thing_word = len(keys) > 1 and len(keys[-1]) > 3 and keys[-1] in THING_ENDINGS
    return is_thing_word and not look_up(keys[-1]).is_listed and not _WITH_AFFILIATION.search(value)


def has_no_plain_word(value: str) -> bool:
    """So it is with the names of the many countries that the lists know little of."""
    if not is_full_name(value) or " " not in value or reads_as_a_thing(value):
        return False
    return not any(look_up(key).is_plain or _CAMEL_CASE.search(value) for key in _keys(value))


def starts_with_a_given_name(value: str) -> bool:
    return has_no_plain_word(value) and is_lone_name(value.split()[0], or_family=False)


def _keys(value: str) -> list[str]:
    """Its words without initials, as the lists spell them."""
    return [key for key in re.split("[ .,]+", name_lists.fold(value)) if len(key) > 1]


def is_lone_name(value: str, *, or_family: bool = True) -> bool:
    """One word, which is no everyday word, town or brand."""
    is_capitalized = value[:1].isupper() and len(value) > (3 if value.isupper() else 2)
    if not (value.isalpha() and is_capitalized):
        return False
    word = look_up(key := name_lists.fold(value))
    is_listed = word.is_given or (or_family and name_lists.is_frequent_family(key))
    return is_listed and not (word.is_plain or key in PLACES or is_thing([key], Cue.NONE))


def has_a_listed_word(value: str) -> bool:
    """Whether the lists know a part of it as a name, and nothing says that it is a thing's."""
    if _KOREAN.fullmatch(value) or _JAPANESE.fullmatch(value):
        return True
    if _CHINESE.fullmatch(value):
        return value[0] in vocabulary.common_chinese_surnames() and value[:2] not in CHINESE_WORDS
    if not is_full_name(value) or not (keys := _keys(value)) or reads_as_a_thing(value):
        return False
    is_listed = any(word.is_listed and not word.is_plain for word in map(look_up, keys))
    return is_listed or name_lists.is_frequent_given(keys[0]) or bool(_TITLED.match(value))


def is_listed_name(value: str) -> bool:
    """A given name and a family name, of which at most one is an everyday word too."""
    if not is_full_name(value) or not 2 <= len(keys := _keys(value)) <= 4:
        return False
    if _TITLED.match(value):
        return look_up(keys[-1]).is_family
    if is_thing(keys, Cue.NONE) or " ".join(keys) in name_lists.places():
        return False
    first, *_, last = words = list(map(look_up, keys))
    if not all(word.may_be_name for word in words[1:]) or (first.is_plain and last.is_plain):
        return False
    if first.is_plain:
        return name_lists.is_frequent_given(keys[0]) and last.is_family
    if last.is_plain:
        return name_lists.is_frequent_given(keys[0]) and name_lists.is_frequent_family(keys[-1])
    if first.is_given and any(word.is_family for word in words[1:]):
        return True
    return first.is_family and last.is_given and (value.isupper() or len(keys) > 2 or "," in value)
