"""A person's name in a file name or a slug: ana_reyes_passport.jpg, AnaReyes.pdf.

It takes two known names side by side. With a number after them, as in mia_li_3668, they are an id.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from tooltape.sanitize.derived.renewing_walker import Edit
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.pairs import Pair
from tooltape.sanitize.place import Place
from tooltape.sanitize.stand_ins import StandIns
from tooltape.tools.conventions import is_id_field

_ENDING = re.compile(
    r"\.(?i:pdf|jpe?g|png|gif|webp|heic|tiff?|svg|docx?|xlsx?|pptx?|odt|rtf|txt|md|csv|zip|eml|vcf"
    r"|ics|mp[34]|m4a|wav|mov|html?|json|xml)\b"
)
_RUN = re.compile(r"[\w.-]+")
_SLUG_FIELD = re.compile(r"(?i:slug|handle|permalink|file_?name|folder)$")
_PART = re.compile(r"[A-ZÀ-Þ]?[a-zß-ɏ]+|[A-ZÀ-Þ]+(?![a-zß-ɏ])")
_ID_NUMBER = re.compile(r"_(?!(?:19|20)[0-9]{2})[0-9]{3}")
_LONGEST, _SHORTEST_GLUED, _LONGEST_GLUED = 200, 3, 24


def joined_names(stand_ins: StandIns, place: Place, text: str) -> Iterator[Edit]:
    is_slug = _SLUG_FIELD.search(place.name) is not None
    if not (is_slug or ("." in text and _ENDING.search(text))) or is_id_field(place.name):
        return
    for run in _RUN.finditer(text):
        ending = _ENDING.search(run[0])
        stem = run[0][: ending.start()] if ending else run[0] * is_slug
        if 0 < len(stem) <= _LONGEST and (new := _renamed(stand_ins, stem)) != stem:
            yield run.start(), run.start() + len(stem), partial(_learned, stand_ins, new)


def _learned(stand_ins: StandIns, new: str, stem: str) -> str:
    """As a value of its own, it is known in a later path, and can be restored."""
    stand_in = stand_ins.replace(PERSONAL["other"], stem, new)
    if stand_in.lower() != new.lower():
        return stand_in
    if stand_in in stand_ins.originals:  # a pair knows no case
        stand_ins.originals[new] = stem
    return new


def _renamed(stand_ins: StandIns, stem: str) -> str:
    names = [name for part in _PART.finditer(stem) for name in _names_in(stand_ins, part)]
    chosen: dict[int, tuple[int, Pair]] = {}
    for first, second in pairwise(names):
        if second[0] - first[1] <= 1 and not _ID_NUMBER.match(stem, second[1]):
            chosen |= {first[0]: first[1:], second[0]: second[1:]}
    pieces, done = [], 0
    for start, (end, pair) in chosen.items():
        pieces += [stem[done:start], stand_ins.use(pair, stem[start:end])]
        done = end
    return "".join([*pieces, stem[done:]])


def _names_in(stand_ins: StandIns, part: re.Match[str]) -> list[tuple[int, int, Pair]]:
    """The part itself, or its two halves, as in `anareyes`."""

    def name(text: str) -> Pair | None:
        pair = stand_ins.known(text)
        return pair if pair and pair.kind == "name" else None

    word, (start, end) = part[0], part.span()
    if whole := name(word):
        return [(start, end, whole)]
    if len(word) <= _LONGEST_GLUED:
        for cut in range(_SHORTEST_GLUED, len(word) - _SHORTEST_GLUED + 1):
            if (first := name(word[:cut])) and (second := name(word[cut:])):
                return [(start, start + cut, first), (start + cut, end, second)]
    return []
