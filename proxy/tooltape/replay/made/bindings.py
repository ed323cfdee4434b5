"""One run's own ids and times, and the recorded ones that they stand for."""

import re
from bisect import insort
from collections.abc import Callable, Container, Iterable, Iterator

from msgspec import Struct

from tooltape.replay.history import Recorded
from tooltape.replay.index import Index
from tooltape.replay.ledger import Answer
from tooltape.replay.made import forms
from tooltape.replay.made.echo import LEAD, Echo, text_and_headers, with_echoes
from tooltape.replay.made.forms import Present
from tooltape.replay.made.given import GivenValues
from tooltape.replay.made.pairs import Pair, uncounted_pairs
from tooltape.replay.made.places import Path, names_on
from tooltape.replay.made.recordings import Shape, may_hold_made_values
from tooltape.replay.made.slots import (
    BLANKED,
    IDS,
    Slot,
    Swap,
    edited,
    replaced,
    slots_in,
    texts_at,
    texts_of,
    with_slots_indexed,
)
from tooltape.replay.needles import Needles
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Assumption
from tooltape.wire import jsontext
from tooltape.wire.message import Response

_FINER_THAN_A_SECOND = re.compile(r"\.\d{3}|^\d{13}(\d{3})*$")
_MOST_REUSED, _FEW = 16, 64
_Ranked = list[tuple[int, Shape]]


class Fitted(Struct, frozen=True):
    """A call as matching and state see it."""

    call: ToolCall
    like: ToolCall
    """The recorded call that it rewords, or else `call`."""
    sent: ToolCall
    present: Present | None
    swaps: tuple[Swap, ...] = ()
    is_surplus: bool = False
    """Whether it makes a thing for which every recorded one is taken."""


