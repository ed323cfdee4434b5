"""The offline sources of an answer, and the ledger's rules, which hold for them all."""

import dataclasses
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from tooltape.faults.delivery import Delivery, as_recorded
from tooltape.replay.chooser import Chooser
from tooltape.replay.library import Library
from tooltape.replay.simulation import Simulation
from tooltape.replay.state import WriteState
from tooltape.replay.stubs import StubError, Stubs
from tooltape.session.pending_call import Answer
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Miss, Source
from tooltape.wire.message import Response


class _FirstTry(NamedTuple):
    step: int
    answer: Answer


def _try_of(key: bytes, idempotency_key: str) -> bytes:
    return blake2b(key + idempotency_key.encode(errors="surrogatepass"), digest_size=12).digest()


def missed(call: ToolCall, miss: Miss) -> Answer:
    return Answer(Delivery(response=call.miss("no recording answers this call")), "miss", miss=miss)


def _given(call: ToolCall, response: Response, source: Source) -> Answer:
    committed = call.is_ledger_write and call.committed(response, "complete")
    return Answer(Delivery(response=response), source, committed)


class Sources:
    """With `commit` off, a method only looks: no recording is used up, and nothing changes."""

    def __init__(
        self, library: Library, stubs: Stubs, seed: int, *, paced: bool, simulate: bool
    ) -> None:
        self.write_state = WriteState()
        self.chooser = Chooser(library.index, self.write_state)
        self._library = library
        self._stubs = stubs
        self._paced = paced
        self._simulation = (
            Simulation(library.index, library.near_misses, self.write_state, seed)
            if simulate
            else None
        )
        self._first_tries: dict[bytes, _FirstTry] = {}
        self._last_kept: dict[bytes, Answer] = {}
        """By call, so that first tries with equal answers share one."""

    def repeated(self, call: ToolCall) -> Answer | None:
        """An idempotent retry gets the first try's answer, at once, and nothing more is done."""
        if not (call.is_ledger_write and call.idempotency_key):
            return None
        like = self._like(call)
        if not (first := self._first_tries.get(_try_of(like.key, call.idempotency_key))):
            return None
        delivery, source = first.answer.delivery, first.answer.source
        if first.answer.committed and delivery.end == "finish" and delivery.response:
            delivery = Delivery(response=call.adapt(delivery.response))
        elif success := self._library.index.success(like):
            delivery, source = Delivery(response=call.adapt(success)), "approximate"
        elif self._simulation and (made := self._simulation.answer(like, call, 1)):
            delivery, source = Delivery(response=made), "simulated"
        if source == "recorded" and like is not call:
            source = "approximate"
        return Answer(delivery, source, duplicate_of=first.step)

    def _like(self, call: ToolCall) -> ToolCall:
        """The recorded call that it rewords, or else itself."""
        is_recorded = call.key in self._library.index.by_key
        return call if is_recorded else self._library.loose.nearest(call) or call

    def stubbed(self, call: ToolCall, attempt: int, *, commit: bool) -> Answer | None:
        try:
            response = self._stubs.answer(call, attempt, commit=commit)
        except StubError as error:
            return missed(call, Miss(str(error)))
        return _given(call, response, "stub") if response else None

    def recorded(self, call: ToolCall, attempt: int, *, commit: bool) -> Answer:
        """From a cassette, else from the protocol or the simulation, else a miss."""
        like = self._like(call)
        if choice := self.chooser.choose(like, call, advance=commit):
            exchange = choice.exchange
            if exchange.response:
                ending = call.ending_of(exchange.response, exchange.ending)
                exchange = replace(exchange, response=call.adapt(exchange.response), ending=ending)
            return Answer(
                as_recorded(exchange, paced=self._paced, late=not choice.is_reused),
                "recorded" if choice.is_exact and like is call else "approximate",
                call.is_ledger_write and call.committed(exchange.response, exchange.ending),
                recorded_as=like,
            )
        made = call.default_answer() or (
            self._simulation and self._simulation.answer(like, call, attempt)
        )
        if made:
            return _given(call, made, "simulated")
        return missed(call, self._library.near_misses.explain(call))

    def commit(self, call: ToolCall, answer: Answer, step: int) -> None:
        response = answer.delivery.response
        if self._simulation and response and call.type == "tool_call" and call.effect == "read":
            self._simulation.saw(call.result(response) if call.succeeded(response) else None)
        if not call.is_ledger_write or answer.miss or answer.duplicate_of is not None:
            return
        if answer.committed is False:
            if answer.source == "approximate":  # in this state the API might have agreed
                self.write_state.doubt(call)
            return
        result = call.result(response) if response else None
        self.write_state.commit(answer.recorded_as or call, result)
        if self._simulation:
            self._simulation.note(call, result, is_simulated=answer.source == "simulated")
        if call.idempotency_key and answer.source != "live":  # a sandbox keeps its own keys
            key, kept = self._like(call).key, dataclasses.replace(answer, recorded_as=None)
            if self._last_kept.get(key) != kept:
                self._last_kept[key] = kept
            self._first_tries[_try_of(key, call.idempotency_key)] = _FirstTry(
                step, self._last_kept[key]
            )
