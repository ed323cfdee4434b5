"""A trace to look at: results are decoded on demand, and a bad line costs only itself."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from tooltape import jsonlines
from tooltape.errors import bad_file
from tooltape.jsonlines.unfolding import BrokenRepeatError, whole
from tooltape.trace.reader import step_decoder, type_decoder
from tooltape.trace.step import VERSION, RunInfo, Step
from tooltape.wire.jsontext import Number

_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError, BrokenRepeatError)


class _Bodiless(Step, kw_only=True):
    result: msgspec.Raw = msgspec.Raw(b"null")


_bodiless_decoder = msgspec.json.Decoder(_Bodiless, float_hook=Number)


@dataclass
class Outline:
    """The steps of a trace, without their results."""

    run: RunInfo
    steps: list[Step] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    """Line numbers."""
    is_finished: bool = False
    lines: dict[int, bytes] = field(default_factory=dict)

    def whole(self, step: Step) -> Step:
        try:
            return step_decoder.decode(whole(self.lines[step.index]))
        except _UNREADABLE as error:
            return msgspec.structs.replace(step, result=f"[This result cannot be read: {error}]")

    def may_hold(self, text: str) -> list[Step]:
        """By its longest word, which no JSON layout changes."""
        word = max(re.findall(r"[a-z0-9]+", text.lower()), key=len, default="").encode()
        return [step for step in self.steps if word in whole(self.lines[step.index]).lower()]


def read_outline(path: Path) -> Outline:
    header = jsonlines.first_record(path)
    try:
        if header.get("type") != "run":
            raise msgspec.ValidationError("its first line starts no run")
        jsonlines.check_version(path, header, VERSION)
        outline = Outline(msgspec.convert(header, RunInfo))
    except msgspec.ValidationError as error:
        raise bad_file(Path(path.name), f"not a trace ({error})") from None
    lines = jsonlines.numbered_lines(path)
    next(lines)
    for number, line in lines:
        try:
            step = _bodiless_decoder.decode(whole(line))
        except _UNREADABLE:
            step = None
        if step and step.index not in outline.lines:
            outline.steps.append(step)
            outline.lines[step.index] = line
        elif _is_summary(line):
            outline.is_finished = True
        else:
            outline.damaged.append(number)
    outline.steps.sort(key=lambda step: step.index)
    return outline


def _is_summary(line: bytes) -> bool:
    try:
        return type_decoder.decode(line).type == "summary"
    except _UNREADABLE:
        return False