class Bindings:
    """Fits each call of a run to the recordings, and each answer to the call."""

    def __init__(self, index: Index, played: Container[Recorded], task: str) -> None:
        self._index, self._made, self._played = index, index.made_values, played
        self._task, self._given = task, GivenValues()
        self._given.add_ids(task)
        self._surroundings: list[str] = []
        self._start_s: float | None = None
        self._recorded_ids: dict[str, str] = {}
        """By the agent's."""
        self._echoes: dict[str, Echo] = {}
        """By the recorded value."""
        self._echoed = Needles(LEAD)
        self._shapes: dict[str, tuple[_Ranked, _Ranked]] = {}
        """By tool, those that were free when last tried, and those that are taken."""
        self._guessed: set[str] = set()
        """The agent's ids whose binding is a guess, or that it wrote with no recording."""
        self._written: set[str] = set()
        """The recorded ids that a write has stood for."""

    def note_surroundings(self, texts: Iterable[str]) -> None:
        """The agent's command line and environment, which may give it ids."""
        self._surroundings.append(" ".join(texts).lower())

    def has_id(self, random_id: str) -> bool:
        is_given = self._given.has_id(random_id) or self._made.has_id(random_id)
        return is_given and random_id not in self._recorded_ids

    def has_moment(self, text: str) -> bool:
        return text in self._task or self._given.has_moment(text)

    def as_recorded(self, text: str) -> str:
        """With the recorded id for each that the run has bound."""
        return replaced(text, self._bound_in(text))

    def translated(self, call: ToolCall) -> ToolCall:
        return edited(call, lambda _, text: self.as_recorded(text)) if self._recorded_ids else call

    def fit(
        self, sent: ToolCall, started_at: str, nearest: Callable[[ToolCall, str], ToolCall]
    ) -> Fitted:
        """Changes nothing that a later call would notice. `nearest` is the loose match."""
        self._start_s = self._start_s or forms.seconds_of(started_at)
        call = self._made.indexed(translated := self.translated(sent))
        by_key = self._index.by_key
        if call is sent and (call.key in by_key or not may_hold_made_values(sent.request)):
            return Fitted(call, nearest(call, started_at), sent, None)
        now_s = forms.seconds_of(started_at)
        present = Present(self._start_s, now_s) if self._start_s and now_s else None
        if call.key in by_key:
            return Fitted(call, call, sent, present)
        reworded = None
        for swaps in self._ways(translated, present):
            other = with_slots_indexed(translated, swaps)
            is_surplus = any(self._is_taken(slot) for slot, _ in swaps)
            if other.key in by_key and not (reworded and is_surplus):
                return Fitted(other, other, sent, present, swaps, is_surplus)
            if not reworded and (like := nearest(other, started_at)) is not other:
                reworded = Fitted(other, like, sent, present, swaps, is_surplus)
        if reworded:
            return reworded
        like = nearest(call, started_at)
        if like is call:  # so that a miss shows only what really differs
            own = (slot for slot in slots_in(call, present, self) if slot.kind in BLANKED)
            blanked = with_slots_indexed(call, [(slot, slot.text) for slot in own])
            like = call = call if blanked.key in by_key else blanked
        return Fitted(call, like, sent, present)

    def bind(self, fitted: Fitted, answer: Answer, *, lasts: bool) -> dict[str, Echo]:
        """The echoes of this call alone. An answer that rests on a guess is marked so.

        Unless it `lasts`, as when a fault kept the call from the API, the run forgets them.
        """
        if answer.source in ("live", "stub", "simulated", "handler"):
            self._note_answer(fitted.sent, answer.delivery.response)
        pairs, sent = [] if answer.miss else self._pairs(fitted, answer), fitted.sent
        if not (pairs or self._guessed or sent.is_ledger_write):
            return {}
        is_guess = bool(self._guessed) and any(
            not self._guessed.isdisjoint(forms.words_in(leaf)) for _, leaf in texts_of(sent.counted)
        )
        echoes = {}
        for pair in pairs:
            slot, text, counts = pair
            if slot.kind in IDS and counts:
                is_guess |= self._weigh(pair, fitted, answer)
            is_weak = slot.kind not in IDS and not _FINER_THAN_A_SECOND.search(slot.text)
            echo = Echo(text, (names_on(slot.path) or [""])[-1] if is_weak else None)
            echoes[slot.text] = echo._replace(is_from_this_call=True)
            if lasts and slot.kind in IDS:
                if slot.kind == "thing" or slot.text not in self._echoes:
                    self._recorded_ids.setdefault(text, slot.text)
                self._echoes.setdefault(slot.text, echo)
            elif lasts and (sent.is_ledger_write or not is_weak):
                self._echoes[slot.text] = echo
            if slot.text in self._echoes:
                self._echoed.add(slot.text, by_its_start=True)
        if lasts and sent.is_ledger_write:
            self._written.update(pair.slot.text for pair in pairs if pair.slot.kind in IDS)
            if answer.recorded is None and not fitted.swaps and may_hold_made_values(sent.request):
                ids = (i for _, leaf in texts_of(sent.counted) for i in forms.random_ids(leaf))
                self._guessed.update(i for i in ids if not self.has_id(i))
        if is_guess and answer.source == "recorded":
            answer.source, answer.is_doubtful = "approximate", sent.is_ledger_write
        return echoes

    def echoed(self, response: Response, sent: ToolCall, own: dict[str, Echo]) -> Response:
        if not (own or self._echoes):
            return response
        leaves = texts_of(sent.counted) if self._recorded_ids else ()
        named = {old: Echo(new) for _, leaf in leaves for new, old in self._bound_in(leaf).items()}
        shown = self._echoed.maybe_in(lambda: text_and_headers(response))
        echoes = {old: self._echoes[old] for old in shown} | named | own
        return with_echoes(response, {old: e for old, e in echoes.items() if old != e.text})

    def varying(self, fitted: Fitted, own: dict[str, Echo]) -> list[str]:
        """The values in which a write may differ from its own repeat."""
        sent = fitted.sent
        slots = list(self._made.slots_by_key.get(sent.key, ()))
        if fitted.call.key not in self._index.by_key or fitted.call is not sent:
            slots += slots_in(sent, fitted.present, self) if fitted.present else ()
        texts = {slot.text for slot in slots if slot.is_sure} | {e.text for e in own.values()}
        arguments = jsontext.dump(sent.arguments) if texts else ""
        return sorted(text for text in texts if text in arguments)

    def _is_around(self, random_id: str) -> bool:
        lead = forms.lead_of(random_id)
        return any(lead in text for text in self._surroundings)

    def _note_answer(self, call: ToolCall, response: Response | None) -> None:
        if call.protocol == "model":  # a model is part of the agent
            self._given.add_ids(call.request.text() or "")
        elif response:
            self._given.add_answer(response, call.request)

    def _bound_in(self, text: str) -> dict[str, str]:
        ids = self._recorded_ids
        words = forms.words_in(text) if len(ids) > _FEW else ids
        return {word: ids[word] for word in words if word in ids and word in text}

    def _ways(self, call: ToolCall, present: Present | None) -> Iterator[tuple[Swap, ...]]:
        """To read the call as a recorded one; last as one whose new thing the run has made."""
        if not (shapes := self._made.shapes_by_tool.get(call.name)):
            return
        if call.name not in self._shapes:
            self._shapes[call.name] = list(enumerate(sorted(shapes, key=len, reverse=True))), []
        (free, taken), at = self._shapes[call.name], 0
        while at < len(free):
            if any(map(self._is_taken, shape := free[at][1])):  # and so it stays
                insort(taken, free.pop(at))
                continue
            at += 1
            if swaps := self._swaps(shape, call, present):
                yield swaps
        for _, shape in taken[-_MOST_REUSED:] if call.is_ledger_write else ():
            if swaps := self._swaps(shape, call, present):
                yield swaps

    def _is_taken(self, slot: Slot) -> bool:
        return slot.kind == "thing" and (
            slot.text in self._echoes or self._made.first_uses[slot.text] in self._played
        )

    def _swaps(self, shape: Shape, call: ToolCall, present: Present | None) -> tuple[Swap, ...]:
        leaves = texts_at(call.counted, (slot.path for slot in shape))
        found = ((slot, leaves[slot.path]) for slot in shape if slot.path in leaves)
        return tuple((s, text) for s, leaf in found for text in self._fillers(s, leaf, present))

    def _fillers(self, slot: Slot, leaf: str, present: Present | None) -> list[str]:
        """The values in a leaf that may stand in a slot."""
        made = self._made
        if slot.kind == "signature":
            return [] if " " in leaf else [leaf]
        if isinstance(slot.form, int):
            spelled = present and (present.days if slot.kind == "day" else present.weekdays)
            if not spelled or slot.text in self._task:
                return []
            return [spelled[slot.form]] if forms.has_day(leaf, spelled[slot.form]) else []
        if slot.kind == "time":
            fresh = list(present.times_in(leaf)) if present else []
            own = [text for text in fresh if text == leaf or not made.has_moment(text)]
            recorded = [text for text in forms.TIME.findall(leaf) if text in made.texts]
            return list(dict.fromkeys(own + recorded))
        if not (found := re.findall(slot.form, leaf)[-1:]) or self.has_id(text := found[0]):
            return []
        if slot.kind == "thing" and (
            text in made.texts or self._given.has_id(slot.text) or self._is_around(slot.text)
        ):
            return []
        # A script may pass fresh ids as arguments, so those count as given only where in doubt.
        is_given = text not in made.texts and self._is_around(text) and not self._is_sure(slot)
        return [] if is_given else found

    def _is_sure(self, slot: Slot) -> bool:
        return slot.text in self._made.sure_things if slot.kind == "thing" else slot.is_sure

    def _pairs(self, fitted: Fitted, answer: Answer) -> list[Pair]:
        """Each recorded value with the agent's own, equal or not."""
        swaps, sent, recorded = fitted.swaps, fitted.sent, answer.recorded_request
        pairs = [Pair(*s) for s in swaps if s[0].kind in ("thing", "day")] if swaps else []
        if recorded is None or (recorded == sent.request and fitted.call is sent):
            return pairs
        other = None
        if recorded.target != sent.request.target or recorded.body != sent.request.body:
            other = self._index.catalog.read(recorded)
        if slots := self._made.slots_by_key.get((other or sent).key):
            pairs += self._filled(slots, sent, fitted.present)
        pairs += uncounted_pairs(sent, recorded, other, answer.delivery.response)
        return pairs

    def _filled(self, slots: list[Slot], sent: ToolCall, present: Present | None) -> Iterator[Pair]:
        leaves = texts_at(sent.counted, (slot.path for slot in slots))
        by_place: dict[tuple[Path, str], list[Slot]] = {}
        for slot in (slot for slot in slots if slot.kind in BLANKED and slot.path in leaves):
            by_place.setdefault((slot.path, slot.kind), []).append(slot)
        for some in by_place.values():
            yield from map(Pair, some, self._fillers(some[0], leaves[some[0].path], present))

    def _weigh(self, pair: Pair, fitted: Fitted, answer: Answer) -> bool:
        """Whether the API might have answered otherwise for this id."""
        slot, text, _ = pair
        is_assumed = text != slot.text and not self._is_sure(slot)
        if is_assumed:
            field = jsontext.dotted(slot.path)
            said = f"{field} was taken for an id that the agent makes up"
            answer.assumed = answer.assumed or Assumption(said, f"ignore: [{jsontext.dump(field)}]")
        # An API may refuse or drop a write whose id it has seen, so who repeats one matters.
        was_written = self._made.first_uses.get(slot.text) is not answer.recorded
        is_crossed = fitted.sent.is_ledger_write and (
            fitted.is_surplus
            or self._echoes.get(slot.text, Echo(text)).text != text
            or self._recorded_ids.get(text, slot.text) != slot.text
            or (slot.kind == "label" and was_written != (slot.text in self._written))
        )
        answer.is_doubtful |= is_crossed
        if is_crossed or (is_assumed and slot.kind == "thing"):
            self._guessed.add(text)
        return is_crossed or is_assumed
