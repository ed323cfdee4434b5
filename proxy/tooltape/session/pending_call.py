from functools import partial

from msgspec import UNSET, Struct
from msgspec.structs import replace

from tooltape.faults.crash import CRASH
from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule
from tooltape.replay.guard import Permit
from tooltape.replay.ledger import Answer
from tooltape.replay.made.bindings import Fitted
from tooltape.replay.sources import Question
from tooltape.replay.spans import PARENT_HEADER, parent_in
from tooltape.sanitize.clean import Clean
from tooltape.session.clock import Stopwatch
from tooltape.session.retry_after import WAIT_HEADERS, seconds_asked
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

    def cut_short(self) -> "PendingCall":
        """A copy, as it would be if the agent left now."""
        delivery = self.answer.delivery
        is_due = self.stopwatch.elapsed_ms() >= delivery.delay_s * 1000
        return replace(self, agent_waited=self.agent_waited and is_due and bool(delivery.response))

    def as_step(self, response: Response | None, withheld: Response | None = None) -> Clean[Step]:
        """`response` is what the agent was sent and `withheld` what it missed, both sanitized."""
        delivery = self.answer.delivery
        if response and delivery.share < 1:
            response = response.with_body(delivery.sent_part(response))
        return self.call.map(partial(self._describe, response, withheld))

    def _describe(
        self, response: Response | None, withheld: Response | None, call: ToolCall
    ) -> Step:
        answer, request = self.answer, call.request
        answered = None if answer.miss else response
        step = Step(
            index=self.index,
            turn=self.turn,
            type=call.type,
            tool=call.name,
            arguments=call.arguments,
            result=answered and call.result(answered),
            error=self._error(call),
            started_at=self.stopwatch.started_at,
            duration_ms=self.stopwatch.elapsed_ms(),
            attempt=self.question.attempt,
            effect=call.effect,
            source=answer.source,
            method=request.method,
            url=request.origin + request.target,
        )
        # Most steps have few of the other fields, and each costs time even when it is unset.
        step.fault, step.miss = self.fault, answer.miss or UNSET
        step.assumed = answer.assumed or UNSET
        step.handlers = list(answer.handlers) or UNSET
        step.goes_live = self.question.goes_live or UNSET
        step.canary = answer.delivery.canary or UNSET
        step.key_field = call.tool.idempotency_key or UNSET
        step.wording = self.wording or UNSET
        if call.is_ledger_write or self.question.call.is_ledger_write:
            step.committed = answer.committed if call.is_ledger_write else False
            step.duplicate_of = UNSET if answer.duplicate_of is None else answer.duplicate_of
            step.idempotent, step.party = self.is_idempotent or UNSET, self.party or UNSET
            step.varying, step.extras = self.varying or UNSET, self.extras or UNSET
        step.request_headers = told = telling(request.headers)
        if told and PARENT_HEADER in told:
            step.parent = parent_in(told[PARENT_HEADER])
        if response:
            step.status = response.status
            step.response_headers = told = telling(response.headers)
            if told and not WAIT_HEADERS.isdisjoint(told):
                wait = seconds_asked(response, self.stopwatch.started_at)
                step.retry_after = UNSET if wait is None else wait
        if withheld:
            step.withheld = call.result(withheld)
            if answer.delivery.response:
                step.late_ms = round(answer.delivery.delay_s * 1000, 1) or UNSET
        details = call.details(answered)
        if self.question.is_replayed_chat:
            details["cost_usd"] = 0.0
        return replace(step, **details) if details else step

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
