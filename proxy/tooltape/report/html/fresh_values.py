"""Tells the values that differ on every run from those that differ because the agent did.

An id is fresh if the other trial never saw it, and if it stands for the same id throughout:

    before   key=A  key=A        a retry under the same key
    after    key=B  key=C        B is A's fresh twin, so C is a real difference

A time is fresh if it is about that of its own call.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property

from msgspec import UNSET

from tooltape.report.html.differences import Field
from tooltape.trace.step import Step
from tooltape.wire import jsontext

_ID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-f]{16,64}"
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?"
_IDS, _FRESH = re.compile(_ID), re.compile(f"({_ID}|{_TIME})")
_TRACING = re.compile("request-?id|trace|correlation-id|span-?id|baggage")
_NEAR_S = 60


def seconds(time: str) -> float | None:
    try:
        moment = datetime.fromisoformat(time)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        return None


class FreshValues:
    """Ask it about the pairs of calls in their order."""

    def __init__(self, old: Sequence[Step], new: Sequence[Step]) -> None:
        self._steps = old, new
        self._new_for: dict[str, str] = {}
        self._old_for: dict[str, str] = {}

    @cached_property
    def _shared(self) -> set[str]:
        old, new = (
            set(_IDS.findall(jsontext.dump([(s.arguments, s.result) for s in steps])))
            for steps in self._steps
        )
        return old & new

    def explain(self, field: Field, before: Step, after: Step) -> bool:
        old, new = field.before, field.after
        if old is UNSET or new is UNSET:
            return False
        if not (isinstance(old, str) and isinstance(new, str)):
            return _is_now(old, before) and _is_now(new, after)
        part, _, name = field.name.partition(".")
        if part.endswith(" header") and _TRACING.search(name):
            # A write's request id can be its idempotency key, as PayPal's is.
            may_be_key = part == "request header" and after.is_ledger_write and "request" in name
            return not may_be_key or self._are_twins(old, new)
        if old in (before.varying or ()) and new in (after.varying or ()):
            return (_is_now(old, before) and _is_now(new, after)) or self._are_twins(old, new)
        a, b = _FRESH.split(old), _FRESH.split(new)
        return a[::2] == b[::2] and all(
            x == y
            or (_is_now(x, before) and _is_now(y, after))
            or (_is_id(x) and _is_id(y) and self._are_twins(x, y))
            for x, y in zip(a[1::2], b[1::2], strict=True)
        )

    def _are_twins(self, old: str, new: str) -> bool:
        if old in self._shared or new in self._shared:
            return False
        twins = self._new_for.setdefault(old, new), self._old_for.setdefault(new, old)
        return twins == (new, old)


def _is_id(text: str) -> bool:
    """A long number is more likely an account's."""
    return not text.isdigit() and _IDS.fullmatch(text) is not None


def _is_now(value: object, step: Step) -> bool:
    """As text, or in seconds or milliseconds since 1970."""
    if (now := seconds(step.started_at)) is None:
        return False
    try:
        time = float(str(value))
    except ValueError:
        time = seconds(str(value)) or 0.0
    return abs(time - now) < _NEAR_S or abs(time / 1000 - now) < _NEAR_S
