"""Under another key than the cassette's, an instruction's names cannot get their stand-ins."""

import re
from itertools import pairwise

from tooltape.cassette.reader import Cassette
from tooltape.errors import bad_file
from tooltape.sanitize.key import Key, other_key, warn_once

_WORD = re.compile(r"\w+")  # an id such as mia_li_3668 stays, and does not vouch for "Mia"
_CAPITALIZED = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_LONG_NUMBER = 7


def check_instruction(told: str, sanitized: str, cassette: Cassette, key: Key) -> None:
    """Refuses one that seems to hold a value which the cassette has replaced; in doubt, warns."""
    problem, pairs = other_key(cassette.header.key, key), cassette.header.stand_ins
    sentences = _words_it_lacks(told, cassette)
    name_sizes = {pair.size for pair in pairs if pair.kind == "name"}
    if told != sanitized or any(_seems_personal(words, name_sizes) for words in sentences):
        remedy = "or write --instruction with the stand-ins that 'tooltape show' prints"
        raise bad_file(cassette.path, f"{problem}, {remedy}")
    sizes = {pair.size for pair in pairs}
    new = [word for words in sentences for word in words if word]
    new += _CAPITALIZED.findall(told)  # "Bill", even if the cassette has "bill"
    if any(len(word) in sizes or not word.isalpha() for word in new):
        warn_once(f"{cassette.path} was {problem} if the instruction names a person")


def _words_it_lacks(told: str, cassette: Cassette) -> list[list[str]]:
    """By sentence, with "" for any other word: what the cassette still has was not replaced."""
    stored = set(_WORD.findall(cassette.path.read_text(errors="replace").lower()))
    return [
        ["" if word.lower() in stored else word for word in _WORD.findall(sentence)]
        for sentence in re.split(r"[.!?\n]", told)
    ]


def _seems_personal(new: list[str], name_sizes: set[int]) -> bool:
    if any(not word.isascii() or (word.isdigit() and len(word) >= _LONG_NUMBER) for word in new):
        return True
    if name_sizes and any(len(word) > 1 and word[0].isupper() for word in new[1:]):
        return True
    sizes = name_sizes - {0}
    return any(a and b and a != b and {len(a), len(b)} == sizes for a, b in pairwise(new))
