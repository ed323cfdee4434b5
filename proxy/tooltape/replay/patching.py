"""Shows a write's change in the result of an earlier read, and says when it cannot.

The result is {"id": 7, "status": "paid"}, and the write was simulated:

    PATCH /orders/7  {"status": "held"}               held
    PUT /orders      [{"id": 7, "status": "held"}]    held
    POST /orders/7/cancel                             the status that its answer gave, if any
    POST /refunds    {"order_id": 7}                  not shown: nothing tells what it did to 7
"""

from typing import Any, NamedTuple

from tooltape.replay.relations import Subject, names_in
from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import (
    MORE_PAGES,
    NEXT_PAGE,
    SETTING_WRITES,
    STATUS_FIELDS,
    TOTALS,
    is_id_field,
)
from tooltape.wire.fields import snake
from tooltape.wire.jsontext import dump, parse_container


class CommittedWrite(NamedTuple):
    """A write of this run, with its result."""

    call: ToolCall
    result: Any
    subjects: frozenset[Subject]
    is_simulated: bool
    """If so, its result may show another record's fields."""

    def is_about(self, read: ToolCall) -> bool:
        same_path = bool(read.resource) and read.resource == self.call.resource
        return same_path or not set(read.ids).isdisjoint(self.call.ids)


def identity_of(record: dict[str, Any]) -> tuple[str, str] | None:
    """A record's own id: `id`, or else its first id field."""
    scalars = {key: value for key, value in record.items() if not isinstance(value, dict | list)}
    return ("id", str(scalars["id"])) if "id" in scalars else next(id_fields(scalars), None)


class Patch:
    """One write, applied to the result of one read."""

    def __init__(self, write: CommittedWrite, read: ToolCall, result: Any) -> None:
        self._write, self._names = write, set(names_in(write.call))
        call = write.call
        self._sets = SETTING_WRITES.search(snake(f"{call.address[0]} {call.name}")) is not None
        own = {*call.path_ids, *(v for k, v in id_fields(call.counted) if k in call.counted)}
        self._items = {key: item for key, item in _items(call.counted).items() if key[1] not in own}
        shares_a_name = not self._names.isdisjoint(names_in(read))
        is_its_path = bool(read.resource) and read.resource == call.resource
        self._is_named = (shares_a_name and not _is_listing(result)) or (
            is_its_path and (shares_a_name or self._sets)
        )
        self._is_shown = self._lacks_an_item = False
        self.result = self._patched(result, is_about=write.is_about(read))

    @property
    def hides_the_write(self) -> bool:
        """Whether the result holds what the write named, and nothing of what it did."""
        return self._lacks_an_item or (self._is_named and not self._is_shown)

    def _patched(self, value: Any, *, is_about: bool) -> Any:
        """Set the write's fields in each record that it names. Only fields that exist are set."""
        if isinstance(value, list):
            return [self._patched(item, is_about=False) for item in value]
        if not isinstance(value, dict):
            return value
        identity = identity_of(value)
        record = {k: self._patched(v, is_about=is_about and not identity) for k, v in value.items()}
        self._is_named |= bool(identity and identity[1] in self._names)
        if not (identity[1] in self._write.call.ids if identity else is_about):
            return record
        call, result = self._write.call, self._write.result
        answered = identity_of(result) if isinstance(result, dict) else None
        if identity and answered and answered != identity and answered[1] not in call.ids:
            return record  # the write made another thing: a refund's amount is not its order's
        item = self._item_for(identity) if identity else None
        changes = {k: v for k, v in (call.counted | (item or {})).items() if not is_id_field(k)}
        part = call.resource[-1] if call.resource else ""
        if isinstance(record.get(part), dict) and part not in changes:  # PUT /orders/1/address
            changes = {part: changes}
        is_answered = identity is not None and answered == identity
        if is_answered and not self._write.is_simulated:
            changes |= result
        patched = _merged(record, changes)
        is_set = self._sets and bool(changes) and changes.keys() <= record.keys()
        if is_answered and patched == record and not is_set:
            patched |= {k: v for k, v in result.items() if STATUS_FIELDS.search(snake(k))}
        is_shown = is_set or patched != record
        is_shown |= is_answered and not changes and _tells_nothing_new(result, record)
        self._is_shown |= is_shown
        self._lacks_an_item |= item is not None and not is_shown and identity in self._items
        return patched

    def _item_for(self, identity: tuple[str, str]) -> dict[str, Any] | None:
        """A bulk write may say `order_id` where the record says `id`."""
        if not self._sets and self._write.call.counted.keys() != {"body"}:
            return None  # the lines of a new order say nothing of the products that they name
        alike = (
            i for k, i in self._items.items() if k[1] == identity[1] and "id" in (k[0], identity[0])
        )
        return self._items.get(identity) or next(alike, None)


def _tells_nothing_new(answer: dict[str, Any], record: dict[str, Any]) -> bool:
    """Of an action that answers with the whole record, in which no flag or blank has changed."""
    flags = (name for name, old in record.items() if old is None or isinstance(old, bool))
    return answer.keys() == record.keys() and all(answer[name] == record[name] for name in flags)


def _is_listing(result: Any) -> bool:
    """A list of an order's items is not the order. The records in it are judged one by one."""
    if not isinstance(result, dict):
        return isinstance(result, list)
    plain = (name for name, value in result.items() if not isinstance(value, list))
    paging = TOTALS, NEXT_PAGE, MORE_PAGES
    return all(any(kind.search(snake(name)) for kind in paging) for name in plain)


def _items(fields: dict[str, Any]) -> dict[tuple[str, str], dict[str, Any]]:
    """The records that a write holds, each with what all its mentions say."""
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for value in fields.values():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and (identity := identity_of(item)):
                found[identity] = found.get(identity, {}) | item
            elif isinstance(item, dict):
                found |= _items(item)
    return found


def _merged(record: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    def merge(old: Any, new: Any) -> Any:
        if isinstance(old, str) and isinstance(new, dict | list) and parse_container(old):
            return dump(new)  # JSON in a form's field, which the API keeps as text
        return _merged(old, new) if isinstance(old, dict) and isinstance(new, dict) else new

    return {key: merge(old, changes.get(key, old)) for key, old in record.items()}
