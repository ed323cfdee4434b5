"""Which calls of a trace ask again what an earlier one asked."""

from collections.abc import Hashable, Iterable

from tooltape.trace.step import Step
from tooltape.wire import jsontext


def request_of(step: Step) -> Hashable:
    """The same for a call and its repeat, which may have a fresh key or id."""
    text = jsontext.dump(sorted(p for p in step.arguments.items() if p[0] != step.key_field))
    for fresh in step.varying or ():
        text = text.replace(fresh, "")
    return step.tool, text


def _may_act_again(step: Step) -> bool:
    return not (step.committed is False or step.idempotent or isinstance(step.duplicate_of, int))


def repeated_writes(writes: Iterable[Step]) -> dict[int, int]:
    """For each write that may have done again what an earlier one did, that one."""
    first: dict[object, int] = {}
    found = {}
    for step in filter(_may_act_again, writes):
        if (earlier := first.setdefault(request_of(step), step.index)) != step.index:
            found[step.index] = earlier
    return found


class Duplicates:
    """Counts the writes that repeat another. Steps may come in any order."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.count = 0
        self.earliest: tuple[int, int] | None = None
        """The index of the first duplicate, and of the step that it repeats."""
        self.is_sure = True
        """False if one of them, or a write that it repeats, only may have committed."""
        self._first: dict[int, int] = {}  # by hash, since a long run keeps no steps
        self._unsure: set[int] = set()
        for step in steps:
            self.add(step)

    def add(self, step: Step) -> None:
        if not (step.is_ledger_write and _may_act_again(step)):
            return
        key = hash(request_of(step))
        if not step.committed:
            self._unsure.add(key)
        first, again = sorted((self._first.setdefault(key, step.index), step.index))
        if first != again:
            self._first[key] = first
            self.count += 1
            self.is_sure &= key not in self._unsure
            self.earliest = min((again, first), self.earliest or (again, first))
