"""A walker that reads nothing twice: not a header, not a field, not a conversation's messages.

    call 1   messages: [A, B]           reads A and B
    call 2   messages: [A, B, C, D]     reads C and D, and A too if it holds a value that C taught

What becomes of a value rests on three things. The value itself is the memo's key. Where it stands,
and in whose message, is the context. What the run knew is in the journal. The fields beside it are
in none of these, so a field that they may bear on is only remembered with its whole record.

The records in a result are the memo's too: copy one before changing it.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from tooltape.sanitize.derived.renewing_walker import LENGTHS, RenewingWalker
from tooltape.sanitize.field_words import field_of
from tooltape.sanitize.memo import Memo
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.stand_ins import StandIns
from tooltape.wire import jsontext
from tooltape.wire.limits import MAX_DEPTH
from tooltape.wire.message import Headers, Message

A = TypeVar("A")
T = TypeVar("T")

_FEWEST_IN_A_BEGINNING = 6
_LONGEST_INNER_RECORD = 4096
"""A longer one is seldom the same again, unlike the lists in it."""
_MOST_REMEMBERED_LEVELS = 16
"""The memo's frames on each of MAX_DEPTH levels would be more than Python's stack holds."""


class MemoWalker(RenewingWalker):
    """Subclasses must ask all that they need to know of a run through its `StandIns`."""

    def __init__(self, rules: Rules, stand_ins: StandIns) -> None:
        super().__init__(rules, stand_ins.renewals)
        self._stand_ins, self._journal = stand_ins, stand_ins.journal
        self.memo = Memo(self._journal)
        self.turn: Hashable = None
        """All that a subclass knows of the message at hand, and that bears on its values."""
        self.is_parsed = False
        """Whether `jsontext` made the values, so that their JSON says all about them."""

    def start_over(self) -> None:
        self.memo = Memo(self._journal)

    def depends_on_surroundings(self, name: str) -> bool:
        """Whether the fields beside it bear on a text or number of this name."""
        return takes_a_neighbours_word(name)

    def context(self, what: str, place: Place | None = None) -> Hashable:
        stand_ins = self._stand_ins
        run = stand_ins.in_request, stand_ins.precedent.forbidden.where, stand_ins.inherited.count
        context = what, self.turn, run, self._levels_left, self._nesting, self._is_syntax
        if place is None:
            return context
        names, around = [place.name], place.parent
        while around:
            names.append(around.name)
            around = around.parent
        return context, place is NOWHERE, place.rule, *names

    def remembered(self, what: str, headers: Headers, edit: Callable[[A], T], argument: A) -> T:
        """`edit(argument)`, which reads nothing of a message but these headers."""
        table = self.memo.table(self.context(what))
        size = sum(map(len, map("".join, headers))) if headers not in table else 0
        result: T = self.memo.read(table, headers, size, edit, argument).result
        return result

    def headers(self, headers: Headers) -> Headers:
        return self.remembered("headers", headers, self._headers, headers)

    def _headers(self, headers: Headers) -> Headers:
        table, read = self.memo.table(self.context("header")), self.memo.read
        return tuple([(h[0], read(table, h, len(h[1]), self.header, *h).result) for h in headers])

    def key(self, name: str) -> str:
        table = self.memo.table(self.context("key"))
        return str(self.memo.read(table, name, len(name), super().key, name).result)

    def segment(self, raw: str) -> str:
        if raw.isdigit():  # most often an id, which would only crowd the memo
            return super().segment(raw)
        table = self.memo.table(self.context("segment"))
        return str(self.memo.read(table, raw, len(raw), super().segment, raw).result)

    def _text_body(self, message: Message, place: Place, text: str) -> str:
        around, self.is_parsed = self.is_parsed, True
        try:
            return super()._text_body(message, place, text)
        finally:
            self.is_parsed = around

    def value(self, place: Place, text: str) -> str:
        if place.name in LENGTHS and not place.siblings:  # it follows a digest that came before
            self._journal.forbid_reuse()
        return super().value(place, text)

    def fields(self, place: Place, fields: dict[str, Any]) -> dict[str, Any]:
        has_alias = place.aliases and not fields.keys().isdisjoint(place.aliases)
        if self._selected or has_alias or self._is_deep:
            return super().fields(place, fields)
        table, read, edited = self.memo.table(self.context("field", place)), self.memo.read, {}
        is_plain = not place.aliases and not self._allowance
        for name, value in fields.items():
            key: Hashable = None
            if type(value) is str or type(value) is int:
                if not self.depends_on_surroundings(name) and (is_plain or _is_a_word(value)):
                    key, size = (name, value), len(name) + len(str(value))
            elif type(value) is dict and is_plain and not takes_a_neighbours_word(name):
                size = len(text := self._json_of(value))
                key = (name, dict, text) if 0 < size <= _LONGEST_INNER_RECORD else None
            if key:
                new_name, new = read(table, key, size, self._named, place, fields, name).result
            else:
                new_name, new = self._named(place, fields, name)
            edited[new_name] = new
        return edited

    def _named(self, owner: Place, fields: dict[str, Any], name: str) -> tuple[str, Any]:
        return self.key(name), self.field(owner, fields, name)

    def _items(self, place: Place, items: list[Any]) -> list[Any]:
        has_records = items and type(items[0]) is dict and self.is_parsed and not self._is_deep
        if not has_records or self._selected or place.aliases or self._allowance:
            return super()._items(place, items)
        context = self.context("record", place)
        whole = self._json_of(items) if len(items) >= _FEWEST_IN_A_BEGINNING else b""
        beginning = self.memo.beginning(context, len(whole)) if whole else None
        table, edited = self.memo.table(context), beginning.shared_with(whole) if beginning else []
        for index in range(len(edited), len(items)):
            item = items[index]
            if type(item) is dict and (text := self._json_of(item)):
                reading = self.memo.read(table, text, len(text), self.json, place, item)
                edited.append(reading.result)
                if beginning:
                    beginning.extend(whole, index, len(text), reading)
            else:
                edited.append(self.json(place, item))
        return edited

    @property
    def _is_deep(self) -> bool:
        return self._levels_left < MAX_DEPTH - _MOST_REMEMBERED_LEVELS

    def _json_of(self, value: Any) -> bytes:
        """Empty if it has none that can stand for it."""
        try:
            return jsontext.encoder.encode(value) if self.is_parsed else b""
        except (UnicodeError, RecursionError):
            return b""


def takes_a_neighbours_word(name: str) -> bool:
    """A `value` takes the name beside it, and GraphQL's variables take theirs from the query."""
    return name == "variables" or field_of(name) == "value"


def _is_a_word(value: str | int) -> bool:
    """If so, it holds no fields of its own."""
    return isinstance(value, int) or (len(value) < 16 and value.isalnum())
