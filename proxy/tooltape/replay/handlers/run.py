"""One run's handlers: the reads that they have put, and the world that each call of one sees."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from tooltape.handlers.process import HandlerCode, problem_of
from tooltape.replay.handlers.fresh import fresh_values, swapped
from tooltape.replay.handlers.reads import ReadName, RecordedReads, is_telling
from tooltape.replay.handlers.responses import HandlerResponses, Reply
from tooltape.replay.history import Recorded, WriteHistory
from tooltape.replay.index import Index
from tooltape.replay.relations import ALL_WRITES, Subject, names_in, related_to
from tooltape.replay.state import State, WriteState
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.tools.call import ToolCall
from tooltape.wire import jsontext
from tooltape.wire.message import Response

if TYPE_CHECKING:
    from tooltape.replay.made.bindings import Bindings

_UNDATED = "2000-01-01T00:00:00"
_MOST_HANGS, _KEEPS_HANGING = 2, "not tried, since the handler keeps hanging"


class HandlerSet:
    """A project's handlers over some cassettes. Runs share it."""

    def __init__(self, index: Index, code: HandlerCode, sanitizer: Callable[[], Sanitizer]) -> None:
        self.index, self.code, self.sanitizer = index, code, sanitizer
        tools = index.catalog.settings.tools
        self.names = {name: tool.handler for name, tool in tools.items() if tool.handler}
        self.reads, self.responses = RecordedReads(index), HandlerResponses(index)
        self.counts: dict[str, tuple[int, int]] = {}
        """For each tool that has been verified: how many recordings it reproduces, of how many."""
        first = next((recordings[0] for recordings in index.by_key.values()), None)
        self.started_at = first.exchange.started_at if first else None
        self._changed: dict[WriteHistory, dict[int, set[ReadName]]] = {}

    def spares(self, history: WriteHistory, order: int, read: ReadName) -> bool:
        """Whether the handler of that recorded write accepts it, and does not put this read."""
        if history not in self._changed:
            survey = RunHandlers(self, WriteState(), self.sanitizer(), 0)
            survey.is_survey = True
            self._changed[history] = {
                recorded.order: {ReadName(name.tool, name.fields) for name in attempt.changes}
                for recorded, _, attempt in survey.follow(history)
                if attempt and attempt.response and not attempt.is_refusal
            }
        changed = self._changed[history].get(order)
        return changed is not None and not any(
            each.tool == read.tool and each.fields <= read.fields for each in changed
        )


def _spares_all(*_: object) -> bool:
    return True


class Change(NamedTuple):
    """One `world.put`."""

    tool: str
    arguments: dict[str, Any]
    reply: Reply


class Put(NamedTuple):
    """A read's answer, as handlers have set it."""

    reply: Reply
    tools: frozenset[str]
    """Those whose handlers it rests on."""
    writes: tuple[bytes, ...] | None
    """The recorded writes that it follows. None once it rests on one that was not recorded."""
    after: int
    """How many writes the run had committed."""


@dataclass
class Attempt:
    """What one call of a handler came to. Nothing of it has taken effect."""

    call: ToolCall
    tools: set[str]
    """Its own, and those whose puts it read."""
    response: Response | None = None
    """None if it failed."""
    is_refusal: bool = False
    problem: str = ""
    lacks_a_read: bool = False
    is_hung: bool = False
    changes: dict[ReadName, Change] = field(default_factory=dict)
    read: set[ReadName] = field(default_factory=set)
    rests_on_a_guess: bool = False
    """Whether it read what an unrecorded write had put."""
    is_fresh: bool = False
    swaps: dict[Any, Any] = field(default_factory=dict)
    """The recording's values for its fresh ones."""


class _Seen(NamedTuple):
    call: ToolCall
    response: Response
    subjects: tuple[Subject, ...]
    state: State


