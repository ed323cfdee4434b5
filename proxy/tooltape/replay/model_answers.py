"""Gives an agent the recording's first model answers, whatever it asks, and then goes live.

With `replay_model_until: 2` and a new system prompt, the first two chats get the recorded answers
as `approximate`. The agent so repeats the recorded tool calls, and the third chat goes out.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeGuard

from tooltape.errors import TooltapeError
from tooltape.faults.delivery import Delivery
from tooltape.replay.history import Recorded
from tooltape.replay.index import Index
from tooltape.replay.ledger import Answer
from tooltape.replay.settings import ReplaySettings
from tooltape.text import counted
from tooltape.tools.call import ToolCall
from tooltape.tools.models import chat
from tooltape.tools.models.call import ModelCall
from tooltape.tools.models.stub_responses import StubReply, stub_reply_of
from tooltape.wire.message import Exchange


def is_chat(call: ToolCall) -> TypeGuard[ModelCall]:
    """Whether it asks an assistant to speak, unlike a call for embeddings, a count or a poll."""
    if not (isinstance(call, ModelCall) and call.type == "model_call"):
        return False
    speaks = type(call).saying is not ModelCall.saying
    return speaks and call.method == "POST" and not call.only_counts


def said_in(call: ToolCall, exchange: Exchange) -> StubReply | None:
    """The assistant's words and tool calls, if this was a chat and its answer came whole."""
    response = exchange.response
    if not (is_chat(call) and response and call.succeeded(response)):
        return None
    if call.ending_of(response, exchange.ending) not in ("complete", "late"):
        return None
    if chat.at(message := call.result(response), "role") != "assistant":
        return None
    said = {key: message.get(key) for key in ("content", "tool_calls")}
    return stub_reply_of(said, call.key.hex()[:12], call.model)


class RecordedAnswer(NamedTuple):
    """A model's answer in a cassette."""

    key: bytes
    recorded: Recorded
    call: ModelCall
    said: StubReply


def recorded_answers(index: Index) -> Iterator[RecordedAnswer]:
    """Cassette by cassette, in the order in which they were asked for."""
    for recorded in index.in_order():
        call = index.catalog.read((exchange := recorded.exchange).request)
        if is_chat(call) and (said := said_in(call, exchange)):
            yield RecordedAnswer(index.read(exchange.request).key, recorded, call, said)


def check_can_go_live(index: Index, settings: ReplaySettings, until: int) -> None:
    answers = list(recorded_answers(index))
    if len(answers) < until:
        held = f"its cassettes hold {counted(len(answers), 'model answer')}"
        raise TooltapeError(f"replay_model_until is {until}, but {held}; lower it")
    origins = {answer.call.request.origin for answer in answers}
    # An origin that the recording does not know may be a new model's.
    of_tools = index.tools_by_origin.keys() - origins
    if not {*settings.live, *settings.sandbox} - of_tools:
        listed = ", ".join(f'"{origin}"' for origin in sorted(origins)) or "ITS_ORIGIN"
        remedy = f"in tooltape.yaml, set live: [{listed}]"
        raise TooltapeError(f"replay_model_until needs a live model to go on with; {remedy}")


class ModelAnswers:
    """The recorded model answers that one run has yet to be given."""

    def __init__(self, index: Index, until: int) -> None:
        self.left = list(islice(recorded_answers(index), until))
        self.has_gone_live = False
        self._last: RecordedAnswer | None = None
        self._spoiled: dict[bytes, RecordedAnswer] = {}
        """By the key of the call whose answer a fault hit. Its retry gets that answer again."""

    def answer(self, call: ModelCall, like: ToolCall, *, advance: bool) -> Answer | None:
        """None once all are given."""
        chosen = self._last = self._spoiled.get(call.key) or self._next(call, like)
        if chosen is None:
            return None
        if advance:
            self._spoiled.pop(call.key, None)
            self.left = [each for each in self.left if each is not chosen]
        exchange, why = chosen.recorded.exchange, f"replay_model_until gives {chosen.recorded}"
        delivery = Delivery(response=exchange.response)
        if chosen.key == like.key:
            answer = Answer(delivery, "recorded" if like is call else "approximate", why)
            answer.recorded, answer.recorded_request = chosen.recorded, exchange.request
            return answer
        if (wanted := call.saying(chosen.said)) != chosen.call.saying(chosen.said):
            delivery = Delivery(response=wanted)  # another API, or a stream for a whole answer
        return Answer(delivery, "approximate", why)

    def spoil(self, call: ToolCall) -> None:
        """A fault hit the answer that was just given."""
        if self._last:
            self._spoiled[call.key] = self._last

    def _next(self, call: ModelCall, like: ToolCall) -> RecordedAnswer | None:
        """Parallel calls arrive in any order, so one to the same conversation comes first."""

        def distance(each: RecordedAnswer) -> tuple[bool, bool]:
            return each.key != like.key, _conversation(each.call) != _conversation(call)

        return min(self.left, key=distance, default=None)


def _conversation(call: ModelCall) -> list[chat.Json]:
    return [message for message in call.messages() if message.get("role") not in chat.SYSTEM_ROLES]
