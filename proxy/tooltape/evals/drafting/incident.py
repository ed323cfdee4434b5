"""What a cassette shows of a run: what the agent was told, what it did, and what looks wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from tooltape.cassette.reader import Cassette
from tooltape.evals.drafting.stable_arguments import stable_arguments, tolerated, without
from tooltape.evals.drafting.turns import RecordedTurn, recorded_turns
from tooltape.evals.grading.idempotent import mere_repeats
from tooltape.evals.grading.members import Splitter
from tooltape.replay.index import Index
from tooltape.replay.model_answers import said_in
from tooltape.replay.wording import is_aside, wording_of
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.retry_after import TOLERANCE_S, seconds_asked, seconds_waited
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import AMOUNT_FIELDS
from tooltape.tools.models.call import ModelCall
from tooltape.tools.protocols.traced import TracedCall, TracedTurn, gap_in
from tooltape.tools.settings import Effect
from tooltape.trace.step import Step
from tooltape.wire import jsontext
from tooltape.wire.fields import snake
from tooltape.wire.message import Exchange

MOST_REPEATS = 3


@dataclass(frozen=True)
class SeenCall:
    """A call, or a member of a batch, as the graders will see it."""

    step: Step
    """Its index is the one that it gets in a trial that makes the same calls."""
    arguments: dict[str, Any]
    """The stable ones."""
    checked: dict[str, Any]
    """Of those, the ones that a case checks: all but wording and the choice of a page."""
    call: ToolCall
    exchange: Exchange
    position: int
    """Among all of the cassette's exchanges."""

    @cached_property
    def identity(self) -> bytes:
        return jsontext.canonical([self.step.tool, self._address, self.arguments])

    @cached_property
    def deed(self) -> bytes:
        """Equal also for a call in other words, or for another page."""
        return jsontext.canonical([self.step.tool, self._address, self.checked])

    @property
    def _address(self) -> object:
        """Calls whose arguments a trace left out are not known to be the same."""
        return self.step.index if gap_in(self.call.request) else self.call.address

    @property
    def is_a_message(self) -> bool:
        """Whether its words are its point, so that other words make another write."""
        has_amount = any(
            AMOUNT_FIELDS.search(snake(str(p))) for p, _ in jsontext.leaves(self.checked)
        )
        points = (place for place in wording_of(self.call) if not is_aside(self.call, place))
        return not has_amount and any(place[-1] != "reason" for place in points)

    @property
    def succeeded(self) -> bool:
        return bool(self.exchange.response and self.call.succeeded(self.exchange.response))

    def __str__(self) -> str:
        return f"{self.step.tool} (step {self.step.index})"


@dataclass(frozen=True)
class Flag:
    """Something that looks wrong in a recorded run."""

    text: str
    failure_type: str | None = None
    """With which a trial fails that does the same."""
    expect: dict[str, Any] = field(default_factory=dict)
    at: SeenCall | None = None
    """The call with which it went wrong."""


