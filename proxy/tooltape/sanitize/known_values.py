"""Replaces the values that a run already knows, wherever they stand again."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from tooltape.sanitize.derived.joined_names import joined_names
from tooltape.sanitize.derived.renewing_walker import Edit as Edit
from tooltape.sanitize.formats.escapes import ANY_STYLE, STYLES, Unescaped, escaped_like
from tooltape.sanitize.kinds import KINDS
from tooltape.sanitize.kinds.name_lookalikes import as_an_order
from tooltape.sanitize.memo_walker import MemoWalker
from tooltape.sanitize.pairs import Pair
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.sanitize.rules import KEEP
from tooltape.wire import jsontext
from tooltape.wire.header_charsets import CHARSETS
from tooltape.wire.message import (
    Exchange,
    Message,
    has_stray_bytes,
    header_bytes,
    header_text,
)

_SHORTEST_DERIVED = 5
_JOINERS = (" ", ", ", "-", "+", "\u00a0")


class KnownValueReplacer(MemoWalker):
    """Replaces the values that a run already knows, and detects no new ones."""

    def preview(self, exchanges: Iterable[Exchange]) -> None:
        """Go over a whole run first, as a digest may stand many exchanges before its content."""
        for exchange in exchanges:
            self.exchange(exchange)
        self.start_over()

    def exchange(self, exchange: Exchange) -> Exchange:
        self._stand_ins.reading += 1
        return super().exchange(exchange)

    def as_kept(self, message: Message) -> bytes:
        """A cassette holds a JSON body as JSON, and so without the line end after it."""
        body, is_part = message.body, type(message) is Message
        if is_part or not body[-1:].isspace() or message.json() is jsontext.NOT_JSON:
            return body
        return body.rstrip()

    def header(self, name: str, value: str) -> str:
        return super().header(name, self._in_any_charset(self.enter(NOWHERE, name), value))

    def _in_any_charset(self, place: Place, text: str) -> str:
        """Replace the known values in a header's bytes. A short one in GBK can be valid UTF-8."""
        if text.isascii() or place.rule == KEEP:
            return text
        raw = header_bytes(text)
        edits = [edit for each in CHARSETS for edit in self._recalled_bytes(place, raw, each)]
        return header_text(apply_edits(raw.decode("latin-1"), edits).encode("latin-1"))

    def _recalled_bytes(self, place: Place, raw: bytes, charset: str) -> Iterator[Edit]:
        """Edits of text that has one character for each byte."""

        def spelled(make: Callable[[str], str], original: str, _: str) -> str:
            return make(original).encode(charset, "replace").decode("latin-1")

        text = raw.decode(charset, "surrogateescape")
        for start, end, make in self._recalled(place, text):
            if not text[start:end].isascii():
                first, last = (len(text[:n].encode(charset, "replace")) for n in (start, end))
                yield first, last, partial(spelled, make, text[start:end])

    def json(self, place: Place, value: Any) -> Any:
        """The walker passes over fractions, but a coordinate is one."""
        is_candidate = isinstance(value, float) and self._stand_ins.has_kind("coordinates")
        pair = self._stand_ins.known(repr(value)) if is_candidate else None
        if pair and pair.kind == "coordinates" and pair.lead and place.rule != KEEP:
            return jsontext.Number(self._stand_ins.use(pair, repr(value)))
        return super().json(place, value)

    def fields(self, place: Place, fields: dict[str, Any]) -> dict[str, Any]:
        if "id_token" in fields and "access_token" in fields:  # the one holds the other's digest
            self.field(place, fields, "access_token")
        edited = self.with_true_lengths(fields, super().fields(place, fields))
        if "kty" in edited and place.rule != KEEP and self._stand_ins.has_signed(fields.get("kid")):
            from tooltape.sanitize.derived.signing import stand_in_key  # slow to import

            return stand_in_key(edited)
        return edited

    def value(self, place: Place, text: str) -> str:
        return text if place.rule == KEEP else super().value(place, text)

    def prose(self, place: Place, text: str) -> str:
        if has_stray_bytes(text):  # a header's value, which a trace holds as a field
            text = self._in_any_charset(place, text)
        if not ANY_STYLE.search(text):
            found = list(self.edits(place, text))
            return apply_edits(text, found) if found else text
        view = Unescaped(text, ANY_STYLE)
        edits = [*_in_raw_text(view, self.edits(place, view.text)), *self._recalled(place, text)]
        # A known value may itself contain what looks like an escape of another style.
        for style in STYLES:
            if (partly := Unescaped(text, style)).text not in (text, view.text):
                edits += _in_raw_text(partly, self._recalled(place, partly.text))
        return apply_edits(text, edits)

    def edits(self, place: Place, text: str) -> Iterator[Edit]:
        if len(text) >= _SHORTEST_DERIVED:
            yield from self.renewed(place, text)
            if self._stand_ins.has_kind("name"):
                yield from joined_names(self._stand_ins, place, text)
        yield from self._recalled(place, text)

    def _recalled(self, place: Place, text: str) -> Iterator[Edit]:
        hits = list(self._stand_ins.recall(text))
        if not hits:
            return
        starts = {(start, pair.kind) for start, _, pair in hits}
        ends = {(end, pair.kind) for _, end, pair in hits}
        for start, end, pair in hits:
            has_company = any(
                (text.startswith(joiner, end) and (end + len(joiner), pair.kind) in starts)
                or (text.endswith(joiner, 0, start) and (start - len(joiner), pair.kind) in ends)
                for joiner in _JOINERS
            )
            if has_company or self._recurs_alone(place, text, start, end, pair):
                yield start, end, partial(self._stand_ins.use, pair)

    def _recurs_alone(self, place: Place, text: str, start: int, end: int, pair: Pair) -> bool:
        kind, value, holds = KINDS.get(pair.kind), text[start:end], self._stand_ins.holds
        if kind and not kind.recurs_alone(place, value, pair.stand_in):
            return False
        if kind and kind.name == "name" and (order := as_an_order(text, start)):
            # An older cassette has the stand-in there.
            return bool(holds and holds(kind.respell(pair.stand_in, value) + order[1]))
        return True


def _in_raw_text(view: Unescaped, edits: Iterable[Edit]) -> Iterator[Edit]:
    def escaped(replacement: Callable[[str], str], plain: str, raw: str) -> str:
        new = replacement(plain)
        return raw if new == plain else escaped_like(new, raw)

    for start, end, replacement in edits:
        make = partial(escaped, replacement, view.text[start:end])
        yield view.raw_offset(start), view.raw_offset(end), make


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Of two edits that overlap, the earlier wins, then the longer."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if done <= start < end:
            pieces += [text[done:start], replacement(text[start:end])]
            done = end
    return "".join([*pieces, text[done:]]) if pieces else text
