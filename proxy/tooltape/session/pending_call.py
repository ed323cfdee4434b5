from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from tooltape.faults.crash import CRASH
from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule
from tooltape.replay.guard import Permit
from tooltape.replay.ledger import Answer
from tooltape.replay.made.bindings import Fitted
from tooltape.replay.sources import Question
from tooltape.replay.spans import PARENT_HEADER
from tooltape.sanitize.clean import Clean
from tooltape.session.clock import Stopwatch
from tooltape.session.retry_after import seconds_asked
from tooltape.session.step_headers import telling
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Step
from tooltape.wire.message import Response

NOTHING = Delivery(response=None)


class PendingCall(Struct):
    """A call whose fate is decided. Its transport carries out `delivery`, or uses `permit`."""

    index: int
    call: Clean[ToolCall]
    fitted: Fitted
    question: Question
    stopwatch: Stopwatch
    answer: Answer
    turn: int = 0
    picked: tuple[Rule, FaultContext] | None = None
    fault: str | None = None
    is_idempotent: bool = False
    party: int = 0
    """See `Step.party`."""
    varying: list[str] = []
    """See `Step.varying`."""
    wording: list[str] = []
    """See `Step.wording`."""
    extras: list[str] = []
    """See `Step.extras`."""
    permit: Permit | None = None
    """If there is one, the answer has yet to be fetched and given to `ReplaySession.settle`."""
    delivery: Delivery = NOTHING
    """The answer's, with the originals that the agent has sent put back."""
    agent_waited: bool = True
    """The transport clears it if the agent left before the answer's first byte."""
    lost: Answer | None = None
    """The true answer, if a fault left the agent with none."""
    step: Clean[Step] | None = None
    """Once it is written."""

    def as_step(self, response: Response | None, withheld: Response | None = None) -> Clean[Step]:
        """`response` is what the agent was sent and `withheld` what it missed, both sanitized."""
        answer, delivery = self.answer, self.answer.delivery
        if response and delivery.share < 1:
            response = response.with_body(delivery.sent_part(response))
        wait = seconds_asked(response, self.stopwatch.started_at) if response else None
        late_ms = round(delivery.delay_s * 1000, 1) if withheld and delivery.response else 0

        def describe(call: ToolCall) -> Step:
            parent = call.request.header(PARENT_HEADER) or ""
            result: Any = call.result(response) if response and not answer.miss else None
            step = Step(
                index=self.index,
                turn=self.turn,
                type=call.type,
                tool=call.name,
                arguments=call.arguments,
                result=result,
                status=response.status if response else None,
                error=self._error(call),
                started_at=self.stopwatch.started_at,
                duration_ms=self.stopwatch.elapsed_ms(),
                attempt=self.question.attempt,
                effect=call.effect,
                committed=answer.committed if call.is_ledger_write else False,
                source=answer.source,
                fault=self.fault,
                method=call.request.method,
                url=call.request.url,
                request_headers=telling(call.request.headers),
                response_headers=telling(response.headers) if response else UNSET,
                withheld=call.result(withheld) if withheld else UNSET,
                late_ms=late_ms or UNSET,
                duplicate_of=UNSET if answer.duplicate_of is None else answer.duplicate_of,
                key_field=call.tool.idempotency_key or UNSET,
                idempotent=self.is_idempotent or UNSET,
                party=self.party or UNSET,
                varying=self.varying or UNSET,
                wording=self.wording or UNSET,
                extras=self.extras or UNSET,
                assumed=answer.assumed or UNSET,
                handlers=list(answer.handlers) or UNSET,
                miss=answer.miss or UNSET,
                retry_after=UNSET if wait is None else wait,
                parent=int(parent) if parent.isdecimal() else UNSET,
                goes_live=self.question.goes_live or UNSET,
                canary=delivery.canary or UNSET,
            )
            details = call.details(None if answer.miss else response)
            if self.question.is_replayed_chat:
                details["cost_usd"] = 0.0
            return replace(step, **details) if details else step

        return self.call.map(describe)

    def _error(self, call: ToolCall) -> str | None:
        delivery = self.answer.delivery
        response = delivery.response
        if delivery.error == CRASH:
            return CRASH
        if not self.agent_waited or (response is None and delivery.end == "hang"):
            return "timeout"
        if response is None or delivery.end == "reset":
            return "reset"
        if self.answer.miss:
            return "miss"
        if response.status >= 400:
            return f"HTTP {response.status}"
        if delivery.end == "hang" and (delivery.share < 1 or not response.is_event_stream):
            return "timeout"
        if delivery.error:
            return delivery.error
        return "tool_error" if response.status < 300 and not call.succeeded(response) else None
