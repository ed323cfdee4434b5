"""Cuts one turn out of a trial's evidence, so that any grader can check that turn alone."""

import dataclasses
import re
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.trials.record import TurnRecord
from tooltape.trace.spending import spending
from tooltape.trace.step import LedgerEntry, RunSummary

_LINE_END = re.compile(r"\r\n?|\n")  # as a text file is read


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


def turns_of(evidence: Evidence) -> Sequence[TurnRecord]:
    if turns := evidence.conduct.turns:
        return turns
    if len(evidence.instructions) > 1:
        raise GraderError("this trial was stored without its turns; run it again for `by_turn`")
    return [TurnRecord(lines_in(evidence.answer), evidence.conduct.duration_s)]


def of_turn(evidence: Evidence, number: int) -> Evidence:
    """Its steps, answer and spending, the state at its end, and all that was said up to it."""
    turns, trace = turns_of(evidence), evidence.trace
    steps = [step for step in trace.steps if step.turn == number]
    states = [*(trace.summary.earlier_states or ()), trace.summary.state]
    summary = RunSummary(state=states[min(number, len(states) - 1)])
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
        answer=answers_by_turn(evidence.answer, turns)[number],
        trace=dataclasses.replace(trace, steps=steps, summary=summary),
        conduct=record,
        earlier_steps=[step for step in evidence.steps if step.turn < number],
        stored_checks=[
            replace(check, reason=check.reason.removeprefix(heading(number)), turn=UNSET)
            for check in evidence.stored_checks
            if check.turn == number
        ],
    )


def heading(number: int) -> str:
    """What the reason of a check on one turn starts with."""
    return f"in turn {number}, "
