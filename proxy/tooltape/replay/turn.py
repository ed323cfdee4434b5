"""One call on its way through a replay, until it becomes a step."""

from dataclasses import dataclass
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.faults.delivery import Delivery
from tooltape.sanitize.clean import Clean
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Miss, Source, Step


@dataclass(slots=True)
class Answer:
    delivery: Delivery
    source: Source
    committed: bool | None = False
    duplicate_of: int | None = None
    miss: Miss | None = None


@dataclass(slots=True)
class Turn:
    index: int
    call: Clean[ToolCall]
    attempt: int
    answer: Answer
    fault: str | None = None

    def step(self, started_at: str, duration_ms: float, *, agent_waited: bool) -> Clean[Step]:
        """`agent_waited` is false if the agent left before the answer's first byte."""
        answer, delivery = self.answer, self.answer.delivery
        response = delivery.response if agent_waited else None

        def describe(call: ToolCall) -> Step:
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
                committed=answer.committed,
                source=answer.source,
                fault=self.fault,
                method=call.request.method,
                url=call.request.url,
                duplicate_of=UNSET if answer.duplicate_of is None else answer.duplicate_of,
                miss=answer.miss or UNSET,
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
        if delivery.end == "hang" and not response.is_event_stream:
            return "timeout"
        return "tool_error" if response.status < 300 and not call.succeeded(response) else None
