"""Under another key than the cassette's, an instruction's names cannot get their stand-ins."""

import re
from itertools import pairwise

from tooltape.cassette.reader import Cassette
from tooltape.errors import bad_file
from tooltape.sanitize.key import Key, other_key, warn_once

_WORD = re.compile(r"\w+")
_LONG_NUMBER = 7


def check_instruction(told: str, sanitized: str, cassette: Cassette, key: Key) -> None:
    """Refuses one that may hold a value which the cassette has replaced, and else warns."""
    problem = other_key(cassette.header.key, key)
    if told != sanitized or _may_be_personal(told, cassette):
        remedy = "or write --instruction with the stand-ins that 'tooltape show' prints"
        raise bad_file(cassette.path, f"{problem}, {remedy}")
    warn_once(f"{cassette.path} was {problem} if the instruction names a person")


def _may_be_personal(told: str, cassette: Cassette) -> bool:
    """By its words that the cassette lacks, and the lengths of the names that it had."""
    stored = set(_WORD.findall(cassette.path.read_text(errors="replace").lower()))
    sizes = {pair.size for pair in cassette.header.stand_ins if pair.kind == "name"}
    for sentence in re.split(r"[.!?\n]", told):
        new = ["" if word.lower() in stored else word for word in _WORD.findall(sentence)]
        if any(
            not word.isascii() or (word.isdigit() and len(word) >= _LONG_NUMBER) for word in new
        ):
            return True
        if sizes and any(len(word) > 1 and word[0].isupper() for word in new[1:]):
            return True
        if any(a and b and a != b and {len(a), len(b)} == sizes - {0} for a, b in pairwise(new)):
            return True
    return False
