"""How a trial differs from another: its tool calls, their answers, its waits and its last word."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import UNSET, Raw

from tooltape.errors import TooltapeError
from tooltape.evals.results.store import TRACE, Trial
from tooltape.report.html.alignment import align, identity
from tooltape.report.html.differences import Field, differing, is_same
from tooltape.report.html.fresh_values import FreshValues
from tooltape.report.html.links import Links, Words
from tooltape.report.html.paging import page_of
from tooltape.report.html.rendering import render
from tooltape.report.html.story import story_of
from tooltape.report.html.timeline import waits_of
from tooltape.report.html.wording import duration
from tooltape.trace.step import Step
from tooltape.wire import jsontext

_NOTABLE_WAIT_MS = 250
_ROWS = 50
_PARTS: dict[str, Callable[[Step], Any]] = {
    "arguments": lambda step: step.arguments,
    "request header": lambda step: step.request_headers or {},
    "fault": lambda step: step.fault or UNSET,
    "status": lambda step: step.status or UNSET,
    "error": lambda step: step.error or UNSET,
    "committed": lambda step: step.committed,
    "result": lambda step: step.result,
    "withheld result": lambda step: step.withheld,
    "response header": lambda step: step.response_headers or {},
    "source": lambda step: step.source,
}


@dataclass(frozen=True)
class Row:
    """A call in both trials, or in one of them."""

    before: Step | None
    after: Step | None
    fields: Sequence[Field] = ()
    repeats: Step | None = None
    """For an extra call, the earlier one like it. `fields` then sets the two side by side."""
    wait_ms: float = 0.0


@dataclass(frozen=True)
class Diff:
    changes: list[Row]
    fresh: list[Row]
    """With the fields that differ on every run."""
    same: int
    lacks_headers: bool
    """One trace has none at all, as older ones do. All but key headers then join `fresh`."""

    @property
    def has_same_calls(self) -> bool:
        return all(
            row.before
            and row.after
            and not any(field.name.startswith(("arguments", "request")) for field in row.fields)
            for row in self.changes
        )


def diff_steps(before: Sequence[Step], after: Sequence[Step]) -> Diff:
    old, new = ([step for step in steps if step.type == "tool_call"] for steps in (before, after))
    old_waits, new_waits = waits_of(before), waits_of(after)
    values = FreshValues(old, new)
    lacks_headers = _has_headers(before) != _has_headers(after)
    changes, fresh, same = [], [], 0
    firsts: dict[Hashable, Step] | None = None
    for there, here in align(old, new):
        if there and here:
            real: list[Field] = []
            folded: list[Field] = []
            for field in _fields(there, here):
                is_unknown = lacks_headers and _is_plain_header(field)
                is_folded = is_unknown or values.explain(field, there, here)
                (folded if is_folded else real).append(field)
            waits = old_waits.get(there.index, 0.0), new_waits.get(here.index, 0.0)
            if max(waits) - min(waits) >= max(_NOTABLE_WAIT_MS, max(waits) / 3):
                real.append(Field("wait before it", duration(waits[0]), duration(waits[1]), True))
            changes += [Row(there, here, real)] if real else []
            fresh += [Row(there, here, folded)] if folded else []
            same += not real
        elif here:
            firsts = firsts or {identity(step): step for step in reversed(new)}
            first, wait = firsts[identity(here)], new_waits.get(here.index, 0.0)
            sent = differing("request header", *map(_PARTS["request header"], (first, here)))
            wait = wait if wait >= _NOTABLE_WAIT_MS else 0.0
            changes.append(Row(None, here, list(sent), None if first is here else first, wait))
        else:
            changes.append(Row(there, None))
    return Diff(changes, fresh, same, lacks_headers)


def _has_headers(steps: Sequence[Step]) -> bool:
    return any(step.request_headers or step.response_headers for step in steps)


def _is_plain_header(field: Field) -> bool:
    part, _, name = field.name.partition(".")
    return part.endswith(" header") and "idempoten" not in name


def _fields(before: Step, after: Step) -> Iterator[Field]:
    for name, part in _PARTS.items():
        old, new = part(before), part(after)
        if name == "result" and not (isinstance(old, Raw) and old == new):
            yield from differing(name, _decoded(old), _decoded(new))
        # Only what holds JSON can differ in a way that Python's equality misses.
        elif old != new or (name == "arguments" and not is_same(old, new)):
            yield from differing(name, old, new)


def _decoded(result: Any) -> Any:
    """An outline keeps results as bytes, and most are equal as such."""
    value = jsontext.parse(bytes(result)) if isinstance(result, Raw) else result
    if value is jsontext.NOT_JSON:
        return bytes(result).decode(errors="replace")
    return UNSET if value is None else value


def _steps(trial: Trial) -> list[Step]:
    if not (trial.folder / TRACE).is_file():
        raise TooltapeError("it has no trace")
    outline = story_of(trial.folder / TRACE).outline
    if outline.damaged:  # a lost line would pass for a call that was not made
        raise TooltapeError(f"line {outline.damaged[0]} of its trace is damaged")
    return outline.steps


def render_diff(
    before: Trial,
    after: Trial,
    other: str,
    links: Links,
    address: Words,
    *,
    words: Mapping[str, str],
    links_before: Links | None = None,
    links_after: Links | None = None,
) -> str:
    """`other` is what the page calls `before`, and `address` is that of `after`.

    In the viewer, `words` may name a page of `changes` or of `fresh`. The other two say
    where each trial's steps are shown, if not here.
    """
    steps, problems, answers = [], [], []
    for name, trial in ((other, before), ("this trial", after)):
        try:
            answers.append(trial.answer().strip())
            steps.append(_steps(trial))
        except (TooltapeError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            cause = str(cause).replace(f"{trial.folder}/", "")
            problems.append(f"the calls of {name}, so none are compared: {cause}")
    diff = None if problems else diff_steps(*steps)
    has_two_answers = len(set(answers)) == 2
    return render(
        "diff.html",
        before=before,
        other=other,
        links=links,
        address=address,
        links_before=links_before,
        links_after=links_after,
        problems=problems,
        diff=diff,
        changes=page_of(diff.changes if diff else [], words.get("changes"), _ROWS),
        fresh=page_of(diff.fresh if diff else [], words.get("fresh"), _ROWS),
        words=words,
        answer=Field("final answer", answers[0], answers[1], True) if has_two_answers else None,
    )
