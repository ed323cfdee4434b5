"""Cuts one turn out of a trial's evidence, so that any grader can check that turn alone."""

import dataclasses
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.evals.grading.grade import Check, GraderError
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.trials.record import TurnRecord
from tooltape.trace.spending import spending
from tooltape.trace.step import LedgerEntry, RunSummary, Step

_LINE_END = re.compile(r"\r\n?|\n")  # as a text file is read
_TURN = attrgetter("turn")
_Item = TypeVar("_Item", Step, Check)


def lines_in(answer: str) -> int:
    """How many it takes up among the answers, which are joined by line ends."""
    return len(_LINE_END.findall(answer + "\n"))


def answers_by_turn(answer: str, turns: Sequence[TurnRecord]) -> list[str]:
    if len(turns) <= 1:
        return [answer]
    lines, answers, start = _LINE_END.split(answer), [], 0
    for turn in turns:
        answers.append("\n".join(lines[start : start + turn.lines]))
        start += turn.lines
    return answers


class Turns:
    """A trial's evidence, sorted by turn once for all of them."""

    def __init__(self, evidence: Evidence) -> None:
        self._whole = evidence

    @cached_property
    def records(self) -> Sequence[TurnRecord]:
        evidence = self._whole
        if turns := evidence.conduct.turns:
            return turns
        if len(evidence.instructions) > 1:
            raise GraderError("this trial was stored without its turns; run it again for `by_turn`")
        return [TurnRecord(lines_in(evidence.answer), evidence.conduct.duration_s)]

    def evidence_of(self, number: int) -> Evidence:
        """Its steps, answer and spending, the state at its end, and all that was said up to it."""
        evidence, turns, trace = self._whole, self.records, self._whole.trace
        steps, states = self._steps.get(number, []), trace.summary.earlier_states or ()
        summary = RunSummary(state=states[number] if number < len(states) else trace.summary.state)
        for step in steps:
            summary.count(step)
        summary.ledger = [LedgerEntry.of(step) for step in steps if step.is_ledger_write]
        record = replace(evidence.conduct, duration_s=turns[number].duration_s)
        record.calls = sum(step.type == "tool_call" for step in steps)
        record.tokens, record.cost_usd = spending(steps)
        if number < len(turns) - 1:  # a turn that fails is the last
            record.exit_code, record.timed_out, record.last_error = 0, False, ""
        return dataclasses.replace(
            evidence,
            instructions=evidence.instructions[: number + 1],
            answer=self._answers[number],
            trace=dataclasses.replace(trace, steps=steps, summary=summary),
            conduct=record,
            earlier_steps=self._members[: bisect_left(self._members, number, key=_TURN)],
            stored_checks=[
                replace(check, reason=check.reason.removeprefix(heading(number)), turn=UNSET)
                for check in self._checks.get(number, ())
            ],
        )

    @cached_property
    def _answers(self) -> list[str]:
        return answers_by_turn(self._whole.answer, self.records)

    @cached_property
    def _members(self) -> list[Step]:
        return sorted(self._whole.steps, key=_TURN)

    @cached_property
    def _steps(self) -> dict[object, list[Step]]:
        return _by_turn(self._whole.trace.steps)

    @cached_property
    def _checks(self) -> dict[object, list[Check]]:
        return _by_turn(self._whole.stored_checks)


def _by_turn(items: Sequence[_Item]) -> dict[object, list[_Item]]:
    groups: dict[object, list[_Item]] = {}
    for item in items:
        groups.setdefault(item.turn, []).append(item)
    return groups


def heading(number: int) -> str:
    """What the reason of a check on one turn starts with."""
    return f"in turn {number}, "
