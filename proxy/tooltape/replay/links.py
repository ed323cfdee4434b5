"""What a cassette's answers say of each other, which decides how far a widened read is trusted.

    GET /orders/7        {id: 7, customer_id: c1}
    POST /refunds        {order_id: 7}
    GET /customers/c1    {id: c1, balance: 42}          widened
    GET /wallets/w1      {id: w1, customer_id: c1}      widened
    GET /orders/8        {id: 8, customer_id: c1}       widened

Nobody saw the last three before the refund. Order 7 refers to its customer, so a write on it may
have changed the customer, and the customer's wallet too. Order 8 is only another order.
"""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from tooltape.replay.history import Recorded, WriteHistory
from tooltape.replay.relations import ALL_WRITES, Subject, maybe_related_to, names_in, related_to
from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import ANSWER_NOISE, DISTINCTIVE, MOMENTS, NAMING_SUFFIX
from tooltape.wire.fields import snake
from tooltape.wire.jsontext import leaves
from tooltape.wire.message import Request

_MOST_SUBJECTS = 400


def _records(value: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object that has an id, at any depth, with the id that is its own."""
    if isinstance(value, dict):
        scalars = {k: v for k, v in value.items() if not isinstance(v, dict | list)}
        if ids := dict(id_fields(scalars)):
            yield ids.get("id") or next(iter(ids.values())), value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _records(item)


def _views(value: Any, holder: str | None = None) -> Iterator[tuple[str, dict[str, Any]]]:
    """The records that describe what their id names, as an order's line does not its product.

    `holder` is the field that they stand in, once they are within another record.
    """
    if isinstance(value, list):
        for item in value:
            yield from _views(item, holder)
    elif isinstance(value, dict):
        ids = dict(id_fields({k: v for k, v in value.items() if not isinstance(v, dict | list)}))
        field = "id" if "id" in ids else next(iter(ids), "")
        if field and (holder is None or NAMING_SUFFIX.sub("", snake(field)) in snake(holder)):
            yield ids[field], value
        for name, item in value.items():
            yield from _views(item, name if ids or holder is not None else None)


def _things_in(value: Any) -> set[str]:
    texts = (leaf for _, leaf in leaves(value) if isinstance(leaf, str))
    distinctive = {t for t in texts if DISTINCTIVE.fullmatch(t) and not MOMENTS.fullmatch(t)}
    return distinctive.union(text for _, text in id_fields(value))


def _disagree(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether they look like two views of one record, and differ in a field."""
    common = one.keys() & other.keys()
    return 3 * len(common) >= 2 * min(len(one), len(other)) and any(
        one[name] != other[name]
        for name in common
        if not isinstance(one[name], dict | list) and not ANSWER_NOISE.fullmatch(snake(name))
    )


class Links:
    """Which things refer to which, by all the answers of one cassette."""

    def __init__(self, read: Callable[[Request], ToolCall], history: WriteHistory) -> None:
        self._history = history
        self._holders: dict[str, set[str]] = {}
        """For each thing, those whose records hold it anywhere."""
        self._referrers: dict[str, set[str]] = {}
        """The same, but not in a list: a customer's orders are not part of each other."""
        self._asked_of: dict[str, set[str]] = {}
        """For each read, the things that it was asked about."""
        self._last_seen: dict[str, tuple[int, list[dict[str, Any]]]] = {}
        """For each thing, the run's last answer that showed it: its order, and the records."""
        for recorded in sorted(history.recordings, key=attrgetter("order")):
            if (call := read(recorded.exchange.request)).type == "tool_call":
                self._learn(call, recorded)

    def _learn(self, call: ToolCall, recorded: Recorded) -> None:
        result = call.successful_result(recorded.exchange)
        records, shown = list(_records(result)), dict[str, list[dict[str, Any]]]()
        for own, record in _views(result) if not recorded.is_widened else ():
            shown.setdefault(own, []).append(record)
        self._last_seen |= {own: (recorded.order, some) for own, some in shown.items()}
        if call.effect == "read":
            self._asked_of.setdefault(call.name, set()).update(names := names_in(call))
            records += [(name, result) for name in names if isinstance(result, dict)]
        for own, record in records:
            for thing in _things_in(record) - {own}:
                self._holders.setdefault(thing, set()).add(own)
            direct = {k: v for k, v in record.items() if not isinstance(v, list)}
            for thing in _things_in(direct) - {own}:
                self._referrers.setdefault(thing, set()).add(own)

    def _leading_to(self, things: set[str]) -> set[str]:
        reached, newest = set(things), things
        while newest := {r for t in newest for r in self._referrers.get(t, ())} - reached:
            reached |= newest
        return reached.union(*(self._holders.get(thing, ()) for thing in reached))

    def subjects(self, read: ToolCall, recorded: Recorded) -> tuple[Subject, ...]:
        """Those on which a write may have changed this answer, though the read names none."""
        result = read.successful_result(recorded.exchange)
        shown = _things_in(result)
        own = {*names_in(read), *(each for each, _ in _records(result))}
        peers = self._asked_of.get(read.name, set())
        things = shown | self._leading_to(own) | (self._leading_to(shown) - peers)
        if len(things) > _MOST_SUBJECTS:
            return (ALL_WRITES,)
        return (*(("id", t) for t in sorted(things)), *(("told", t) for t in sorted(own)))

    def may_be_outdated(self, read: ToolCall, widened: Recorded) -> bool:
        """Whether the API may have held something else when the run was at this point."""
        return self.precedes_a_write(read, widened) or self._has_moved_on(read, widened)

    def precedes_a_write(self, read: ToolCall, recorded: Recorded) -> bool:
        """One that bears on it. A fetched miss stands before writes that the API had seen."""
        history = self._history
        if not history.writes or recorded.order > history.write_orders[-1]:
            return False
        subjects = related_to(read) + maybe_related_to(
            read, [read.successful_result(recorded.exchange)]
        )
        subjects += self.subjects(read, recorded)
        orders = recorded.order, history.write_orders[-1] + 1
        return len({history.state_before(order, subjects) for order in orders}) > 1

    def _has_moved_on(self, read: ToolCall, widened: Recorded) -> bool:
        """Whether it shows a record otherwise than the run last saw it, with no write between."""
        for own, record in _views(read.successful_result(widened.exchange)):
            order, seen = self._last_seen.get(own, (0, []))
            if any(_disagree(record, earlier) for earlier in seen):
                about = [("id", own), ("told", own)]
                states = (self._history.state_before(o, about) for o in (order + 1, widened.order))
                if len(set(states)) == 1:
                    return True
        return False
