"""One replay, with no transport: read the call, choose an answer, apply faults, write the step."""

import dataclasses
from bisect import insort
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from copy import deepcopy
from itertools import count
from typing import Any

import msgspec
from msgspec.structs import replace

from tooltape.diagnostics import InternalErrors
from tooltape.faults.delivery import Delivery, as_recorded
from tooltape.faults.rule import FaultContext, Rule
from tooltape.faults.schedule import Schedule
from tooltape.layout import shown
from tooltape.replay.guard import ConnectionPermit, Permit
from tooltape.replay.ledger import Answer
from tooltape.replay.options import RunOptions
from tooltape.replay.origins import Origins
from tooltape.replay.own_words import wording_fields
from tooltape.replay.sources import Question, RunState
from tooltape.replay.spans import span_step
from tooltape.sanitize.clean import Clean
from tooltape.session import clock, decision_log
from tooltape.session.answer_finder import AnswerFinder
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.expiries.answers import with_fresh_expiries
from tooltape.session.expiries.shifter import ExpiryShifter
from tooltape.session.fetched_misses import FetchedMisses
from tooltape.session.kill_switch import KillSwitch
from tooltape.session.pending_call import NOTHING, PendingCall
from tooltape.tools.call import UNDECLARED, ToolCall, refusal
from tooltape.tools.path_use import PathUse
from tooltape.tools.protocols.mcp.call import McpHousekeeping
from tooltape.trace.links import Linker
from tooltape.trace.reader import Trace, read_trace
from tooltape.trace.step import RunInfo, Step
from tooltape.trace.writer import TraceWriter
from tooltape.wire import jsontext
from tooltape.wire.codings import unwrap
from tooltape.wire.limits import BodyTooLargeError, TooDeepError
from tooltape.wire.message import Ending, Exchange, Request, Response


