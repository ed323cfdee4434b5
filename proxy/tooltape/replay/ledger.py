"""The ledger's rules, which hold whatever source answered a write."""

from msgspec import Struct
from msgspec.structs import replace

from tooltape.faults.delivery import Delivery
from tooltape.replay.handlers.run import Attempt
from tooltape.replay.history import Recorded
from tooltape.replay.keys import KeyRules, UsedKeys
from tooltape.replay.state import Burst, WriteState
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Assumption, HandlerCount, Miss, Source
from tooltape.wire.message import Request, Response


class Answer(Struct):
    """What a source has for a call, and what that means for the ledger."""

    delivery: Delivery
    source: Source
    why: object = ""
    """For the debug log, which alone spells it out."""
    committed: bool | None = False
    duplicate_of: int | None = None
    miss: Miss | None = None
    assumed: Assumption | None = None
    recorded_as: ToolCall | None = None
    """The recorded call that it answered, which a loose field may have worded otherwise."""
    is_doubtful: bool = False
    """Whether the API, in this run's state, might have done something else with the write."""
    recorded: Recorded | None = None
    """The recording that answered it."""
    recorded_request: Request | None = None
    handlers: tuple[HandlerCount, ...] = ()
    """Those that it rests on."""
    attempt: Attempt | None = None
    """The handler's call, whose puts take effect if this answer does."""

    @property
    def burst(self) -> Burst | None:
        return self.recorded.history.bursts.get(self.recorded.order) if self.recorded else None


def missed(call: ToolCall, miss: Miss) -> Answer:
    delivery = Delivery(response=call.miss("no recording answers this call"))
    return Answer(delivery, "miss", miss.reason, miss=miss)


def given(call: ToolCall, response: Response, source: Source, why: str) -> Answer:
    committed = call.is_ledger_write and call.committed(response, "complete")
    return Answer(Delivery(response=response), source, why, committed)


class Ledger:
    """The writes of one run that took effect, and the idempotency keys that they carried.

    `like` is the recorded call that a call rewords, or else the call itself.
    """

    def __init__(self, key_rules: KeyRules) -> None:
        self.write_state, self.used_keys = WriteState(), UsedKeys[tuple[int, Answer]](key_rules)
        self._last_kept: dict[bytes, Answer] = {}
        """By call, so that first tries with equal answers share one."""

    def first_try(self, call: ToolCall, like: ToolCall) -> tuple[int, Answer] | None:
        """The step and the answer of the write whose idempotency key this one repeats."""
        is_retry = self.used_keys.use(call, like) == "retry"
        return self.used_keys.first_try(call, like) if is_retry else None

    def enter(self, call: ToolCall, like: ToolCall, answer: Answer, step: int) -> bool:
        """Whether it is a write that took effect, or may have."""
        if not (call.is_ledger_write or call.moves_state):
            return False
        response = None if answer.miss else answer.delivery.response
        result = response and call.result(response)
        if not call.is_ledger_write:  # a read that its trace counts among the writes
            played = answer.recorded and answer.recorded.exchange
            if played and call.committed(played.response, played.ending) is not False:
                self.write_state.commit(like, result, answer.burst)
            return False
        if answer.miss or answer.is_doubtful:
            self.write_state.doubt(call, result)
        if answer.duplicate_of is not None:
            fate = call.committed(response, "complete")
            if not (answer.is_doubtful or fate is False or self.used_keys.is_dropped(call, like)):
                # It may have done something, so the cassette's own retry moved the state too.
                self.write_state.commit(answer.recorded_as or like, result, answer.burst)
                self.used_keys.add(call, like, (step, answer), fate)
            return False
        if answer.committed is False:
            if answer.is_doubtful:  # it was refused in another state
                answer.committed = None
            return False
        if call.moves_state:
            self.write_state.commit(answer.recorded_as or call, result, answer.burst)
        if call.idempotency_key and answer.source != "live":  # a sandbox keeps its own keys
            if self._last_kept.get(like.key) != (
                kept := replace(answer, recorded_as=None, recorded_request=None, attempt=None)
            ):
                self._last_kept[like.key] = kept
            self.used_keys.add(call, like, (step, self._last_kept[like.key]), answer.committed)
        return True
