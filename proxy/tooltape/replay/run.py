"""One run of an agent against a set of cassettes."""

from collections import Counter
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from tooltape.faults.delivery import Delivery, as_recorded
from tooltape.faults.rule import Scene
from tooltape.faults.schedule import Schedule
from tooltape.replay.chooser import Chooser
from tooltape.replay.index import Index
from tooltape.replay.near_misses import NearMisses
from tooltape.replay.state import World
from tooltape.replay.turn import Answer, Turn
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Miss
from tooltape.wire.message import Request

_OTHER_KEY = (
    ". A cassette was recorded under another key, so original personal data cannot match it: "
    "send its stand-ins, or set TOOLTAPE_KEY to the recording's key"
)


class _FirstTry(NamedTuple):
    step: int
    answer: Answer


class Run:
    def __init__(
        self,
        index: Index,
        near_misses: NearMisses,
        sanitizer: Sanitizer,
        schedule: Schedule,
        *,
        paced: bool = False,
    ) -> None:
        self.sanitizer = sanitizer
        self._index = index
        self._near_misses = near_misses
        self._schedule = schedule
        self._paced = paced
        self._world = World()
        self._chooser = Chooser(index, self._world)
        self._step_indexes = count()
        self._attempts: Counter[bytes] = Counter()
        self._first_tries: dict[tuple[bytes, str], _FirstTry] = {}

    def receive(self, request: Request) -> Turn:
        """Decide a call's fate. A write commits here, on arrival."""
        clean = self.sanitizer.request(request).map(self._index.catalog.read)
        call = clean.value
        self._attempts[call.key] += 1
        index, attempt = next(self._step_indexes), self._attempts[call.key]
        picked = self._schedule.pick(call, attempt)
        if picked is None:
            return Turn(index, clean, attempt, self._answer(call, index))

        rule, random = picked
        answer = (
            self._answer(call, index)
            if rule.reaches_api
            else Answer(Delivery(response=None), "fault")
        )
        if answer.miss:  # a fault on top would hide it
            return Turn(index, clean, attempt, answer)
        faulty = Answer(
            rule.deliver(Scene(call, answer.delivery, random)),
            "fault" if rule.replaces_answer else answer.source,
            answer.committed,
            answer.duplicate_of,
        )
        return Turn(index, clean, attempt, faulty, rule.fault)

    def _answer(self, call: ToolCall, index: int) -> Answer:
        idempotency_key = call.is_ledger_write and call.idempotency_key
        if idempotency_key and (first := self._first_tries.get((call.key, idempotency_key))):
            return self._repeat(call, first)
        answer = self._from_cassettes(call)
        if call.is_ledger_write and answer.committed is not False:
            response = answer.delivery.response
            self._world.commit(call, response and call.result(response))
            if idempotency_key:
                self._first_tries[call.key, idempotency_key] = _FirstTry(index, answer)
        return answer

    def _from_cassettes(self, call: ToolCall) -> Answer:
        choice = self._chooser.choose(call)
        if choice is None and (default := call.default_answer()):
            return Answer(Delivery(response=default), "simulated")
        if choice is None:
            return self._miss(call)
        exchange = choice.exchange
        if exchange.response:
            exchange = replace(exchange, response=call.adapt(exchange.response))
        return Answer(
            as_recorded(exchange, paced=self._paced, late=not choice.is_reused),
            "recorded" if choice.is_exact else "approximate",
            call.is_ledger_write and call.committed(exchange.response, exchange.ending),
        )

    def _repeat(self, call: ToolCall, first: _FirstTry) -> Answer:
        """An idempotent retry: the first try's answer, at once, and nothing more is done."""
        delivery, source = first.answer.delivery, first.answer.source
        if first.answer.committed and delivery.end == "finish" and delivery.response:
            delivery = Delivery(response=call.adapt(delivery.response))
        elif (success := self._chooser.success(call)) and success.response:
            delivery, source = Delivery(response=call.adapt(success.response)), "approximate"
        return Answer(delivery, source, duplicate_of=first.step)

    def _miss(self, call: ToolCall) -> Answer:
        miss = self._near_misses.explain(call)
        stand_ins = self.sanitizer.stand_ins
        if stand_ins.originals and any(
            cassette.header.stand_ins and cassette.header.key != stand_ins.key.fingerprint
            for cassette in self._index.cassettes
        ):
            miss = Miss(miss.reason + _OTHER_KEY, miss.nearest)
        return Answer(
            Delivery(response=call.miss("no recording answers this call")), "miss", miss=miss
        )
