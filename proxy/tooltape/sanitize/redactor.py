"""The sanitizer's first pass: each message, as it comes and before it is written.

A value is sensitive by its field, its shape or the user's rules. It gets a stand-in, which a keyed
hash chooses, so one value always gets the same. The run keeps the hash, and from then on knows the
value in any text. A message that taught a value is read again, as it may stand earlier there too.

    {"note": "ask Ana Reyes", "full_name": "Ana Reyes"}     the field teaches the name
    {"note": "ask Mia Holt", "full_name": "Mia Holt"}       and the note follows

What only a later message teaches is left to the second pass: see `final_scrubber`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from tooltape.sanitize.field_reader import FieldReader, depends_on_neighbours
from tooltape.sanitize.kinds import PERSONAL, kinds_by_field
from tooltape.sanitize.kinds.kind import Span, spans_of
from tooltape.sanitize.kinds.name_prose import find_names
from tooltape.sanitize.kinds.secret_blocks import secrets_in_paths
from tooltape.sanitize.kinds.secret_prose import find_told_secrets, is_an_algorithm
from tooltape.sanitize.kinds.secret_shapes import find_secrets
from tooltape.sanitize.known_values import Edit, KnownValueReplacer, apply_edits
from tooltape.sanitize.labelled import find_labelled
from tooltape.sanitize.place import NOWHERE, Place, body_of
from tooltape.sanitize.rules import KEEP, SECRET
from tooltape.sanitize.secret_replacer import SecretReplacer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns
from tooltape.sanitize.uninspected import Uninspected
from tooltape.sanitize.walker import Walker
from tooltape.tools.conventions import is_id_field
from tooltape.tools.routes import normal_path
from tooltape.wire import jsontext, urls
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.header_charsets import likely_charset
from tooltape.wire.message import Headers, Request, has_stray_bytes, header_bytes, header_text

_SHAPED = [(kind, kind.shape) for kind in PERSONAL.values() if kind.shape]
_COORDINATES = PERSONAL["coordinates"]
_HAS_SIGNS = re.compile(r"[\d@:＠]|[ \[({](?:at|AT|arroba)[ \])}]")
_LAST_WORDS = re.compile(r"\w+\W*")
_NUMBERS_A_THING = re.compile(
    r"version$|(order|tracking|invoice|serial|trade|ticket)_(number|no)$"
    r"|(^|_)([to]id|iid|barcode|gtin|ean|upc|isbn|imei)$|(单号|编号|流水号|条码)$"
)


def _is_small_number(text: str) -> bool:
    """The commonest novelty is an id like 1042, too short for any shape."""
    return len(text) < 10 and text.isdigit()


class Redactor(KnownValueReplacer):
    """The first pass: it decides what becomes of each value that the walker finds."""

    spare_levels = 0
    uninspected: Uninspected

    def __init__(
        self, settings: SanitizeSettings, stand_ins: StandIns, secrets: Sequence[str]
    ) -> None:
        super().__init__(settings.rules(), stand_ins)
        self.secret_replacer = SecretReplacer(stand_ins, partial(self.json, NOWHERE))
        self._keys = settings.keys
        self.uninspected = Uninspected(settings, stand_ins)
        self._secrets, self._forbidden = secrets, stand_ins.precedent.forbidden
        self._forbidden.know_environment(secrets)
        marks = settings.formats.marks
        self._read = FieldReader(marks, stand_ins)
        self._routes = list(filter(None, (settings.routes, marks and marks.routes)))
        self.turn_to(from_agent=True)

    def turn_to(
        self, *, from_agent: bool, request: Request | None = None, is_said: bool = False
    ) -> None:
        """Whose message comes next: the same secret becomes one thing or another."""
        self.secret_replacer.from_agent = from_agent
        keys = self.secret_replacer.key_fields = self._keys.fields_of(request)
        self._forbidden.where = "said" if is_said else "sent" if from_agent else "received"
        self.turn = from_agent, keys, len(self._secrets)

    def depends_on_surroundings(self, name: str) -> bool:
        return depends_on_neighbours(name) or super().depends_on_surroundings(name)

    def fields(self, place: Place, fields: dict[str, Any]) -> dict[str, Any]:
        if self._read.is_special(place, fields):  # past the memo
            return Walker.fields(self, place, fields)
        return super().fields(place, fields)

    def json(self, place: Place, value: Any) -> Any:
        """The walker passes over fractions, and only coordinates among them are personal."""
        if isinstance(value, float) and place.rule in (None, _COORDINATES.name):
            text = repr(value)
            if self._read.is_coordinate(place, text):
                return jsontext.Number(self.value(place, text))
        return super().json(place, value)

    def sensitivity(self, place: Place, value: Any) -> int:
        value = value[0] if isinstance(value, list) and value else value
        if not isinstance(value, dict):
            return self._is_sensitive(place, value)
        return sum(self._is_sensitive(self.enter(place, k, value), v) for k, v in value.items())

    def _is_sensitive(self, place: Place, value: Any) -> bool:
        text = str(value) if isinstance(value, str | int) else ""
        read = self._read
        return bool(text and (read.is_secret(place, text) or read.personal_kind(place, text)))

    def target_of(self, request: Request) -> str:
        edited = self.target(request.target)
        path = self._routes and self._path_by_route(request)
        return path + "".join(edited.partition("?")[1:]) if path else edited

    def _path_by_route(self, request: Request) -> str | None:
        """A route's parameters are fields. None if they tell nothing."""
        path = normal_path(self._without_known_secrets(request.path))
        query = urls.parse_form(request.query)
        matches = (each.find(request.method, request.origin, path, query) for each in self._routes)
        if not (found := next(filter(None, matches), None)):
            return None
        _, route, match = found
        pieces, done = [], 0
        for group, name in enumerate(route.parameters, 1):
            start, end = match.span(group)
            place, text = (
                self.enter(body_of(path[:start]), name),
                unquote(match[group], errors="surrogateescape"),
            )
            if place.rule == KEEP or not (place.rule or self._is_sensitive(place, text)):
                continue
            if self._read.is_secret(place, text):
                new = self.secret_replacer.in_path(place, text)
            else:
                new = self.value(place, text)
            pieces += [
                self.target(path[done:start]),
                normal_path(quote(new, "", errors="surrogateescape")),
            ]
            done = end
        return "".join([*pieces, self.target(path[done:])]) if pieces else None

    def headers(self, headers: Headers) -> Headers:
        where, self._forbidden.where = self._forbidden.where, "header"
        try:
            return super().headers(headers)
        finally:
            self._forbidden.where = where

    def header(self, name: str, value: str) -> str:
        place = self.enter(NOWHERE, name)
        edited = self.secret_replacer.header(place.field, value) if place.rule is None else None
        if edited is not None:
            return edited
        if has_stray_bytes(value) and place.rule not in (KEEP, SECRET):
            return self._legacy_header(place, value)
        return super().header(name, value)

    def _legacy_header(self, place: Place, value: str) -> str:
        """One that is not UTF-8 is read in its likely charset. What is not replaced stays."""
        kinds = [PERSONAL[place.rule]] if place.rule else kinds_by_field(place.field)
        if not kinds:
            value = self._in_any_charset(place, value)
        charset = likely_charset(value)
        text = header_bytes(value).decode(charset) if charset else value
        # A name goes whole even if the charset is a wrong guess. Other kinds keep some parts.
        if kinds and not (charset and self._read.personal_kind(place, text) is PERSONAL["name"]):
            return PLACEHOLDER
        if not charset:
            return super().header(place.name, value)
        edited = Walker.header(self, place.name, text)
        return value if edited == text else header_text(edited.encode(charset, "replace"))

    def target(self, target: str) -> str:
        return super().target(self._without_path_secrets(self._without_known_secrets(target)))

    def _without_path_secrets(self, text: str) -> str:
        if not (paths := secrets_in_paths(text)):
            return text
        make, kept = partial(self.secret_replacer.in_path, NOWHERE), self._read.precedent.kept
        found = (each for each in paths if not kept("", each[1]))
        return apply_edits(text, [(*each.span(1), make) for each in found])

    def segment(self, raw: str) -> str:
        is_plain = _is_small_number(raw) and not self._rules.by_pattern
        if is_plain and not any(self._stand_ins.recall(raw)):
            return self._without_known_secrets(raw)
        return super().segment(raw)

    def value(self, place: Place, text: str) -> str:
        if not text or text.isspace():
            return text
        text = self._without_known_secrets(text)
        if place.rule == KEEP:
            return text
        if self._read.is_secret(place, text):
            return self.secret_replacer.replace(place, text)
        if kind := self._read.personal_kind(place, text):
            # What its units leave of a value, such as a phone number after an address, is prose.
            units = [
                (start, end, partial(self._stand_ins.replace, kind))
                for start, end in kind.units(text)
            ]
            if units and units[0][:2] == (0, len(text)):
                return apply_edits(text, units)
            # An older cassette knows "Rua Augusta", where today's rules add the ", 1500".
            known, stored = self._stand_ins.known, self._stand_ins.inherited.by_hash
            fixed = [
                u for u in units if stored and (p := known(text[u[0] : u[1]])) and p.hash in stored
            ]
            edits = [
                (start, end, make)
                for start, end, make in self.edits(place, text)
                if not any(start <= a and b <= end for a, b, _ in fixed) or known(text[start:end])
            ]
            return apply_edits(text, [*units, *edits])
        self.secret_replacer.notice(place, text)
        if "://" in text and text[0] not in "{[":  # JSON comes here again, field by field
            text = self._without_path_secrets(text)
        return super().value(place, text)

    def _without_known_secrets(self, text: str) -> str:
        for known in self._secrets:
            if known in text:
                text = text.replace(known, self._forbidden.shown(known, PLACEHOLDER))
        return text

    def edits(self, place: Place, text: str) -> Iterator[Edit]:
        yield from super().edits(place, text)
        replace_secret = partial(self.secret_replacer.replace, NOWHERE)
        for pattern, rule in self._rules.by_pattern.items():
            make = (
                replace_secret
                if rule == SECRET
                else partial(self._stand_ins.replace, PERSONAL[rule])
            )
            yield from ((start, end, make) for start, end in spans_of(pattern, text))
        if _is_small_number(text) and not any(known in text for known in self._secrets):
            return
        replace_name = partial(self._stand_ins.replace, PERSONAL["name"])
        names = find_names(place, text, self._stand_ins.is_stand_in)
        yield from ((start, end, replace_name) for start, end in names)
        if len(text) < 6:
            return
        for known in self._secrets:  # now that escapes are undone
            if known in text:
                found = re.finditer(re.escape(known), text)
                yield from ((*secret.span(), lambda _: PLACEHOLDER) for secret in found)
        for start, end in self._secrets_in(text):
            yield start, end, replace_secret
        if ":" in text or "=" in text or "：" in text:
            yield from self._labelled(text)
        if _HAS_SIGNS.search(text):
            holds_ids = text[0] != "+" and (
                is_id_field(place.name) or _NUMBERS_A_THING.search(place.field)
            )
            for kind, shape in _SHAPED:
                if not (holds_ids and kind.resembles_ids) and shape.search(text):
                    make = partial(self._stand_ins.replace, kind)
                    yield from ((start, end, make) for start, end in kind.find(text))

    def _secrets_in(self, text: str) -> Iterator[Span]:
        precedent = self._read.precedent
        told = [
            (start, end)
            for label, start, end in find_told_secrets(text)
            if not precedent.kept(text[label:start], text[start:end])
        ]
        for start, end in (*find_secrets(text), *told):
            if is_an_algorithm(word := text[start:end]):  # it goes only as in an older cassette
                label = "".join(_LAST_WORDS.findall(text, max(0, start - 24), start)[-2:])
                if not precedent.redacted(label) or precedent.kept(label, word):
                    continue
            yield start, end

    def _labelled(self, text: str) -> Iterator[Edit]:
        for start, end, place, kind in find_labelled(
            text, partial(self.enter, NOWHERE), self._read
        ):
            if kind:
                yield start, end, partial(self._stand_ins.replace, kind)
            else:
                yield start, end, partial(self.secret_replacer.replace, place)
