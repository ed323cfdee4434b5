"""One run of an agent: what becomes of each of its calls."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from tooltape.faults.delivery import Delivery, as_recorded
from tooltape.faults.schedule import Schedule
from tooltape.replay.guard import Permit, WriteGuard
from tooltape.replay.library import Library
from tooltape.replay.settings import ReplaySettings
from tooltape.replay.sources import Sources, missed
from tooltape.replay.spans import span_step
from tooltape.replay.state import related_to
from tooltape.replay.stubs import Stubs
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.session.pending_call import Answer, PendingCall
from tooltape.tools.call import ToolCall
from tooltape.tools.protocols.mcp.call import McpHousekeeping
from tooltape.trace.links import Linker
from tooltape.trace.step import Miss, Step
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Ending, Exchange, Request, Response

_OTHER_KEY = (
    "A cassette was recorded under another key, so original personal data cannot match it: "
    "send its stand-ins, or set TOOLTAPE_KEY to the recording's key"
)
_NOT_DECLARED = "It did not go out, since nothing declares it a read: list it under `tools`"
_NOTHING = Delivery(response=None)


@dataclass(frozen=True)
class Mode:
    paced: bool = False
    simulate: bool = False
    record_misses: bool = False


class Run:
    def __init__(
        self,
        library: Library,
        settings: ReplaySettings,
        sanitizer: Sanitizer,
        schedule: Schedule,
        mode: Mode,
    ) -> None:
        self.sanitizer = sanitizer
        self.schedule = schedule
        self._index = library.index
        self._mode = mode
        self._guard = WriteGuard(settings, library.index.catalog)
        self._stubs = Stubs(settings.stubs, settings.state, schedule.seed)
        self._sources = Sources(
            library, self._stubs, schedule.seed, paced=mode.paced, simulate=mode.simulate
        )
        self._next_index = count().__next__
        self._linker = Linker()
        self.tools_met: dict[str, ToolCall] = {}
        """A call of each tool that the agent has used, for its schema and declarations."""
        self._attempts: Counter[bytes] = Counter()

    def state(self) -> Clean[Any]:
        """What the stubs have made of the declared state."""
        return self.sanitizer.data(self._stubs.state)

    def receive(self, sent: Request, now_s: float = 0.0) -> PendingCall:
        """Decide a call's fate; a write commits here. A turn with a permit must be settled."""
        clean = self.sanitizer.request(unwrap(sent)).map(self._index.catalog.read)
        call = clean.value
        if isinstance(call, McpHousekeeping):
            self._offer_stubs(call)
        self._attempts[call.key] += 1
        if call.type == "tool_call" and call.name not in self.tools_met:
            self.tools_met[call.name] = call
        pending = PendingCall(
            self._next_index(), clean, self._attempts[call.key], Answer(_NOTHING, "fault")
        )
        pending.picked = self.schedule.pick(call, pending.attempt, self._sources.chooser, now_s)
        rule = pending.picked[0] if pending.picked else None
        commit = rule is None or rule.commits
        if commit or (rule and not rule.replaces_answer):
            found = self._find(call, sent, pending.attempt, commit=commit)
            if isinstance(found, Permit):
                pending.permit, pending.answer = found, Answer(_NOTHING, "live", None)
                return pending
            pending.answer = found
        self._conclude(pending, call, commit=commit)
        return pending

    def _offer_stubs(self, call: McpHousekeeping) -> None:
        tools = self._index.catalog.settings.tools
        names = dict.fromkeys([*call.tool_names, *self._stubs.tool_names])
        call.tool_names = [name for name in names if not (name in tools and tools[name].route)]

    def _find(
        self, call: ToolCall, sent: Request, attempt: int, *, commit: bool
    ) -> Answer | Permit:
        """In the order: stub, live origin, cassette, simulation."""
        sources = self._sources
        if answer := sources.repeated(call) or sources.stubbed(call, attempt, commit=commit):
            return answer
        if (commit or call.effect == "read") and (permit := self._guard.permit(sent)):
            return permit
        answer = sources.recorded(call, attempt, commit=commit)
        if answer.miss is None:
            return answer
        if self._may_fetch(call) and (permit := self._guard.permit_read(sent)):
            return permit
        return missed(
            call, Miss(". ".join([answer.miss.reason, *self._hints(call)]), answer.miss.nearest)
        )

    def _may_fetch(self, call: ToolCall) -> bool:
        """The API has not seen this run's writes, so it cannot say what follows them."""
        is_wanted = self._mode.record_misses and call.type != "model_call"
        return is_wanted and not any(
            m.writes for m in self._sources.write_state.state(related_to(call))
        )

    def _hints(self, call: ToolCall) -> list[str]:
        hints = []
        may_go_out = self._mode.record_misses or call.request.origin in self._guard.origins
        if may_go_out and call.effect == "read" and not call.declared:
            hints.append(_NOT_DECLARED)
        stand_ins = self.sanitizer.stand_ins
        if stand_ins.originals and any(
            cassette.header.stand_ins and cassette.header.key != stand_ins.key.fingerprint
            for cassette in self._index.cassettes
        ):
            hints.append(_OTHER_KEY)
        return hints

    def settle(self, pending: PendingCall, response: Response | None, ending: Ending) -> None:
        """Take in what the gateway fetched, whole or not."""
        call = pending.call.value
        if response and ending == "complete":
            self._index.catalog.learn(call, response)
        delivery = as_recorded(
            Exchange(request=call.request, response=response, ending=ending), paced=False
        )
        pending.answer = Answer(
            delivery, "live", call.is_ledger_write and call.committed(response, ending)
        )
        self._conclude(pending, call, commit=True)

    def _conclude(self, pending: PendingCall, call: ToolCall, *, commit: bool) -> None:
        """Enter a write in the ledger, and apply the fault."""
        answer = pending.answer
        if commit:
            self._sources.commit(call, answer, pending.index)
        if pending.picked and not answer.miss:  # a fault on top would hide a miss
            rule, context = pending.picked
            delivery = rule.deliver(context, answer.delivery)
            if rule.needs_a_field and commit and delivery is answer.delivery:
                return
            self.schedule.count(rule)
            pending.fault = rule.fault
            pending.answer = replace(
                answer,
                delivery=delivery,
                source="fault" if rule.replaces_answer else answer.source,
                committed=answer.committed if commit else False,
            )

    def for_agent(self, pending: PendingCall) -> Delivery:
        """With the originals that the agent has sent put back. A live answer stays as it is."""
        delivery = pending.answer.delivery
        if delivery.response is None or pending.answer.source == "live":
            return delivery
        response, call = self.sanitizer.restore(delivery.response), pending.call.value
        if isinstance(call, McpHousekeeping) and self.schedule.rules:
            response = call.without_output_schemas(response, self.schedule.may_break_schema)
        return delivery.with_response(response)

    def finish(
        self, pending: PendingCall, started_at: str, duration_ms: float, *, agent_waited: bool
    ) -> Clean[Step]:
        """`agent_waited` is false if the agent left before the answer's first byte."""
        answer = pending.answer
        response = answer.delivery.response if agent_waited else None
        if response and answer.source in ("live", "stub", "simulated"):
            response = self.sanitizer.response(response, pending.call.value.request).value
        step = pending.step(response, started_at, duration_ms, agent_waited=agent_waited)
        return step.map(self._linker.link)

    def span(self, report: Any, started_at: str) -> Clean[Step]:
        """Raises msgspec.ValidationError for a report that is no span."""
        return self.sanitizer.data(report).map(
            lambda r: span_step(r, self._next_index(), started_at)
        )
