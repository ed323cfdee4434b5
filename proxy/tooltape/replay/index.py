"""The recordings of one or more cassettes, by key and state. Runs share it and never change it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, islice
from operator import attrgetter

from tooltape.cassette.format import decode_exchange, encode_exchange
from tooltape.cassette.reader import Cassette
from tooltape.jsonlines.unfolding import Folded, own_part
from tooltape.layout import shown
from tooltape.replay.evidence import (
    harmless_writes,
    lone_changers,
    tools_that_change,
    tools_whose_repeats_add,
)
from tooltape.replay.history import Recorded, WriteHistory
from tooltape.replay.keys import KeyRules
from tooltape.replay.links import Links
from tooltape.replay.made.recordings import MadeValues
from tooltape.replay.pool import Pool
from tooltape.replay.relations import Subject, maybe_related_to, not_ruled_out, related_to
from tooltape.replay.state import State, variety
from tooltape.replay.variants import Variant, Variants
from tooltape.sanitize.formats.escapes import ANY_STYLE, Unescaped
from tooltape.sanitize.unreal import UnrealValues
from tooltape.sanitize.wrapped_texts import texts_in
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.protocols.named import marked_bare
from tooltape.tools.protocols.traced import TracedCall
from tooltape.wire import jsontext
from tooltape.wire.message import Request, Response

_RESULTS_READ_FOR_IDS = 20
_FEATURES_PER_CALL = 16
_KEYS_PER_FEATURE = 50
_SEARCHES_BEFORE_AN_INDEX, _MOST_INDEXED_BYTES = 64, 2**22
_NUMBER = re.compile(rb"[0-9]+")
_WRAPPED = re.compile(rb'"base64"|ransfer-[Ee]ncoding|(?i:decoded-content)|=\?|[\w+/-]{48}')


@dataclass(frozen=True)
class RecordingsByState:
    """The recordings with one key, by the state in which they were made."""

    subjects: tuple[Subject, ...]
    """From the most surely related to the one that is merely not ruled out."""
    sure: int
    """How many of the subjects, from the first, are surely related."""
    by_state: dict[State, list[Recorded]]
    harmless: frozenset[bytes]
    """The keys of the writes that were seen to leave the answer alone."""

    def progress(self, state: State) -> tuple[int, int]:
        """How many writes it has had on the sure subjects, and on all."""
        writes = [digest.writes for digest in state]
        return sum(writes[: self.sure]), sum(writes)

    @cached_property
    def by_variety(self) -> dict[tuple[int, ...], list[State]]:
        """By the variety of their sure subjects, and in order of progress."""
        states: dict[tuple[int, ...], list[State]] = {}
        for state in sorted(self.by_state, key=self.progress):
            states.setdefault(variety(state[: self.sure]), []).append(state)
        return states


def features_of(call: ToolCall) -> list[int]:
    leaves = islice(jsontext.leaves(call.counted), _FEATURES_PER_CALL)
    return [hash((call.name, path, str(leaf))) for path, leaf in leaves]


class Index:
    """The recordings of some cassettes, by the call that each answers."""

    def __init__(
        self, cassettes: Sequence[Cassette], catalog: Catalog, pool: Pool | None = None
    ) -> None:
        self.cassettes, self.catalog = cassettes, catalog
        self._pool = pool or Pool(cassettes)
        self.pairs = self._pool.pairs
        self.by_key: dict[bytes, list[Recorded]] = {}
        self.keys_by_tool: dict[str, list[bytes]] = {}
        self.tools_by_origin: dict[str, set[str]] = {}
        self.keys_by_feature: dict[int, list[bytes]] = {}
        """A few of the calls that have each argument value, for near misses."""
        self.errors_by_tool: dict[str, dict[int, Recorded]] = {}
        self.traced: dict[str, list[TracedCall]] = {}
        """By tool, the calls that were imported from traces."""
        self.ranges: dict[str, dict[str, dict[str, None]]] = {}
        """By tool and path, the `Range` headers that were answered."""
        self.made_values = MadeValues()
        self.variants = Variants(self.by_key, self.read)
        self.key_rules = KeyRules(
            lambda: map(WriteHistory.write_calls, self._histories),
            self.variants.callers.owner,
            lambda cassette, order: (self._histories[cassette], order) in self._lone_changers,
        )
        self._grouped: dict[Variant, tuple[object, RecordingsByState]] = {}
        self.holds = lru_cache(maxsize=4096)(self._holds)
        self._changed_by: dict[str, tuple[Subject, ...]] = {}
        self.links = cache(partial(Links, self.read))
        """What a cassette's answers say of each other, for its widened reads."""
        self._histories: list[WriteHistory] = list(map(self._load, cassettes))
        for some in self.traced.values():  # a later tool list may hold their hints
            calls = [self.catalog.read(call.request) for call in some]
            some[:] = [call for call in calls if isinstance(call, TracedCall)]

    def _load(self, cassette: Cassette) -> WriteHistory:
        history = WriteHistory(
            str(shown(cassette.path)), self.read, self.key_rules, self.variants.as_made
        )
        for line, exchange in self._pool.entries(cassette):
            call = self.catalog.read(exchange.request)
            if exchange.response:
                self.catalog = self.catalog.after(call, exchange.response)
            if isinstance(call, TracedCall):
                self.traced.setdefault(call.name, []).append(call)
            kept = encode_exchange(marked_bare(exchange)) if call.protocol == "traced" else line
            recorded = Recorded(history, exchange.order, kept, exchange.widened)
            call = self.made_values.learn(call, exchange, recorded)
            if call.protocol == "turn":  # it may give the agent an id, but answers nothing
                continue
            history.recordings.append(recorded)
            if call.key not in self.by_key:
                self.keys_by_tool.setdefault(call.name, []).append(call.key)
                self.tools_by_origin.setdefault(call.request.origin, set()).add(call.name)
                for feature in features_of(call):
                    holders = self.keys_by_feature.setdefault(feature, [])
                    if len(holders) < _KEYS_PER_FEATURE:
                        holders.append(call.key)
            self.by_key.setdefault(call.key, []).append(recorded)
            response = None if call.protocol == "traced" else exchange.response
            if response and response.status >= 400 and response.body:
                self.errors_by_tool.setdefault(call.name, {}).setdefault(response.status, recorded)
            if response and response.status == 206 and (asked := call.request.header("range")):
                self.ranges.setdefault(call.name, {}).setdefault(call.request.path, {})[asked] = (
                    None
                )
            if call.is_ledger_write:
                history.writes.append(recorded)
                history.first_write = min(history.first_write, recorded.order)
        return history

    def read(self, request: Request) -> ToolCall:
        """A recorded request as it is indexed, by the tool lists of all the cassettes."""
        return self.made_values.indexed(self.catalog.read(request))

    def in_order(self) -> Iterator[Recorded]:
        for history in self._histories:
            yield from sorted(history.recordings, key=attrgetter("order"))

    def call_of(self, key: bytes) -> ToolCall:
        return self.read(self.by_key[key][0].exchange.request)

    def is_idempotent(self, write: ToolCall) -> bool:
        """As declared, else by its protocol, unless a recorded repeat made something new."""
        return write.is_idempotent and (write.tool.idempotent or write.name not in self._adding)

    @cached_property
    def unreal(self) -> UnrealValues:
        return UnrealValues(self.pairs)

    @cached_property
    def _adding(self) -> set[str]:
        return {tool for history in self._histories for tool in tools_whose_repeats_add(history)}

    @cached_property
    def _lone_changers(self) -> set[tuple[WriteHistory, int]]:
        calls = (self.call_of(key) for key, recordings in self.by_key.items() if recordings[1:])
        reads = (call for call in calls if call.type == "tool_call" and call.effect == "read")
        groups = ((read, some) for read in reads for some in self.variants.comparable(read))
        return {found for read, some in groups for found in lone_changers(read, some)}

    def _tools_that_change(self, call: ToolCall) -> tuple[Subject, ...]:
        """What changed one call of a tool may change any other."""
        if call.name not in self._changed_by:
            tools: set[Subject] = set()
            for key in self.keys_by_tool.get(call.name, ()):
                recordings = self.by_key[key]
                could_show = call.effect == "write" or len(recordings) > 1
                if could_show and any(r.order > r.history.first_write for r in recordings):
                    for some in self.variants.comparable(recorded := self.call_of(key)):
                        tools |= tools_that_change(recorded, some)
            self._changed_by[call.name] = tuple(sorted(tools))
        return self._changed_by[call.name]

    def success(self, call: ToolCall) -> Response | None:
        """The first whole, successful answer that a call was ever given."""
        fits = self.variants.fitting(call, call) if call.key in self.by_key else ()
        for recorded in (recorded for fit in fits for recorded in fit.variant.recordings):
            if (response := call.whole_response(recorded.exchange)) and call.succeeded(response):
                return response
        return None

    def recordings_of(self, call: ToolCall) -> RecordingsByState | None:
        """Those that best fit its caller and headers."""
        if call.key not in self.by_key:
            return None
        return self.by_state(call, self.variants.fitting(call, call)[0].variant)

    def by_state(self, call: ToolCall, variant: Variant) -> RecordingsByState:
        # Calls with one key can differ in these, and one caller must not decide for the next.
        reading = call.type, call.effect, call.resource
        if (known := self._grouped.get(variant)) is None or known[0] != reading:
            known = self._grouped[variant] = reading, self._group(call, variant.recordings)
        return known[1]

    def _group(self, call: ToolCall, recordings: list[Recorded]) -> RecordingsByState:
        sure: tuple[Subject, ...] = ()
        unsure: tuple[Subject, ...] = ()
        if call.type == "tool_call":
            responses = (each.exchange.response for each in recordings[:_RESULTS_READ_FOR_IDS])
            sure = related_to(call)
            unsure = maybe_related_to(call, (call.result(r) for r in responses if r))
            for widened in (each for each in recordings if each.is_widened):
                unsure += self.links(widened.history).subjects(call, widened)
            unsure += (*self._tools_that_change(call), not_ruled_out(call))
        by_state: dict[State, list[Recorded]] = {}
        for recorded in sorted(recordings, key=attrgetter("is_widened")):
            state = recorded.history.state_before(recorded.order, sure + unsure)
            sequence = by_state.setdefault(state, [])
            # A sequence, such as pending then done, makes sense only within one run.
            if not sequence or (
                sequence[0].history is recorded.history and not recorded.is_widened
            ):
                sequence.append(recorded)
        for sequence in by_state.values():
            sequence.sort(key=attrgetter("order"))
        could_show = call.effect == "read" and len(by_state) > 1
        harmless = harmless_writes(call, recordings) if could_show else frozenset()
        return RecordingsByState(sure + unsure, len(sure), by_state, harmless)

    def _holds(self, value: str) -> bool:
        """Whether a value already stands in a cassette, as a whole word."""
        needle = value.encode(errors="replace")
        whole = re.compile(rb"(?:(?<![\w.+-])|(?<=\\[nt]))%b(?![\w@-])" % re.escape(needle))
        if value.replace("'", "").isalpha():  # a name, as in Mary-Jane or q=Ana+Reyes
            whole = re.compile(rb"(?:(?<![A-Za-z])|(?<=\\[nrt]))%b(?![A-Za-z])" % re.escape(needle))
        numbers, lines = _NUMBER.findall(needle), self._texts()
        is_asked_often = self.holds.cache_info().misses > _SEARCHES_BEFORE_AN_INDEX
        if numbers and is_asked_often and (by_number := self._texts_by_number):
            lines = iter(min((by_number.get(number, ()) for number in numbers), key=len))
        return any(needle in line and whole.search(line) for line in lines)

    def _texts(self) -> Iterator[bytes]:
        lines = (recorded.line for recordings in self.by_key.values() for recorded in recordings)
        return chain(lines, self._unwrapped, self._unescaped)

    @cached_property
    def _texts_by_number(self) -> dict[bytes, list[bytes]]:
        """Empty for cassettes so large that it would take too much memory."""
        found: dict[bytes, list[bytes]] = {}
        if sum(map(len, self._texts())) <= _MOST_INDEXED_BYTES:
            for text in self._texts():
                for number in set(_NUMBER.findall(text)):
                    found.setdefault(number, []).append(text)
        return found

    @cached_property
    def _unescaped(self) -> list[bytes]:
        """The requests that have escapes, with those undone."""
        requests = map(self._own_request, self.by_key)
        texts = (f"{each.target} {each.text('replace') or ''}" for each in requests)
        plain = (Unescaped(text, ANY_STYLE).text for text in texts if ANY_STYLE.search(text))
        return [text.encode(errors="replace") for text in plain]

    @cached_property
    def _unwrapped(self) -> list[bytes]:
        """What requests hide in a wrapping, where older rules may have left a value."""
        keys = (key for key, some in self.by_key.items() if _WRAPPED.search(some[0].line))
        return [texts_in(self._own_request(key)).encode(errors="replace") for key in keys]

    def _own_request(self, key: bytes) -> Request:
        """Without the messages that an earlier request has shown."""
        line = self.by_key[key][0].line
        if isinstance(line, Folded):
            return decode_exchange(own_part(line))[0].request
        return self.call_of(key).request
