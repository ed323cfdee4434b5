"""Which calls of a trace ask again what an earlier one asked."""

from collections.abc import Hashable, Iterable, Iterator

from tooltape.text import counted
from tooltape.trace.step import Step
from tooltape.wire import jsontext


def request_of(step: Step) -> Hashable:
    """The same for a call and its repeat, which may have a fresh key or id."""
    text = jsontext.dump(sorted(p for p in step.arguments.items() if p[0] != step.key_field))
    for fresh in step.varying or ():
        text = text.replace(fresh, "")
    return step.tool, text


def repeated_writes(writes: Iterable[Step]) -> dict[int, int]:
    """For each write that may have done again what an earlier one did, that one."""
    first: dict[object, int] = {}
    found = {}
    for step in writes:
        if step.committed is False or step.idempotent or isinstance(step.duplicate_of, int):
            continue
        if (earlier := first.setdefault(request_of(step), step.index)) != step.index:
            found[step.index] = earlier
    return found


def describe_duplicates(steps: Iterable[Step]) -> Iterator[str]:
    if found := repeated_writes(s for s in steps if s.is_ledger_write and s.committed):
        again, first = min(found.items())
        more = f", and {len(found) - 1:,} more" if len(found) > 1 else ""
        yield f"{counted(len(found), 'duplicate write')}: step {again} repeats step {first}{more}"
