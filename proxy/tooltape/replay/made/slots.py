"""Finds the values in a call that the client made, and puts others in their place."""

import copy
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from tooltape.replay.made import forms
from tooltape.replay.made.forms import Present
from tooltape.replay.made.places import Path, names_on, place_of
from tooltape.replay.made.zones import where_written
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import (
    AMOUNT_FIELDS,
    CHOSEN_MOMENTS,
    CLIENT_REFERENCES,
    MOMENT_PARTS,
    NESTED_SIGNATURES,
    RANGE_ENDS,
    SOAP_SECURITY,
    STAMPS,
    is_id_field,
)
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.message import Response
from tooltape.wire.repeated import once_a_message

Kind = Literal["thing", "label", "time", "signature", "day", "weekday"]
BLANKED: tuple[Kind, ...] = ("label", "time", "signature")
IDS: tuple[Kind, ...] = ("thing", "label")

_SIGNATURE = re.compile(r"\S{16,}")
_SHORTEST = 8


class Slot(NamedTuple):
    """A value that the client made, and where it stands."""

    path: Path
    kind: Kind
    text: str
    form: str | int = ""
    """For an id, a pattern for its like. For a day, its position in `Present.days`."""
    is_sure: bool = True

    @property
    def indexed(self) -> str:
        """What stands for it in a key."""
        return PLACEHOLDER if self.kind in BLANKED else self.text


class Told(Protocol):
    """What the agent had been given before a call."""

    def has_id(self, random_id: str) -> bool: ...

    def has_moment(self, text: str) -> bool: ...


def texts_of(value: Any) -> Iterator[tuple[Path, str]]:
    """The leaves that are long enough to hold a made value."""
    for path, leaf in jsontext.leaves(value):
        if isinstance(leaf, str | int | float) and len(text := str(leaf)) >= _SHORTEST:
            yield path, text


def texts_at(value: Any, paths: Iterable[Path]) -> dict[Path, str]:
    """Those of `texts_of` that stand there, without a look at the others."""
    found = {}
    for path in paths:
        leaf = value
        for step in path:
            if isinstance(leaf, list):
                leaf = leaf[step] if isinstance(step, int) and step < len(leaf) else None
            else:
                leaf = leaf.get(step) if isinstance(leaf, dict) else None
        if isinstance(leaf, str | int | float) and len(text := str(leaf)) >= _SHORTEST:
            found[path] = text
    return found


@once_a_message
def _dated_texts(item: Any) -> tuple[tuple[Path, str], ...]:
    return tuple(each for each in texts_of(item) if forms.MAY_BE_A_MOMENT.search(each[1]))


def _texts_of_prompt(counted: dict[str, Any], present: Present) -> Iterator[tuple[Path, str]]:
    """Of its messages, only the texts that may speak of the present."""
    for name, value in counted.items():
        if not isinstance(value, list):
            yield from texts_of({name: value})
            continue
        for place, item in enumerate(value):
            for path, text in _dated_texts(item):
                if present.may_be_in(text):
                    yield (name, place, *path), text


def slots_in(
    call: ToolCall, present: Present | None, told: Told, answer: Response | None = None
) -> Iterator[Slot]:
    """Only a recorded call has an `answer`, and may come from another time zone."""
    is_prompt = call.protocol == "model"
    if call.type == "auth" or (is_prompt and not present):
        return
    counted = call.counted
    texts = _texts_of_prompt(counted, present) if is_prompt and present else texts_of(counted)
    for path, leaf in texts:
        names = names_on(path) or [""]
        if call.tool.match and _is_declared_to_count(call, path):
            continue
        if names[0] == "envelope" and SOAP_SECURITY.fullmatch("/".join(names)) and " " not in leaf:
            yield Slot(path, "signature", leaf)
            continue
        if not is_prompt:
            yield from _ids(call, path, leaf, told, answer)
            is_signature = NESTED_SIGNATURES.fullmatch(names[-1]) and _SIGNATURE.fullmatch(leaf)
            if is_signature and not told.has_id(leaf):
                yield Slot(path, "signature", leaf)
        if not (present and forms.MAY_BE_A_MOMENT.search(leaf)):
            continue
        if is_prompt or not _is_chosen(call, names):
            tells = is_prompt or bool(STAMPS.fullmatch(names[-1]))
            there = where_written(present, leaf, tells_the_time=tells) if answer else present
            yield from _moments(call, path, leaf, there, told)


