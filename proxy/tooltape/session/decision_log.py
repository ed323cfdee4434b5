"""With TOOLTAPE_DEBUG=1, each decision of a run is told on stderr."""

import os
from collections.abc import Iterator

from tooltape.replay.sources import RunState
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.place import NOWHERE
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.session.pending_call import PendingCall
from tooltape.text import counted, say
from tooltape.tools.call import ToolCall

_MOST_WEIGHED = 10


class DecisionLog:
    """Holds its lines until the run ends, since a later call may reveal a value in one of them."""

    def __init__(self) -> None:
        self.is_on = os.environ.get("TOOLTAPE_DEBUG", "").strip().lower() not in ("", "0", "false")
        self._lines: list[str] = []

    def add(self, subject: str, lines: Clean[Iterator[str]]) -> None:
        self._lines += (f"debug: {subject}: {line}" for line in lines.value)

    def tell(self, sanitizer: Sanitizer) -> None:
        say(sanitizer.final_scrubber().json(NOWHERE, self._lines) if self._lines else ())


def reading(call: ToolCall) -> Iterator[str]:
    grounds = "declared" if call.declared else "assumed"
    yield f"read as {call.protocol} {call.type} '{call.name}', a {call.effect} ({grounds})"
    left_out = [name for name in call.arguments if name not in call.counted]
    match = f"matched on [{', '.join(call.counted)}], not on [{', '.join(left_out)}]"
    yield match + ("; it has an idempotency key" if call.idempotency_key else "")


def weighing(run: RunState, like: ToolCall) -> Iterator[str]:
    if not (grouped := run.index.recordings_of(like)):
        yield "no recording has this tool and these arguments"
        return
    now = run.ledger.write_state.state(grouped.subjects)
    every = [(state, one) for state, some in grouped.by_state.items() for one in some]
    for state, recorded in every[:_MOST_WEIGHED]:
        then, here = (max((digest.writes for digest in s), default=0) for s in (state, now))
        other = f"after {counted(then, 'related write')}, where this run has made {here}"
        other += ", but others" if then == here else ""
        yield f"weighed {recorded}: recorded {'in this state' if state == now else other}"
    if len(every) > _MOST_WEIGHED:
        yield f"and {len(every) - _MOST_WEIGHED:,} more recordings"


def outcome(pending: PendingCall) -> Iterator[str]:
    answer = pending.answer
    if pending.fault:
        yield f"the fault '{pending.fault}' fired"
    if answer.why:
        yield f"{answer.source}: {answer.why}"
    if answer.miss and (cure := answer.miss.cure):
        yield "cure: " + ": ".join(filter(None, [cure.caution, cure.text, cure.line]))
    if pending.question.call.is_ledger_write:
        yield {True: "committed", False: "not committed", None: "fate unknown"}[answer.committed]
