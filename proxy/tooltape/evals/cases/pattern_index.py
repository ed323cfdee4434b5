"""Finds the patterns that fit a call, without trying each of them.

    refund {order: 1042, amount: 5}      filed under refund, order, 1042
    refund {order: 1043, amount: 5}      filed under refund, order, 1043
    refund {amount: {$gt: 100}}          filed under refund alone

A pattern is filed under the rarest plain value that it demands. A call is tried against those that
are filed under what it has. Equal patterns form a group, which is tried once. The filing only
narrows the search, and `includes` decides, so `_Place.find` must look wherever `includes` would.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from tooltape.evals.cases.pairing import Pairing
from tooltape.evals.cases.patterns import CallPattern
from tooltape.tools.documents import with_documents_opened
from tooltape.tools.field_paths import FieldPath
from tooltape.tools.selection import as_number, call_fits, includes, is_comparison
from tooltape.trace.step import Step
from tooltape.wire import embedded, xmltext


def _spelling(value: Any) -> Hashable:
    """The same for all plain values that `includes` takes for equal."""
    number = as_number(value)
    return str(value).lower() if number is None else number


def _demands(expected: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Hashable]]:
    if isinstance(expected, list):
        for position, item in enumerate(expected):
            yield from _demands(item, (*path, position))
    elif not isinstance(expected, dict):
        yield path, _spelling(expected)
    elif not is_comparison(expected):
        for key, item in expected.items():
            if key != xmltext.ORDER:
                yield from _demands(item, (*path, str(key)))


class _Place:
    """A place in a tool's arguments, with the groups that are filed there or below."""

    def __init__(self) -> None:
        self.by_value: dict[Hashable, list[int]] = defaultdict(list)
        self.below: dict[str | int, _Place] = defaultdict(_Place)

    def find(self, actual: Any) -> Iterator[int]:
        if self.by_value:
            yield from self.by_value.get(_spelling(xmltext.text_of(actual)), ())
        if self.below and isinstance(actual, str):
            found = embedded.fields_in(actual)
            actual = embedded.mail_in(actual) if found is actual else found
        if self.below and isinstance(actual, dict):
            if not self.below.keys() <= actual.keys():
                actual = with_documents_opened(actual) | actual
            for key in self.below.keys() & actual.keys():
                yield from self.below[key].find(actual[key])
        items = xmltext.text_of(actual)
        for position, item in enumerate(items) if isinstance(items, list) else ():
            yield from self.find(item)  # for `in_any_item`
            if position in self.below:
                yield from self.below[position].find(item)


class PatternIndex:
    """A list of patterns. A group goes by the position of its first."""

    def __init__(self, patterns: Sequence[CallPattern]) -> None:
        self.patterns = patterns
        firsts: dict[str, int] = {}
        self.group_of = [
            firsts.setdefault(repr((p.tool, p.arguments)), n) for n, p in enumerate(patterns)
        ]
        self._members: dict[int, list[int]] = defaultdict(list)
        for position, group in enumerate(self.group_of):
            self._members[group].append(position)
        self._filed: dict[str, _Place] = defaultdict(_Place)
        self._unfiled: dict[str, list[int]] = defaultdict(list)
        self._tools = list(dict.fromkeys(pattern.tool for pattern in patterns))
        self._named: dict[Hashable, list[str]] = {}
        self._positions: dict[tuple[int, ...], list[int]] = {}
        demands = {group: list(_demands(patterns[group].arguments)) for group in self._members}
        counts = Counter(demand for some in demands.values() for demand in some)
        for group, some in demands.items():
            if not some:
                self._unfiled[patterns[group].tool].append(group)
                continue
            path, value = min(some, key=counts.__getitem__)
            place = self._filed[patterns[group].tool]
            for key in path:
                place = place.below[key]
            place.by_value[value].append(group)

    def groups(self, step: Step, tool: str = "", *, in_any_item: bool = False) -> list[int]:
        """Those that fit, in order. `tool` is another name for the step's."""
        found: set[int] = set()
        for name in self._names_for(tool or step.tool, step.arguments):
            found.update(self._unfiled[name], self._filed[name].find(step.arguments))
        return [
            group
            for group in sorted(found)
            if includes(step.arguments, self.patterns[group].arguments, in_any_item=in_any_item)
        ]

    def positions(self, step: Step) -> Sequence[int]:
        """Of all that fit. Steps that fit the same patterns share one list."""
        if (groups := tuple(self.groups(step))) not in self._positions:
            self._positions[groups] = sorted(n for group in groups for n in self._members[group])
        return self._positions[groups]

    def unmet(self, steps: Iterable[Step]) -> list[int]:
        """The positions of those left over, when as many as can get a step of their own."""
        fitting: dict[int, list[int]] = defaultdict(list)
        for number, step in enumerate(steps):
            for group in self.groups(step):
                fitting[group].append(number)
        pairing = Pairing()
        for position, group in enumerate(self.group_of):
            pairing.add(position, fitting[group])
        met = set(pairing.owners.values())
        return [position for position in range(len(self.patterns)) if position not in met]

    def _names_for(self, tool: str, arguments: dict[str, Any]) -> list[str]:
        day = arguments.get("id")  # which may stand in a tool's name
        key = tool, day if isinstance(day, str) and day[4:5] == "-" else None
        if key not in self._named:
            self._named[key] = [name for name in self._tools if call_fits(tool, arguments, [name])]
        return self._named[key]