def _is_chosen(call: ToolCall, names: list[str]) -> bool:
    """Whether a field is data, even when it holds the present or a number that looks like it."""
    name = "_".join(names[-2:]) if MOMENT_PARTS.fullmatch(names[-1]) else names[-1]
    if AMOUNT_FIELDS.search(name.removesuffix("value")):
        return True
    is_a_range = call.effect != "write" and RANGE_ENDS.search(name)
    return bool(CHOSEN_MOMENTS.search(name)) and not is_a_range


def _is_declared_to_count(call: ToolCall, path: Path) -> bool:
    spellings = jsontext.dotted(path), ".".join(step for step in path if isinstance(step, str))
    return any(spelling in call.tool.match for spelling in spellings)


def _ids(
    call: ToolCall, path: Path, leaf: str, told: Told, answer: Response | None
) -> Iterator[Slot]:
    if " " in leaf or (leaf in call.path_ids and call.address[0] != "PUT"):
        return
    if not (found := forms.random_ids(leaf)):
        return
    if (place := place_of(call, path, leaf, answer)) and not told.has_id(found[-1]):
        yield Slot(path, place.role, found[-1], forms.form_of(found[-1]), place.is_sure)


def _moments(call: ToolCall, path: Path, leaf: str, present: Present, told: Told) -> Iterator[Slot]:
    name = (names_on(path) or [""])[-1]
    is_prompt, is_in_path = call.protocol == "model", leaf in call.path_ids
    if is_id_field(name) and not (is_in_path or CLIENT_REFERENCES.fullmatch(name)):
        return
    # A server's time and the client's often fall in one second, or on one day.
    is_stamp = not is_prompt and STAMPS.fullmatch(name)
    for text in present.times_in(leaf):
        if (is_stamp or not told.has_moment(text)) and not (is_in_path and ":" not in text):
            yield Slot(path, "time", text)
    days = {day: place for place, day in reversed(present.days_in(leaf))}
    for day, place in days.items():
        is_serial = is_in_path and any(map(str.isdigit, leaf.replace(day, "")))
        is_said = " " in leaf or is_stamp
        if not is_serial and (is_said or not told.has_moment(day)):
            yield Slot(path, "day", day, place)
    weekdays = {day: place for place, day in reversed(list(enumerate(present.weekdays)))}
    for day, place in weekdays.items() if days else ():
        if forms.has_day(leaf, day):
            yield Slot(path, "weekday", day, place)


def replaced(text: str, old_to_new: Mapping[str, str]) -> str:
    """Each where it stands whole. Of two that overlap the first counts, and then the longer."""
    found = ((at, old) for old in old_to_new if old in text for at in forms.starts_of(old, text))
    pieces, end = list[str](), 0
    for start, old in sorted(found, key=lambda each: (each[0], -len(each[1]))):
        if start >= end:
            pieces += text[end:start], old_to_new[old]
            end = start + len(old)
    return "".join([*pieces, text[end:]])


Swap = tuple[Slot, str]
"""A slot, and the text that a call has for it."""


def with_slots_indexed(call: ToolCall, swaps: Sequence[Swap]) -> ToolCall:
    """An id is replaced wherever the call repeats it, and a moment only where it was found."""
    anywhere = {text: slot.indexed for slot, text in swaps if slot.kind in IDS}
    by_path: dict[Path, dict[str, str]] = {}
    for slot, text in swaps:
        by_path.setdefault(slot.path, dict(anywhere))[text] = slot.indexed
    ways = None if anywhere else {path[:end] for path in by_path for end in range(len(path) + 1)}
    return edited(call, lambda path, text: replaced(text, by_path.get(path, anywhere)), ways)


def edited(
    call: ToolCall, edit: Callable[[Path, str], str], only: Container[Path] | None = None
) -> ToolCall:
    """A copy that matches and relates by other values. Its request and arguments stay.

    `only` has the paths to edit, and each that leads to one.
    """
    changes: dict[str, str] = {}

    def visit(path: Path, value: Any) -> Any:
        if only is not None and path not in only:
            return value
        if isinstance(value, dict):
            return {key: visit((*path, key), item) for key, item in value.items()}
        if isinstance(value, list):
            return [visit((*path, index), item) for index, item in enumerate(value)]
        if value is None or len(old := str(value)) < _SHORTEST or (new := edit(path, old)) == old:
            return value
        changes[old] = new
        return int(new) if type(value) is int and new.isdigit() else new

    counted = visit((), call.counted)
    if not changes:
        return call
    other = copy.copy(call)
    for derived in ("key", "ids"):
        vars(other).pop(derived, None)
    other.counted = counted
    path_ids = (changes.get(value, value) for value in call.path_ids)
    other.path_ids = tuple(value for value in path_ids if value != PLACEHOLDER)
    other.resource = tuple(changes.get(segment, segment) for segment in call.resource)
    return other
