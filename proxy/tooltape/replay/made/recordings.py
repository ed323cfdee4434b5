"""The values that the client made in a set of cassettes. Runs share it."""

import re
from typing import NamedTuple

from tooltape.cassette.format import decode_exchange
from tooltape.jsonlines.unfolding import own_part
from tooltape.replay.history import Recorded
from tooltape.replay.made import forms
from tooltape.replay.made.forms import Present
from tooltape.replay.made.given import GivenValues, text_of
from tooltape.replay.made.slots import IDS, Slot, slots_in, texts_of, with_slots_indexed
from tooltape.tools.call import ToolCall
from tooltape.wire.message import Exchange, Request

_MAY_BE_MADE = re.compile(
    rb"[0-9](?:[A-Za-z][A-Za-z0-9]|[0-9]{7}|[0-9]{3}[-/%\xe5]|[0-9]?[/.%][0-9])|[a-f][0-9]|[ +]20"
    rb"|[a-z][A-Z]{2}"
)
"""Most requests fail this at once, and need no closer look."""

Shape = tuple[Slot, ...]
"""The slots of a call as they stand in its key, so that calls which differ in labels share one."""


def may_hold_made_values(request: Request) -> bool:
    return bool(_MAY_BE_MADE.search(request.target.encode()) or _MAY_BE_MADE.search(request.body))


def _only_names(call: ToolCall) -> bool:
    """Whether it is a GET of a thing by its path, which holds no date or time."""
    request = call.request
    is_bare = call.address[0] == "GET" and not request.body and "?" not in request.target
    return is_bare and not forms.MAY_BE_A_MOMENT.search(request.target)


class _Unread(NamedTuple):
    line: bytes
    is_model_call: bool


class _ToldSoFar:
    """What one cassette's agent had been given. Its lines are read only if someone asks."""

    def __init__(self, made: set[str]) -> None:
        self.unread: list[_Unread] = []
        self.start_s: float | None = None
        self._made, self._given = made, GivenValues()

    def has_id(self, random_id: str) -> bool:
        return random_id not in self._made and self._read().has_id(random_id)

    def has_moment(self, text: str) -> bool:
        return text not in self._made and self._read().has_moment(text)

    def _read(self) -> GivenValues:
        # Runs on other threads may ask at the same time, so the list goes only when it is read.
        for line, is_model_call in self.unread:
            exchange = decode_exchange(own_part(line) if is_model_call else line)[0]
            self._given.add_ids(text_of(exchange.request))
            if exchange.response and not is_model_call:  # a model is part of the agent
                self._given.add_answer(exchange.response, exchange.request)
        self.unread = []
        return self._given


class MadeValues:
    """Knows the slots of each recorded call, and reads such a call as it is indexed."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self.shapes_by_tool: dict[str, dict[Shape, None]] = {}
        self.slots_by_key: dict[bytes, list[Slot]] = {}
        """By the key that a call has as it was sent."""
        self.first_uses: dict[str, Recorded] = {}
        """For each id, the first write that sent it."""
        self.sure_things: set[str] = set()
        self._told: dict[object, _ToldSoFar] = {}
        self._not_found: dict[str, list[tuple[str, Slot]]] = {}
        """The reads that asked for an id in vain, as one does before creating it."""

    def learn(self, call: ToolCall, exchange: Exchange, recorded: Recorded) -> ToolCall:
        """Take in the next line of a cassette, and give its call as it is indexed."""
        told = self._told.get(recorded.history) or self._told.setdefault(
            recorded.history, _ToldSoFar(self.texts)
        )
        told.start_s = told.start_s or forms.seconds_of(exchange.started_at)
        is_not_found = exchange.response and exchange.response.status == 404
        if may_hold_made_values(exchange.request) and (is_not_found or not _only_names(call)):
            now_s = forms.seconds_of(exchange.started_at)
            present = Present(told.start_s, now_s) if told.start_s and now_s else None
            if slots := list(slots_in(call, present, told, exchange.response)):
                self._add(call, slots, recorded)
            if is_not_found and call.effect == "read":
                self._note_not_found(call, told)
        is_model_call = call.protocol == "model"
        if is_model_call or not is_not_found:  # later prompts may be stored as repeats of this one
            told.unread.append(_Unread(recorded.line, is_model_call))
        return self.indexed(call)

    def indexed(self, call: ToolCall) -> ToolCall:
        slots = self.slots_by_key.get(call.key) if self.slots_by_key else None
        return with_slots_indexed(call, [(slot, slot.text) for slot in slots]) if slots else call

    def has_id(self, random_id: str) -> bool:
        """Whether any cassette shows it, and not as one that the client made."""
        return any(told.has_id(random_id) for told in self._told.values())

    def has_moment(self, text: str) -> bool:
        return any(told.has_moment(text) for told in self._told.values())

    def texts_in(self, call: ToolCall) -> set[str]:
        """The values in a recorded call that the client made, then or earlier."""
        ids = (found for _, leaf in texts_of(call.counted) for found in forms.random_ids(leaf))
        own = {slot.text for slot in self.slots_by_key.get(call.key, ())}
        return own | self.texts.intersection(ids)

    def _add(self, call: ToolCall, slots: list[Slot], recorded: Recorded) -> None:
        if call.key in self.slots_by_key:
            slots = [slot for slot in slots if slot.kind == "thing"]  # its key must not change
        else:
            self.slots_by_key[call.key] = slots
            # A later call may not bind an id: it would act on a thing that this run never made.
            new = [s for s in slots if s.kind != "thing" or s.text not in self.first_uses]
            self._add_shape(call.name, new)
        for slot in slots:
            self.texts.add(slot.text)
            if slot.kind in IDS and call.is_ledger_write:
                self.first_uses.setdefault(slot.text, recorded)
            if slot.kind == "thing":
                reads = self._not_found.pop(slot.text, [])
                for tool, read in reads:
                    self._add_shape(tool, [read])
                if slot.is_sure or reads:
                    self.sure_things.add(slot.text)

    def _add_shape(self, tool: str, slots: list[Slot]) -> None:
        if shape := tuple(dict.fromkeys(slot._replace(text=slot.indexed) for slot in slots)):
            self.shapes_by_tool.setdefault(tool, {})[shape] = None

    def _note_not_found(self, read: ToolCall, told: _ToldSoFar) -> None:
        own = {slot.text for slot in self.slots_by_key.get(read.key, ()) if slot.kind in IDS}
        for path, leaf in texts_of(read.counted):
            for found in forms.random_ids(leaf):
                if found not in own and not told.has_id(found):
                    slot = Slot(path, "thing", found, forms.form_of(found))
                    self._not_found.setdefault(found, []).append((read.name, slot))
