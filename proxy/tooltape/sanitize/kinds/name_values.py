"""What a field's value says of itself: is it written like a person's name, or like a firm's?"""

import re

from tooltape.sanitize.kinds import name_lists
from tooltape.sanitize.kinds.kind import HAN
from tooltape.sanitize.kinds.name_cues import Cue
from tooltape.sanitize.kinds.name_evidence import is_thing, look_up
from tooltape.sanitize.kinds.name_lookalikes import is_everyday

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


def is_full_name(value: str) -> bool:
    is_several_words = " " in value or not (value.isascii() or value[0].isupper())
    return is_several_words and bool(_FULL_NAME.fullmatch(value))


def names_no_person(value: str) -> bool:
    if _NOBODY.fullmatch(value):
        return True
    if _WITH_AFFILIATION.search(value):  # "Ana Reyes (Acme Support)"
        return False
    return bool(_NOT_IN_A_NAME.search(value) or re.fullmatch(r"\w+ & \w+", value))


def reads_as_a_thing(value: str) -> bool:
    """In Progress, New York, Royal Mail. It outweighs only weak evidence of a person."""
    keys = name_lists.fold(value).split()
    words = list(map(look_up, keys))
    if not keys or (words[0].is_given and not words[0].is_plain and words[-1].is_family):
        return False
    if is_thing(keys, Cue.NONE) or (len(keys) > 1 and " ".join(keys) in name_lists.places()):
        return True
    if name_lists.is_frequent_given(keys[0]):
        return False
    # Many a surname only looks like an inflected word, as Thind does.
    ends_in_a_word = is_everyday(keys[-1]) or keys[-1].endswith(("ed", "tion", "ment"))
    return all(word.is_plain for word in words) or (ends_in_a_word and not words[-1].may_be_name)


def is_listed_name(value: str) -> bool:
    """A given name and a family name, of which neither is an everyday word."""
    keys = name_lists.fold(value).split()
    if not 2 <= len(keys) <= 3 or not is_full_name(value):
        return False
    words = list(map(look_up, keys))
    if any(word.is_plain for word in words) or is_thing(keys, Cue.NONE):
        return False
    return words[0].is_given and words[-1].is_family and " ".join(keys) not in name_lists.places()