class RunHandlers:
    """Calls handlers for one run, and keeps what they have put."""

    def __init__(
        self, shared: HandlerSet, state: WriteState, sanitizer: Sanitizer, seed: int
    ) -> None:
        self.shared, self._state, self._sanitizer, self._seed = shared, state, sanitizer, seed
        self.puts: dict[ReadName, Put] = {}
        self._put_by_field: dict[tuple[str, str] | None, set[ReadName]] = {}
        """Each read that was ever put, under one of its fields."""
        self._guessed: set[ReadName] = set()
        self._seen: dict[ReadName, _Seen] = {}
        self._unknown: set[ReadName] = set()
        """What a recorded write has changed, though its handler failed to say how."""
        self.home: WriteHistory | None = None
        """The cassette that it follows, if it is no agent's run."""
        self.is_survey = False
        """Whether it only finds out which reads each write puts, for which rough values do."""
        self.bindings: Bindings | None = None
        """A handler sees the ids that the agent made, and reads are named by the recorded ones."""

    def _name(self, tool: str, arguments: dict[str, Any], asker: ToolCall) -> ReadName:
        name = self.shared.reads.name(tool, arguments)
        if bindings := self.bindings:
            name = ReadName(tool, frozenset((k, bindings.as_recorded(v)) for k, v in name.fields))
        return self.shared.reads.for_caller(name, asker)

    def name_of(self, read: ToolCall) -> ReadName:
        return self.shared.reads.for_caller(ReadName.of_call(read), read)

    def _reply(self, read: ToolCall, response: Response) -> Reply:
        return Reply.of(
            read, self.bindings.echoed(response, read, {}) if self.bindings else response
        )

    def handles(self, call: ToolCall) -> bool:
        return call.type == "tool_call" and call.name in self.shared.names

    @property
    def has_guessed(self) -> bool:
        return bool(self._guessed)

    def narrower_puts(self, name: ReadName) -> list[Put]:
        """Those of the same read with fewer arguments."""
        names = (n for each in (None, *name.fields) for n in self._put_by_field.get(each, ()))
        fitting = (n for n in names if n.tool == name.tool and n.fields < name.fields)
        return [self.puts[n] for n in fitting if n in self.puts]

    def saw(self, read: ToolCall, response: Response) -> None:
        if is_telling(response):
            subjects = related_to(read)
            seen = _Seen(read, response, subjects, self._state.state(subjects))
            self._seen[self.name_of(read)] = seen

    def follow(self, history: WriteHistory) -> Iterator[tuple[Recorded, ToolCall, Attempt | None]]:
        """Go through a cassette as its run did, and yield each call that has a handler.

        One that shows no rule, such as an outage or a retry, has no attempt.
        """
        self.home, index, hangs = history, self.shared.index, Counter[str]()
        moves = {order for order, _ in history.commits.changes.get(ALL_WRITES, ())}
        for recorded in sorted(history.recordings, key=attrgetter("order")):
            exchange = recorded.exchange
            call, attempt = index.read(exchange.request), None
            response = call.whole_response(exchange)
            if self.handles(call) and (recorded.order in moves or not self.is_survey):
                is_retry = recorded.order in history.commits.first_tries
                if response and is_telling(response) and not is_retry:
                    attempt = Attempt(call, {call.name}, problem=_KEEPS_HANGING)
                    if hangs[call.name] < _MOST_HANGS:
                        attempt = self.attempt(call, 1, recorded)
                    hangs[call.name] += attempt.is_hung
                yield recorded, call, attempt
            if recorded.order in moves:
                made = index.variants.as_made(call, exchange.request)
                answered = exchange.response and call.result(exchange.response)
                self._state.commit(made, answered, history.bursts.get(recorded.order))
                if attempt:
                    self.apply(attempt, made.key)
            elif response and call.type == "tool_call" and call.effect == "read":
                self.saw(call, response)

    def attempt(self, call: ToolCall, number: int, recorded: Recorded | None = None) -> Attempt:
        """With a recording to follow, its ids and times take the place of fresh ones."""
        exchange = recorded.exchange if recorded else None
        now = ((exchange and exchange.started_at) or self.shared.started_at or _UNDATED)[:19]
        first = self._attempt(call, f"{self._seed}/{call.key.hex()}/{number}", now)
        if first.is_fresh and first.response and exchange and exchange.response:
            other_second = now[:-1] + str(int(now[-1]) ^ 1)
            if again := self._attempt(call, "another seed", other_second).response:
                results = map(call.result, (first.response, again, exchange.response))
                given = {str(leaf) for _, leaf in jsontext.leaves(call.arguments)}
                swaps = fresh_values(*results).items()
                first.swaps = {mine: theirs for mine, theirs in swaps if str(theirs) not in given}
        return first

    def _attempt(self, call: ToolCall, seed: str, now: str) -> Attempt:
        attempt, name = Attempt(call, {call.name}), self.shared.names[call.name]
        job = {"name": name, "tool": call.name, "arguments": call.arguments}
        outcome = self.shared.code.run(
            job | {"seed": seed, "now": f"{now}+00:00"},
            lambda question: self._serve(call, attempt, question),
        )
        if problem := problem_of(outcome, lambda value: self._sanitizer.data(value).value):
            attempt.problem = f"the handler {name} {problem}"
            attempt.is_hung = "hung" in outcome
            attempt.changes.clear()
            return attempt
        reply = Reply.from_message(outcome)
        attempt.response = self.shared.responses.make(call, reply)
        attempt.is_refusal = bool(reply.refused) or not call.succeeded(attempt.response)
        attempt.is_fresh = outcome["is_fresh"]
        if attempt.is_refusal:
            attempt.changes.clear()
        return attempt

    def _serve(self, call: ToolCall, attempt: Attempt, question: dict[str, Any]) -> dict[str, Any]:
        verb = next(each for each in ("read", "results", "put") if each in question)
        tool, arguments = str(question[verb]), question["arguments"]
        if self.shared.reads.is_write(tool):
            return {"stop": f"took the write {tool} for a read"}
        name = self._name(tool, arguments, call)
        is_known = name in self.puts or name in self._seen or self.shared.reads.calls(name)
        if not is_known and (misnaming := self.shared.reads.misnaming(name)):
            return {"stop": misnaming}
        if verb == "put":
            attempt.changes[name] = Change(tool, arguments, Reply.from_message(question))
            return {}
        # Or else `return world.read(call.tool, **call.arguments)` would pass any `verify`.
        under_test = self.name_of(call) if self.home is not None else None
        if verb == "results":
            known = *self.shared.reads.names(tool), *self._seen, *self.puts, *attempt.changes
            fitting = (n for n in known if n.tool == tool and n.fields >= name.fields)
            for_caller = self.shared.reads.for_caller
            names = dict.fromkeys(for_caller(ReadName(tool, n.fields), call) for n in fitting)
            replies = (self._shown(n, attempt, rough=True) for n in names if n != under_test)
            return {"results": [each.result for each in replies if each and not each.refused]}
        is_under_test = name == under_test and name not in attempt.changes
        if not is_under_test and (reply := self._shown(name, attempt)):
            return reply.as_message()
        shown = self._sanitizer.data(arguments).value
        asked = f"{tool}({', '.join(f'{k}={jsontext.dump(v)}' for k, v in shown.items())})"
        if is_under_test:
            return {"stop": f"read {asked}, the very call under test,"}
        attempt.lacks_a_read = True
        return {"stop": f"read {asked}, which no recording answers in this state,"}

    def _shown(self, name: ReadName, attempt: Attempt, *, rough: bool = False) -> Reply | None:
        """A read as this attempt sees it, with its own puts."""
        if name in attempt.changes:
            return attempt.changes[name].reply
        attempt.read.add(name)
        reply = self._read(name, attempt)
        if not reply and name not in self._unknown:
            spares = _spares_all if rough or self.is_survey else self.shared.spares
            found = self.shared.reads.best(name, self._state, self.home, spares)
            reply = self._reply(found.call, found.response) if found else None
        if reply and not reply.refused and name not in self.puts:
            return Reply(self.shared.reads.completed(name, reply.result, self._state))
        return reply

    def _read(self, name: ReadName, attempt: Attempt) -> Reply | None:
        found = self.shared.reads.best(name, self._state, self.home, None)
        if put := self.puts.get(name):
            is_outdated = put.after < self._commits and found and found.is_current
            if not (is_outdated and found and self.is_shown_by(put, found.recorded)):
                attempt.tools |= put.tools
                attempt.rests_on_a_guess |= put.writes is None
                return put.reply
        # What the run was told in this state is the place that a sequence has reached.
        seen = self._seen.get(name)
        is_told = seen and not put and seen.state == self._state.state(seen.subjects)
        if name in self._unknown and not is_told and not (found and found.is_current):
            return None
        if seen and (is_told or not (found and found.is_current)):
            clean = self._sanitizer.response(seen.response, seen.call.request)  # it may be live
            return self._reply(seen.call, clean.value)
        return self._reply(found.call, found.response) if found else None

    @property
    def _commits(self) -> int:
        return self._state.state([ALL_WRITES])[0].writes

    def is_shown_by(self, put: Put, recorded: Recorded) -> bool:
        """Whether the recording was made after each write that the put follows."""
        earlier = recorded.history.state_before(recorded.order, [ALL_WRITES])[0].writes
        made = Counter(recorded.history.commits.calls[:earlier])
        if put.writes is None or not Counter(put.writes) <= made:
            return False
        # Where only handlers relate writes to this read, one that the run left out may be another.
        exchange = recorded.exchange
        read = self.shared.index.read(exchange.request)
        is_related = any(digest.writes for digest in self._state.state(related_to(read)))
        is_equal = exchange.response and Reply.of(read, exchange.response) == put.reply
        return is_related or bool(is_equal) or made.keys() <= self._state.calls

    def apply(self, attempt: Attempt, recorded_write: bytes | None) -> None:
        """Let its puts take effect. `recorded_write` is the key of the recording that answered."""
        if recorded_write and (attempt.problem or attempt.is_refusal):
            named = set(names_in(attempt.call))
            for name in attempt.read:  # the write has changed them in a way that nobody knows
                self.puts.pop(name, None)
                self._guessed.discard(name)
                if any(value in named for _, value in name.fields):
                    self._unknown.add(name)
        for tool, arguments, reply in attempt.changes.values():
            name = self._name(tool, swapped(arguments, attempt.swaps), attempt.call)
            earlier = self.puts[name].writes if name in self.puts else ()
            writes = None
            if recorded_write and earlier is not None and not attempt.rests_on_a_guess:
                writes = (*earlier, recorded_write)
            kept = reply._replace(result=swapped(reply.result, attempt.swaps))
            self.puts[name] = Put(kept, frozenset(attempt.tools), writes, self._commits)
            self._put_by_field.setdefault(min(name.fields, default=None), set()).add(name)
            if writes is None:  # and so it stays
                self._guessed.add(name)
