"""One call on its way through a replay, until it becomes a step."""

from dataclasses import dataclass
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule
from tooltape.replay.guard import Permit
from tooltape.replay.spans import PARENT_HEADER
from tooltape.sanitize.clean import Clean
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Miss, Source, Step
from tooltape.wire.message import Response


@dataclass(slots=True)
class Answer:
    delivery: Delivery
    source: Source
    committed: bool | None = False
    duplicate_of: int | None = None
    miss: Miss | None = None
    recorded_as: ToolCall | None = None
    """The recorded call that it answered, which a loose field may have worded otherwise."""


@dataclass(slots=True)
class PendingCall:
    index: int
    call: Clean[ToolCall]
    attempt: int
    answer: Answer
    picked: tuple[Rule, FaultContext] | None = None
    fault: str | None = None
    permit: Permit | None = None
    """If there is one, the answer has yet to be fetched through the gateway."""

    def step(
        self, response: Response | None, started_at: str, duration_ms: float, *, agent_waited: bool
    ) -> Clean[Step]:
        """`response` is the sanitized form of what the agent was sent."""
        answer, delivery = self.answer, self.answer.delivery
        if response and delivery.share < 1:
            response = response.with_body(delivery.sent_part(response))
        wait = (response.header("retry-after") if response else None) or ""

        def describe(call: ToolCall) -> Step:
            parent = call.request.header(PARENT_HEADER) or ""
            result: Any = call.result(response) if response and not answer.miss else None
            step = Step(
                index=self.index,
                type=call.type,
                tool=call.name,
                arguments=call.arguments,
                result=result,
                status=response.status if response else None,
                error=self._error(call, agent_waited),
                started_at=started_at,
                duration_ms=duration_ms,
                attempt=self.attempt,
                effect=call.effect,
                committed=answer.committed if call.is_ledger_write else False,
                source=answer.source,
                fault=self.fault,
                method=call.request.method,
                url=call.request.url,
                duplicate_of=UNSET if answer.duplicate_of is None else answer.duplicate_of,
                miss=answer.miss or UNSET,
                retry_after=float(wait) if wait.isdecimal() else UNSET,
                parent=int(parent) if parent.isdecimal() else UNSET,
                canary=delivery.canary or UNSET,
            )
            details = call.details(None if answer.miss else response)
            return replace(step, **details) if details else step

        return self.call.map(describe)

    def _error(self, call: ToolCall, agent_waited: bool) -> str | None:
        delivery = self.answer.delivery
        response = delivery.response
        if not agent_waited or (response is None and delivery.end == "hang"):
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
