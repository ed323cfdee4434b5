"""What a whole value is by its place: the user's rules first, then a spec's, then the evidence."""

import re
from functools import lru_cache

from tooltape.sanitize.declared_formats import Marks
from tooltape.sanitize.field_words import field_of
from tooltape.sanitize.kinds import (
    PERSONAL,
    by_surroundings,
    kinds_by_field,
    may_be_sensitive,
    secret,
    secret_blocks,
)
from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import SECRET
from tooltape.sanitize.stand_ins import StandIns
from tooltape.tools.conventions import is_id_field

_NEEDS = {"email": "@", "ip": r"\d[.:]", "name": r"[^\W\d]", "address": r"\w"}
"""What a value must have to be of its declared kind, unlike "none". By default a digit."""


@lru_cache(maxsize=8192)
def depends_on_neighbours(name: str) -> bool:
    field = field_of(name)
    is_told = by_surroundings.may_be_told(field) or secret_blocks.may_be_told(field)
    return is_told or may_be_sensitive(name)


class FieldReader:
    """Tells secrets and personal values by where they stand."""

    def __init__(self, marks: Marks | None, stand_ins: StandIns) -> None:
        self._marks, self._stand_ins = marks, stand_ins
        self.precedent = stand_ins.precedent

    def is_special(self, place: Place, fields: dict[str, object]) -> bool:
        """Whether a field of this record may be sensitive that is harmless in any other."""
        if secret_blocks.is_block(Place(parent=place).owner):
            return True
        return self._marks is not None and not self._marks.schemas.keys().isdisjoint(fields)

    def is_secret(self, place: Place, text: str) -> bool:
        if place.rule or not place.name:
            return place.rule == SECRET
        is_declared = self._marks is not None and self._marks.mark_of(place) == SECRET
        if secret.is_secret(place, text):
            is_harmless = not is_declared and secret_blocks.is_harmless(place, text)
            return not is_harmless or self.precedent.redacted(place.name)
        is_told = is_declared or secret_blocks.is_told_secret(place, text)
        return is_told and not self.precedent.kept(place.name, text)

    def personal_kind(self, place: Place, text: str) -> Kind | None:
        if place.rule:
            return PERSONAL.get(place.rule)
        mark = self._marks and self._marks.mark_of(place)
        if mark in PERSONAL and re.search(_NEEDS.get(mark, r"\d"), text):
            return PERSONAL[mark]
        kinds = kinds_by_field(place.field)
        if kind := next((kind for kind in kinds if kind.claims(place, text)), None):
            return kind
        if told := by_surroundings.kind_told_by(place, text):
            return PERSONAL[told]
        if mark == "personal" and not is_id_field(place.name):
            is_name = PERSONAL["name"] in kinds
            return PERSONAL["email" if "@" in text else "name" if is_name else "other"]
        return PERSONAL["name"] if PERSONAL["name"] in kinds and self.was_a_name(text) else None

    def is_coordinate(self, place: Place, number: str) -> bool:
        kind = PERSONAL["coordinates"]
        may_be = place.rule or self._marks or kind in kinds_by_field(place.field)
        return bool(may_be) and self.personal_kind(place, number) is kind

    def was_a_name(self, text: str) -> bool:
        """Whether a cassette has a stand-in for it, as earlier releases gave a firm's name one."""
        if len(text) > 80 or not self._stand_ins.inherited.by_hash:
            return False
        pairs = [self._stand_ins.known(text[a:b]) for a, b in PERSONAL["name"].units(text)]
        is_known = bool(pairs) and all(pair and pair.kind == "name" for pair in pairs)
        return is_known and self.precedent.lacks(text)
