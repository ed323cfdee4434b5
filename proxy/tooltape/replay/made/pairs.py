"""Pairs the values of two requests that do not count in a match, such as idempotency keys."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tooltape.replay.made import forms
from tooltape.replay.made.places import Path
from tooltape.replay.made.slots import Slot, texts_of
from tooltape.tools.call import ToolCall
from tooltape.wire.message import Request, Response


class Pair(NamedTuple):
    """A recorded value, and the one that the agent sent in its place."""

    slot: Slot
    text: str
    counts: bool = True


def uncounted_pairs(
    sent: ToolCall, recorded: Request, other: ToolCall | None, answer: Response | None
) -> Iterator[Pair]:
    """`other` is the recorded request as a call, if more than its headers differ."""
    if other:
        theirs, counted = dict(texts_of(other.arguments)), {t for _, t in texts_of(other.counted)}
        for path, leaf in texts_of(sent.arguments):
            if theirs.get(path, leaf) != leaf and theirs[path] not in counted:
                yield from _paired(path, theirs[path], leaf)
    if answer is None or recorded.headers == sent.request.headers:
        return
    same = set(sent.request.headers)
    for name, value in recorded.headers:
        if (
            (name, value) not in same
            and (own := sent.request.header(name.lower()))
            and own != value
        ):
            for pair in _paired((name,), value, own):
                if own == sent.idempotency_key or _shows(answer, pair.slot.text):
                    yield pair


def _paired(path: Path, recorded: str, sent: str) -> Iterator[Pair]:
    times = forms.TIME.findall(recorded), forms.TIME.findall(sent)
    if len(times[0]) == len(times[1]):
        for old, new in zip(*times, strict=True):
            yield Pair(Slot(path, "time", old), new, counts=False)
    for old in forms.random_ids(recorded):
        before, _, after = recorded.partition(old)
        new = sent.removeprefix(before).removesuffix(after)
        if before + new + after == sent and re.fullmatch(forms.form_of(old), new):
            yield Pair(Slot(path, "label", old), new, counts=False)


def _shows(answer: Response, text: str) -> bool:
    return text.encode() in answer.body or any(text in value for _, value in answer.headers)
