"""The ledger's rules, which hold whatever source answered a write."""

from dataclasses import dataclass, replace
from hashlib import blake2b

from tooltape.faults.delivery import Delivery
from tooltape.replay.state import WriteState
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Assumption, Miss, Source
from tooltape.wire.message import Response


@dataclass(slots=True)
class Answer:
    """What a source has for a call, and what that means for the ledger."""

    delivery: Delivery
    source: Source
    why: str = ""
    """For the debug log."""
    committed: bool | None = False
    duplicate_of: int | None = None
    miss: Miss | None = None
    assumed: Assumption | None = None
    recorded_as: ToolCall | None = None
    """The recorded call that it answered, which a loose field may have worded otherwise."""


def missed(call: ToolCall, miss: Miss) -> Answer:
    delivery = Delivery(response=call.miss("no recording answers this call"))
    return Answer(delivery, "miss", miss.reason, miss=miss)


def given(call: ToolCall, response: Response, source: Source, why: str) -> Answer:
    committed = call.is_ledger_write and call.committed(response, "complete")
    return Answer(Delivery(response=response), source, why, committed)


def _try_of(key: bytes, idempotency_key: str) -> bytes:
    return blake2b(key + idempotency_key.encode(errors="surrogatepass"), digest_size=12).digest()


class Ledger:
    """The writes of one run that took effect, and the idempotency keys that they carried.

    `like` is the recorded call that a call rewords, or else the call itself.
    """

    def __init__(self) -> None:
        self.write_state = WriteState()
        self._first_tries: dict[bytes, tuple[int, Answer]] = {}
        self._last_kept: dict[bytes, Answer] = {}
        """By call, so that first tries with equal answers share one."""

    def first_try(self, call: ToolCall, like: ToolCall) -> tuple[int, Answer] | None:
        """The step and the answer of the write whose idempotency key this one repeats."""
        if not (call.is_ledger_write and call.idempotency_key):
            return None
        return self._first_tries.get(_try_of(like.key, call.idempotency_key))

    def enter(self, call: ToolCall, like: ToolCall, answer: Answer, step: int) -> bool:
        """Whether it is a write that took effect, or may have."""
        if not call.is_ledger_write or answer.miss or answer.duplicate_of is not None:
            return False
        if answer.committed is False:
            if answer.source == "approximate":  # in this state the API might have agreed
                self.write_state.doubt(call)
            return False
        response = answer.delivery.response
        self.write_state.commit(answer.recorded_as or call, response and call.result(response))
        if call.idempotency_key and answer.source != "live":  # a sandbox keeps its own keys
            if self._last_kept.get(like.key) != (kept := replace(answer, recorded_as=None)):
                self._last_kept[like.key] = kept
            first_try = step, self._last_kept[like.key]
            self._first_tries[_try_of(like.key, call.idempotency_key)] = first_try
        return True