class RefusedError(Exception):
    """A request that cannot become a step. The reason quotes nothing of it but its origin."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class _Answering(msgspec.Struct):
    """The block in which a transport carries out one call. A generator would cost more."""

    session: "ReplaySession"
    sent: Request
    stopwatch: clock.Stopwatch
    pending: PendingCall | None = None

    def __enter__(self) -> PendingCall:
        self.pending = pending = self.session._decide(self.sent, self.stopwatch)
        self.session._unfinished[pending.index] = pending
        return pending

    def __exit__(self, *_: object) -> None:
        assert self.pending
        self.session._write_step(self.pending)


class ReplaySession:
    """One run against a set of cassettes. It owns the trace, the ledger, faults and permits.

    A transport takes each request to `answer` and each error to `refuse`. `close` ends the run.
    """

    def __init__(self, cassette_set: CassetteSet, options: RunOptions) -> None:
        own, cassettes = cassette_set.settings, cassette_set.index.cassettes
        stubs, state = [*options.stubs, *own.stubs], {**own.state, **options.state}
        self.cassette_set, self.options = cassette_set, options
        self.settings = own.model_copy(update={"stubs": stubs, "state": state})
        declared = jsontext.dump([state, list(map(dict, stubs))])
        self.sanitizer = cassette_set.sanitizer(options.committed_text + declared)
        self.schedule = Schedule(options.rules, options.seed)
        self.kill_switch = KillSwitch()
        self.run = RunState(cassette_set.index, self.settings, options)
        if cassette_set.handlers:
            self.run.use_handlers(cassette_set.handlers, self.sanitizer)
        self.expiries = ExpiryShifter(cassette_set.authenticates)
        self.origins, self.path_use = Origins(cassette_set.index, self.settings), PathUse(own)
        self._finder = AnswerFinder(cassette_set, self.run, self.sanitizer, self.origins)
        self.tools_met: dict[str, ToolCall] = {}
        """A call of each tool that the agent has used, for its schema and declarations."""
        self.refused: Counter[str] = Counter()
        """The requests that never became a step, by reason."""
        self.connections: Counter[str] = Counter()
        """Those that went out unread, by their `tcp://` address under `sandbox`."""
        self.internal_errors = InternalErrors()
        self.additions = FetchedMisses(cassette_set) if options.record_misses else None
        """With `record_misses`, it adds what was fetched to the first cassette."""
        self.turn = 0
        """Of the conversation. See `next_turn`."""
        self.turns_by_traceparent: dict[str, int] = {}
        """A call that carries one of these belongs to that turn, however late it comes."""
        self._earlier_states: list[Any] = []
        self._unfinished: dict[int, PendingCall] = {}
        self._attempts: dict[bytes, int] = {}
        self._next_index, self._linker = count().__next__, Linker()
        self._log = decision_log.DecisionLog()
        until = options.replay_model_until
        info = RunInfo(
            started_at=clock.now(),
            cassettes=[str(shown(cassette.path)) for cassette in cassettes],
            faults=options.profile,
            seed=options.seed,
            isolated=options.isolated,
            replay_model_until=msgspec.UNSET if until is None else until,
        )
        self.trace = TraceWriter(options.trace, info)

    def answer(
        self, sent: Request, stopwatch: clock.Stopwatch
    ) -> AbstractContextManager[PendingCall]:
        """Entering decides the call's fate, and commits a write. The end writes its step."""
        return _Answering(self, sent, stopwatch)

    def settle(self, pending: PendingCall, response: Response | None, ending: Ending) -> None:
        """Take in what was fetched with a permit, whole or not."""
        call, permit = pending.call.value, pending.permit
        ending = call.ending_of(response, ending)
        if response and ending == "complete" and call.type == "housekeeping":
            listing = self.sanitizer.response(response, call.request).value
            self.run.catalog = self.run.catalog.after(call, listing)
        exchange = Exchange(
            request=permit.request if permit else call.request,
            response=response,
            ending=ending,
            started_at=pending.stopwatch.started_at,
            duration_ms=pending.stopwatch.elapsed_ms(),
        )
        committed = call.is_ledger_write and call.committed(response, ending)
        delivery = as_recorded(exchange, paced=False)
        pending.answer = Answer(delivery, "live", "the write guard let it out", committed)
        pending.question.commit = True
        self._conclude(pending)
        if self.additions and permit and permit.fills_a_miss and ending == "complete":
            self.additions.add(self.origins.to_store(exchange))

    def next_turn(self) -> None:
        """The agent gets another message. Steps that begin from now on belong to that turn."""
        self._earlier_states.append(deepcopy(self.run.stubs.state))
        self.turn += 1

    def add_span(self, report: Any, started_at: str) -> int:
        """Write a step that the agent reports itself, and give its index."""
        clean = self.sanitizer.data(report)
        try:
            step = clean.map(lambda report: span_step(report, self._next_index(), started_at))
        except msgspec.ValidationError as error:
            raise RefusedError(400, f"a span must be a JSON object with a name: {error}") from error
        step.value.turn = self.turn
        self.trace.add(step)
        return step.value.index

    def permit_connection(self, hosts: Sequence[str], port: int) -> ConnectionPermit | None:
        """A connection that may go out unread is a step, so that a pass can name it."""
        if permit := self.run.guard.permit_connection(hosts, port):
            index, now = self._next_index(), clock.now()
            step = self.sanitizer.data(permit.origin).map(
                lambda origin: Step(
                    index=index,
                    turn=self.turn,
                    started_at=now,
                    type="span",
                    tool=str(origin),
                    effect="read",
                    source="live",
                    arguments={},
                    duration_ms=0.0,
                )
            )
            self.trace.add(step)
            self.connections[step.value.tool] += 1
        return permit

    def refuse(self, error: Exception, consequence: str = "") -> Delivery:
        """Count what kept a request from its answer, and give what to send instead."""
        error = TooDeepError() if (is_too_deep := isinstance(error, RecursionError)) else error
        if isinstance(error, RefusedError | BodyTooLargeError):
            status, reason = getattr(error, "status", 400 if is_too_deep else 413), str(error)
            self.refused[consequence + reason] += 1
        else:
            status, reason = 500, self.internal_errors.note(error)
        return Delivery(response=refusal(status, "tooltape_refused", reason))

    def state(self) -> Clean[Any]:
        """What the stubs have made of the declared state."""
        return self.sanitizer.data(self.run.stubs.state)

    def _states(self) -> Clean[list[Any]]:
        return self.sanitizer.data([*self._earlier_states, self.run.stubs.state])

    def trace_so_far(self) -> Trace:
        """With the calls under way, as if they ended now: a write among them has committed."""
        assert self.trace.path, "a session with no trace file keeps no steps"
        trace = read_trace(self.trace.path)
        for pending in self._unfinished.values():
            step = self._step_of(pending.cut_short()).value
            insort(trace.steps, step, key=lambda each: each.index)
            trace.summary.count(step)
        trace.summary.ledger = trace.ledger
        trace.summary.conclude(self._states(), self.internal_errors)
        return trace

    def close(self, exit_code: int | None = None) -> None:
        self._log.tell(self.sanitizer)
        try:
            if added := self.additions:
                added.finish()
                self.internal_errors.update(added.tally.internal_errors)
        finally:
            self.trace.summary.conclude(self._states(), self.internal_errors)
            self.trace.close(self.sanitizer.final_scrubber(), exit_code)

    def _decide(self, sent: Request, stopwatch: clock.Stopwatch) -> PendingCall:
        pending = self._begin(sent, self._read(sent), stopwatch)
        rule = self._pick_fault(pending)
        if rule is None or rule.commits or not rule.replaces_answer:
            found = self._finder.find(pending.question)
            if isinstance(found, Permit):
                pending.permit, pending.answer = found, Answer(NOTHING, "live", committed=None)
                return pending
            self._finder.take(pending, found)
        self._conclude(pending)
        return pending

    def _read(self, sent: Request) -> Clean[ToolCall]:
        """The call that a request means, sanitized, and at the recording's origin and time."""
        catalog = self.run.catalog
        request = self.origins.as_recorded(self.expiries.as_recorded(unwrap(sent)), catalog)
        clean = self.sanitizer.request(request).map(catalog.read_shared)
        call = clean.value
        self.path_use.see_call(call)
        if call.type == "tool_call":
            self.tools_met.setdefault(call.name, call)
        return clean.map(self._with_tools) if call.type == "housekeeping" else clean

    def _with_tools(self, call: ToolCall) -> ToolCall:
        """A copy, with what `tools/list` offers if none is recorded. Runs may share a call."""
        if not isinstance(call, McpHousekeeping):
            return call
        names = [*call.tool_names, *self.run.stubs.tool_names, *self.run.index.traced]
        entries = {name: self.settings.tools.get(name, UNDECLARED) for name in names}
        offered = [name for name, tool in entries.items() if not (tool.route or tool.local)]
        schemas = self.cassette_set.argument_schemas
        return dataclasses.replace(call, tool_names=offered, tool_properties=schemas)

    def _begin(
        self, sent: Request, clean: Clean[ToolCall], stopwatch: clock.Stopwatch
    ) -> PendingCall:
        """Fit the call to the recordings, and give it its place in the run."""
        fitted = self._finder.fit(clean.value, stopwatch.started_at)
        call = fitted.call
        attempt = self._attempts[call.key] = self._attempts.get(call.key, 0) + 1
        asked, unanswered = Question(call, fitted.like, sent, attempt), Answer(NOTHING, "fault")
        pending = PendingCall(
            self._next_index(), clean, fitted, asked, stopwatch, unanswered, self.turn
        )
        if turns := self.turns_by_traceparent:
            pending.turn = turns.get(sent.header("traceparent") or "", self.turn)
        if call.is_ledger_write and self.run.index.is_idempotent(call):
            pending.is_idempotent, pending.party = True, self.run.party_of(call)
        if self.options.tolerant:
            pending.wording = wording_fields(call, asked.like)
        if self._log.is_on:
            self._note(pending, clean.map(decision_log.reading))
            self._note(pending, clean.map(lambda _: decision_log.weighing(self.run, asked.like)))
        return pending

    def _pick_fault(self, pending: PendingCall) -> Rule | None:
        if not self.schedule.rules:
            return None
        asked, now_s = pending.question, pending.stopwatch.start_s
        picked = self.schedule.pick(asked.call, asked.attempt, self.run.chooser, now_s)
        # The switch is not armed where no agent is at work, as while a case's tests run.
        if not picked or (picked[0].kills_agent and not self.kill_switch.is_armed):
            return None
        pending.picked, asked.commit = picked, picked[0].commits
        return picked[0]

    def _conclude(self, pending: PendingCall) -> None:
        """Enter a write in the ledger, apply the fault, and make the answer the agent's own."""
        asked, bindings = pending.question, self.run.bindings
        echoes = bindings.bind(pending.fitted, pending.answer, lasts=asked.commit)
        if pending.fitted.sent.is_ledger_write:
            pending.varying = bindings.varying(pending.fitted, echoes)
        if asked.commit:
            self.run.commit(asked, pending.answer, pending.index)
        if pending.picked and not pending.answer.miss:  # a fault on top would hide a miss
            self._apply_fault(pending, *pending.picked)
        answer = pending.answer
        pending.delivery = delivery = answer.delivery
        if delivery.response and answer.source != "live":
            response = bindings.echoed(delivery.response, pending.call.value, echoes)
            if response is not delivery.response:  # the ledger keeps the recording's
                pending.answer = replace(answer, delivery=delivery.with_response(response))
            pending.delivery = delivery.with_response(self._for_agent(response, pending))
        if self._log.is_on:
            self._note(pending, pending.call.map(lambda _: decision_log.outcome(pending)))

    def _apply_fault(self, pending: PendingCall, rule: Rule, context: FaultContext) -> None:
        asked, answer = pending.question, pending.answer
        if rule.kills_agent and asked.commit and answer.committed is False:
            return  # a crash waits for a write that takes effect
        delivery = rule.deliver(context, answer.delivery)
        if rule.needs_a_field and asked.commit and delivery is answer.delivery:
            return
        self.schedule.count(rule)
        pending.fault, pending.lost = rule.fault, None if delivery.response else answer
        if asked.is_replayed_chat and self.run.model_answers:
            self.run.model_answers.spoil(asked.call)
        if rule.kills_agent:
            self.kill_switch.pull()
        pending.answer = replace(
            answer,
            delivery=delivery,
            source="fault" if rule.replaces_answer else answer.source,
            committed=answer.committed if asked.commit else False,
        )

    def _for_agent(self, response: Response, pending: PendingCall) -> Response:
        """With its own originals, today's expiries and today's origins. The trace has none."""
        response = self.sanitizer.restore(response)
        response = with_fresh_expiries(response, pending, self.expiries, self.run.index)
        response = self.origins.for_today(response)
        if self.schedule.rules and isinstance(call := pending.question.call, McpHousekeeping):
            return call.without_output_schemas(response, self.schedule.may_break_schema)
        return response

    def _step_of(self, pending: PendingCall) -> Clean[Step]:
        answer = pending.lost or pending.answer
        response = answer.delivery.response
        if response and answer.source in ("live", "stub", "handler", "simulated"):
            response = self.sanitizer.response(response, pending.call.value.request).value
        if pending.agent_waited and not pending.lost:
            return pending.as_step(response)
        return pending.as_step(None, withheld=None if answer.miss else response)

    def _write_step(self, pending: PendingCall) -> None:
        del self._unfinished[pending.index]
        try:
            pending.step = self._step_of(pending).map(self._linker.link)
        except Exception as error:  # the step stays, without what could not be sanitized
            self.refuse(error, "a result is missing from the trace: ")
            pending.step = pending.as_step(None)
        self.trace.add(pending.step)

    def _note(self, pending: PendingCall, lines: Clean[Iterator[str]]) -> None:
        run = f"{shown(self.options.trace)} " if self.options.trace else ""
        self._log.add(f"{run}step {pending.index}", lines)