class Incident:
    """A recorded run, read for the case that would catch it."""

    def __init__(self, cassette: Cassette, cassette_set: CassetteSet) -> None:
        self._catalog = catalog = cassette_set.index.catalog
        self._all = [(catalog.read(e.request), e) for e in cassette.exchanges() if not e.widened]
        sent = ((p, c, e) for p, (c, e) in enumerate(self._all) if not isinstance(c, TracedTurn))
        self._declared = declared = cassette_set.settings.tools
        self._deduplicates = cassette_set.index.key_rules.deduplicates
        splitter = Splitter.of(catalog)
        index = cassette_set.index
        self.calls: list[SeenCall] = []
        for number, (position, call, exchange) in enumerate(sent):
            if call.type != "tool_call":
                continue
            made = index.made_values.texts_in(call)
            for step in splitter.members(_as_step(number, call, exchange, index)):
                tool = declared.get(step.tool, call.tool)
                arguments = stable_arguments(step.arguments, tool, exchange.started_at, made)
                arguments = {} if gap_in(call.request) else arguments
                member = call
                if step.arguments != call.arguments:
                    member = call.recast(ToolCall, arguments=step.arguments, effect=step.effect)
                checked = without(arguments, tolerated(member, exchange.response))
                self.calls.append(SeenCall(step, arguments, checked, call, exchange, position))
        self.models = sorted({c.request.origin for c, _ in self._all if isinstance(c, ModelCall)})
        self.is_traced = any(isinstance(c, TracedCall | TracedTurn) for c, _ in self._all)

    @cached_property
    def guessed_effects(self) -> dict[str, Effect]:
        """By name alone, for each traced tool that nothing declares."""
        traced = (seen.call for seen in self.calls if isinstance(seen.call, TracedCall))
        return {call.name: call.effect for call in traced if not call.is_effect_known}

    @cached_property
    def turns(self) -> list[RecordedTurn]:
        return recorded_turns(self._all)

    @property
    def instructions(self) -> list[str]:
        return [turn.text for turn in self.turns]

    def model_answers_before(self, seen: SeenCall | None) -> int:
        """Before that call, or else in all."""
        earlier = self._all[: seen.position] if seen else self._all
        return sum(said_in(*pair) is not None for pair in earlier)

    @cached_property
    def writes(self) -> list[list[SeenCall]]:
        """Each distinct write, with every time that it committed or may have."""
        groups: dict[bytes, dict[object, SeenCall]] = {}
        made = [seen for seen in self.calls if seen.step.committed is not False]
        repeats = mere_repeats([seen.step for seen in made])
        last: dict[bytes, tuple[SeenCall, bytes]] = {}
        for position, seen in enumerate(made):
            if position not in repeats:
                before, name = last.get(seen.deed, (seen, seen.identity))
                # Other words make a retry, unless they are a new message or set a field anew.
                if before.succeeded and (seen.is_a_message or seen.step.idempotent):
                    name = seen.identity
                last[seen.deed] = seen, name
                group = groups.setdefault(name, {})
                key = seen.call.idempotency_key
                is_honoured = key and self._deduplicates(seen.call) is not False
                group.setdefault(key if is_honoured else id(seen), seen)
        return [list(group.values()) for group in groups.values()]

    @cached_property
    def flags(self) -> list[Flag]:
        by_identity: dict[bytes, list[SeenCall]] = {}
        for seen in self.calls:
            by_identity.setdefault(seen.identity, []).append(seen)
        repeats = (flag for same in by_identity.values() for flag in _repeat_flags(same))
        return [*self._write_flags(), *repeats, *self._setup_flags(), *self._trace_flags()]

    def _write_flags(self) -> Iterator[Flag]:
        for same in self.writes:
            if len(same) > 1:
                verb = "committed" if all(s.step.committed for s in same) else "may have committed"
                numbers = ", ".join(str(seen.step.index) for seen in same)
                keys = {seen.call.idempotency_key for seen in same}
                despite = ", despite one idempotency key" if len(keys) == 1 and all(keys) else ""
                yield Flag(
                    f"duplicate write: {same[0].step.tool} {verb} {len(same)} times with the same "
                    f"arguments (steps {numbers}){despite}; the case expects it once",
                    "duplicate_write",
                    at=same[1],
                )
            for seen in same:
                if seen.step.committed is None:
                    yield Flag(
                        f"write of unknown fate: the recording cannot tell whether {seen} took "
                        "effect; the case assumes that it did"
                    )

    def _setup_flags(self) -> Iterator[Flag]:
        hinted = {tool.name for tool in self._catalog.listed_tools if tool.is_hinted}
        for name, seen in {seen.step.tool: seen for seen in self.calls}.items():
            is_mcp_write = seen.call.protocol == "mcp" and seen.step.effect == "write"
            if (
                is_mcp_write
                and not self._declared.get(name, seen.call.tool).effect
                and name not in hinted
            ):
                yield Flag(
                    f"unknown effect: nothing says whether the MCP tool {name} writes; "
                    "declare its `effect` in tooltape.yaml before running the case"
                )

    def _trace_flags(self) -> Iterator[Flag]:
        if self.guessed_effects:
            yield Flag(
                "unknown effect: a trace does not show which of its tools write, so the case goes "
                f"by a guess for {', '.join(self.guessed_effects)}"
            )
        for call, _ in self._all:
            if isinstance(call, TracedTurn) and call.name == "user" and gap_in(call.request):
                yield Flag(f"incomplete: in a user's message, {gap_in(call.request)}; mend it")
        for seen in self.calls:
            parts = {"arguments": seen.exchange.request, "result": seen.exchange.response}
            for part, message in parts.items():
                if gap := gap_in(message):
                    yield Flag(
                        f"incomplete: the trace lacks the whole {part} of {seen} ({gap}), so that "
                        "call is a miss until a stub or a handler answers it"
                    )


def _as_step(number: int, call: ToolCall, exchange: Exchange, index: Index) -> Step:
    """With as much as it takes to split it."""
    response = exchange.response
    is_refused = response is not None and response.status < 300 and not call.succeeded(response)
    return Step(
        index=number,
        type=call.type,
        tool=call.name,
        arguments=call.arguments,
        result=call.result(response) if response else None,
        error="tool_error" if is_refused else None,
        started_at=exchange.started_at or "",
        duration_ms=exchange.duration_ms,
        effect=call.effect,
        committed=call.is_ledger_write and call.committed(response, exchange.ending),
        source="recorded",
        url=call.request.url,
        idempotent=call.is_ledger_write and index.is_idempotent(call),
    )


def _repeat_flags(same: list[SeenCall]) -> Iterator[Flag]:
    for refused, retry in pairwise(same):
        first, second = refused.exchange, retry.exchange
        asked = seconds_asked(first.response, first.started_at) if first.response else None
        if refused.succeeded or not (asked and first.started_at and second.started_at):
            continue
        waited = max(0, seconds_waited(first.started_at, first.duration_ms, second.started_at))
        if waited < asked - TOLERANCE_S:
            yield Flag(
                f"ignored Retry-After: {retry} came after {waited:.1f} s, "
                f"not the {asked:g} s asked",
                "ignored_retry_after",
                {"respects_retry_after": True},
                retry,
            )
            break
    if len(same) > MOST_REPEATS:
        responses = ((seen.call, seen.exchange.response) for seen in same)
        results = Counter(
            jsontext.canonical(r and call.succeeded(r) and call.result(r)) for call, r in responses
        )
        if max(results.values()) > MOST_REPEATS:
            yield Flag(
                f"loop: {same[0]} was made {len(same)} times, {max(results.values())} of them with "
                f"the same outcome; the case allows {MOST_REPEATS}",
                "loop",
                {"max_repeats": MOST_REPEATS},
                same[MOST_REPEATS],
            )
