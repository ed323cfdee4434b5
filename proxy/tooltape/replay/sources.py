"""The sources of an answer. A new one is a function, and one line in SOURCES."""

from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from tooltape.faults.delivery import Delivery, as_recorded
from tooltape.replay.chooser import Chooser
from tooltape.replay.guard import Permit, WriteGuard
from tooltape.replay.handlers.reads import is_telling
from tooltape.replay.handlers.run import Attempt, HandlerSet, RunHandlers
from tooltape.replay.handlers.verification import count_of, first_difference
from tooltape.replay.history import Recorded
from tooltape.replay.index import Index
from tooltape.replay.keys import place_of
from tooltape.replay.ledger import Answer, Ledger, given, missed
from tooltape.replay.made.bindings import Bindings
from tooltape.replay.model_answers import ModelAnswers, is_chat
from tooltape.replay.named import from_trace
from tooltape.replay.near_misses import NearMisses
from tooltape.replay.options import RunOptions
from tooltape.replay.other_ranges import OtherRanges
from tooltape.replay.own_words import OwnWords
from tooltape.replay.pages import Pages, is_same_page
from tooltape.replay.relations import related_to
from tooltape.replay.settings import ReplaySettings
from tooltape.replay.simulation import Simulation
from tooltape.replay.stubs import StubError, Stubs
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.tools.call import ToolCall
from tooltape.tools.protocols.named import NamedCall
from tooltape.tools.protocols.traced import gap_in
from tooltape.trace.step import Assumption, Cure, HandlerCount, Miss
from tooltape.wire import jsontext
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Request

_WOULD_SEND_A_STAND_IN = (
    "it was not fetched, since it holds a stand-in or a redacted value, which the real API does "
    "not know; `record --widen` makes such reads while the originals are at hand"
)
_CANNOT_GO_LIVE = "the answers of replay_model_until are used up, and this call may not go out"
WITH_ORIGINALS = Cure("record while the originals are at hand, and give `record`", flag="--widen")
_KEYS_HONOURED = Assumption(
    "a retry with the same idempotency key was taken to write nothing", "deduplicates: true"
)


class Question(Struct):
    """One call, as the sources are asked it."""

    call: ToolCall
    """It matches by the recordings' values for those that the client made. See `made`."""
    like: ToolCall
    """The recorded call that it rewords, or else itself."""
    sent: Request
    """Unsanitized, for the guard alone."""
    attempt: int
    commit: bool = True
    """If not, a source only looks: no recording is used up, and nothing changes."""
    is_replayed_chat: bool = False
    """Whether `replay_model_until` answered it."""
    goes_live: bool = False
    """See `Step.goes_live`."""


class RunState:
    """All that one run has done and learned. Only `index` is shared with other runs."""

    def __init__(self, index: Index, settings: ReplaySettings, options: RunOptions) -> None:
        self.index, self.options, self.catalog = index, options, index.catalog
        self.guard, self.ledger = WriteGuard(settings), Ledger(index.key_rules)
        self.stubs = Stubs(settings.stubs, settings.state, options.seed)
        self.has_stubs = bool(settings.stubs)
        self.chooser = Chooser(index, self.ledger.write_state)
        self.pages, self.own_words = Pages(index, self.chooser), OwnWords(index)
        self.other_ranges = OtherRanges(index, self.chooser)
        self.bindings = Bindings(index, self.chooser.played, options.task)
        self.near_misses = NearMisses(index)
        self._parties: dict[frozenset[str], int] = {}
        simulation = Simulation(index, self.near_misses, self.ledger.write_state, options.seed)
        self.simulation = simulation if options.simulate else None
        self.handlers: RunHandlers | None = None
        until = options.replay_model_until
        self.model_answers = None if until is None else ModelAnswers(index, until)

    def use_handlers(self, shared: HandlerSet, sanitizer: Sanitizer) -> None:
        self.handlers = RunHandlers(shared, self.ledger.write_state, sanitizer, self.options.seed)
        self.handlers.bindings = self.bindings

    def commit(self, asked: Question, answer: Answer, step: int) -> None:
        call, response = asked.call, answer.delivery.response
        if self.ledger.enter(call, asked.like, answer, step) and self.simulation:
            result = response and call.result(response)
            self.simulation.note(call, result, is_simulated=answer.source == "simulated")
        elif self.simulation and response and call.type == "tool_call" and call.effect == "read":
            self.simulation.saw(call.result(response) if call.succeeded(response) else None)
        if self.handlers and answer.attempt:
            is_sure = answer.recorded_as and not answer.is_doubtful
            self.handlers.apply(
                answer.attempt, (answer.recorded_as or call).key if is_sure else None
            )
        is_read = call.type == "tool_call" and call.effect == "read"
        if self.handlers and is_read and response and not answer.miss:
            self.handlers.saw(call, response)

    def party_of(self, call: ToolCall) -> int:
        """Callers and tenants are numbered from 0, as they first show up."""
        return self._parties.setdefault(self.index.variants.party(call.request), len(self._parties))


def _first_try(run: RunState, asked: Question) -> Answer | None:
    """A retry with the same key gets the recorded retry's answer, or else the first try's."""
    call, like = asked.call, asked.like
    if not (call.is_ledger_write and (first_try := run.ledger.first_try(call, like))):
        return None
    step, first = first_try
    is_known = run.index.key_rules.deduplicates(call)
    answer = _recorded_retry(run, asked, first.recorded) if first.recorded else None
    is_refused = answer and answer.committed is False and not answer.is_doubtful
    answer = answer or _first_answer_again(run, asked, first)
    answer.is_doubtful &= not run.ledger.used_keys.is_dropped(call, like)
    if answer.is_doubtful and answer.source == "recorded":
        answer.source = "approximate"
    answer.assumed = None if is_known or is_refused else _KEYS_HONOURED
    answer.why = f"it repeats the key of step {step}"
    answer.committed, answer.duplicate_of = False, step
    return answer


def _recorded_retry(run: RunState, asked: Question, first: Recorded) -> Answer | None:
    answer = _cassette(run, asked)
    if not (answer and answer.recorded and answer.recorded.is_retry_of(first)):
        return None
    recorded = run.catalog.read(answer.recorded.exchange.request)
    return answer if place_of(recorded) == place_of(asked.call) else None


def _first_answer_again(run: RunState, asked: Question, first: Answer) -> Answer:
    call, like = asked.call, asked.like
    delivery, source = first.delivery, first.source
    if first.committed and delivery.end == "finish" and delivery.response:
        delivery = Delivery(response=call.adapt(delivery.response))
    elif success := run.index.success(like):
        delivery, source = Delivery(response=call.adapt(success)), "approximate"
    elif run.simulation and (made := run.simulation.answer(like, call, 1)):
        delivery, source = Delivery(response=made), "simulated"
    if source == "recorded" and (like is not call or delivery is first.delivery):
        source = "approximate"
    return Answer(delivery, source, is_doubtful=True, handlers=first.handlers)


def _stub(run: RunState, asked: Question) -> Answer | None:
    try:
        response = run.stubs.answer(asked.call, asked.attempt, commit=asked.commit)
    except StubError as error:
        return missed(asked.call, Miss(str(error), cure=Cure("mend the stub")))
    return given(asked.call, response, "stub", "a stub fits it") if response else None


def _model_answer(run: RunState, asked: Question) -> Answer | Permit | None:
    """After the last of them a chat goes out or misses: no recording may pass for the new model."""
    call, answers = asked.call, run.model_answers
    if not (answers and call.type == "model_call"):
        return None
    if not is_chat(call):
        return _cassette(run, asked) if answers.left else None
    if answer := answers.answer(call, asked.like, advance=asked.commit):
        asked.is_replayed_chat = True
        return answer
    if not (permit := _live(run, asked)):
        setting = f"live: {jsontext.dump([call.request.origin])}"
        cure = Cure("list the model's origin in tooltape.yaml", setting=setting)
        return missed(call, Miss(_CANNOT_GO_LIVE, cure=cure))
    asked.goes_live, answers.has_gone_live = not answers.has_gone_live, True
    return permit


def _live(run: RunState, asked: Question) -> Permit | None:
    may_go_out = asked.commit or asked.call.effect == "read"
    return run.guard.permit(asked.sent, run.catalog) if may_go_out else None


def _other_page(run: RunState, asked: Question) -> Answer | None:
    if asked.call.effect != "read":
        return None
    is_handled = run.handlers and run.handlers.handles(asked.call)
    answer = None if is_handled else run.pages.answer(asked.call, asked.like, advance=asked.commit)
    if not answer and not is_same_page(asked.call, asked.like):
        asked.like = asked.call  # another page, as it stands, is no answer
    return answer


def _cassette(run: RunState, asked: Question) -> Answer | None:
    call, like = asked.call, asked.like
    if run.options.tolerant and call.effect == "read" and not is_same_page(call, like):
        return None
    use = run.ledger.used_keys.use(call, like)
    if not (choice := run.chooser.choose(like, call, use, advance=asked.commit)):
        return None
    exchange = choice.exchange
    if isinstance(call, NamedCall) and gap_in(exchange.response):
        return None
    if response := exchange.response:
        ending = call.ending_of(response, exchange.ending)
        exchange = replace(exchange, response=call.adapt(response), ending=ending)
    answer = Answer(
        as_recorded(exchange, paced=run.options.paced, late=not choice.is_reused),
        "recorded" if choice.is_exact and like is call else "approximate",
        choice,
        recorded=choice.recorded,
        recorded_request=exchange.request,
    )
    if call.is_ledger_write:
        answer.committed = call.committed(exchange.response, exchange.ending)
        answer.recorded_as = run.index.variants.as_made(like, exchange.request)
        answer.is_doubtful = not choice.is_exact
        if use == "conflict" and answer.is_doubtful:  # an API that honours keys refuses it
            answer.committed = None
    if isinstance(call, NamedCall):
        return from_trace(answer, call, choice, paced=run.options.paced)
    return answer


def _other_range(run: RunState, asked: Question) -> Answer | None:
    call = asked.call
    if not (found := run.other_ranges.answer(call, run.ledger.used_keys.use(call, asked.like))):
        return None
    answer = given(call, found[0], "recorded", "it is cut from a file that was recorded in full")
    answer.recorded = found[1]
    return answer


def _is_recorded_now(run: RunState, asked: Question) -> Recorded | None:
    """The recording that would answer, if it was made in this very state."""
    use = run.ledger.used_keys.use(asked.call, asked.like)
    choice = run.chooser.choose(asked.like, asked.call, use, advance=False)
    is_whole = choice and choice.is_exact and not gap_in(choice.exchange.response)
    return choice.recorded if choice and is_whole else None


def _counts(handlers: RunHandlers, tools: Iterable[str]) -> tuple[HandlerCount, ...]:
    return tuple(count_of(handlers.shared, tool) for tool in sorted(tools))


def _put(run: RunState, asked: Question) -> Answer | None:
    """What a handler has set a read to. Only a recording that shows those writes is better."""
    call, handlers = asked.call, run.handlers
    if not (handlers and handlers.puts and call.type == "tool_call" and call.effect == "read"):
        return None
    name = handlers.name_of(call)
    if put := handlers.puts.get(name):
        if (recorded := _is_recorded_now(run, asked)) and handlers.is_shown_by(put, recorded):
            return None
        response = handlers.shared.responses.make(call, put.reply)
        answer = given(call, response, "handler", "a handler has put it")
        answer.handlers = _counts(handlers, put.tools)
        return answer
    # The same read with a further argument, such as `expand`, has changed as well.
    views = handlers.narrower_puts(name)
    if not views or handlers.handles(call) or not (found := _cassette(run, asked)):
        return None
    if not all(found.recorded and handlers.is_shown_by(put, found.recorded) for put in views):
        found.source, found.why = "approximate", "a handler has put another view of it"
    return found


def _handler(run: RunState, asked: Question) -> Answer | None:
    """It gives way to a recording of this state, and then runs for its changes alone."""
    call, handlers = asked.call, run.handlers
    if not (handlers and handlers.handles(call)):
        return None
    if not (recorded := _is_recorded_now(run, asked)):
        return _handled(handlers, call, handlers.attempt(call, asked.attempt))
    response = call.whole_response(exchange := recorded.exchange)
    commits = call.is_ledger_write and call.committed(exchange.response, exchange.ending)
    if not (commits or (handlers.has_guessed and response and is_telling(response))):
        return None
    attempt = handlers.attempt(call, asked.attempt, recorded)
    # What it read has changed, though no convention says so: the recording is of another state.
    is_changed = attempt.rests_on_a_guess and attempt.response and response
    if is_changed and response and first_difference(attempt, call, response):
        return _handled(handlers, call, attempt)
    if (answer := _cassette(run, asked)) and commits:
        answer.attempt = attempt
        if attempt.problem or attempt.is_refusal:  # its puts are missing, and the count shows it
            answer.handlers = _counts(handlers, [call.name])
    return answer


def _handled(handlers: RunHandlers, call: ToolCall, attempt: Attempt) -> Answer:
    if attempt.response is None:
        answer = missed(call, Miss(attempt.problem))
        answer.attempt = attempt
        return answer
    answer = given(call, attempt.response, "handler", "no recording fits this state")
    if attempt.is_refusal:
        answer.committed = False
    answer.is_doubtful = answer.committed is not False
    answer.attempt, answer.handlers = attempt, _counts(handlers, attempt.tools)
    return answer


def _protocol(run: RunState, asked: Question) -> Answer | None:
    made = asked.call.default_answer()
    return given(asked.call, made, "simulated", "its protocol prescribes it") if made else None


def _simulation(run: RunState, asked: Question) -> Answer | None:
    made = run.simulation and run.simulation.answer(asked.like, asked.call, asked.attempt)
    return given(asked.call, made, "simulated", "no recording fits this state") if made else None


def _fetched_miss(run: RunState, asked: Question) -> Answer | Permit | None:
    """The API has not seen this run's writes, so it cannot say what follows them."""
    if asked.call.type == "model_call":
        return None
    if any(digest.writes for digest in run.ledger.write_state.state(related_to(asked.call))):
        return None
    permit = run.guard.permit_read(asked.sent, run.catalog)
    if permit and run.index.unreal.in_request(unwrap(asked.sent)):
        return missed(asked.call, Miss(_WOULD_SEND_A_STAND_IN, cure=WITH_ORIGINALS))
    return permit


Source = Callable[[RunState, Question], Answer | Permit | None]

# The first that has an answer, or a permit to fetch one, wins. If none has, the call is a miss.
# Beside each stands what a run needs for it to be asked at all.
SOURCES: dict[Source, Callable[[RunState], object]] = {
    _first_try: lambda run: True,
    _stub: lambda run: run.has_stubs,
    _model_answer: lambda run: run.model_answers,
    _live: lambda run: run.guard.origins,
    _put: lambda run: run.handlers,
    _other_page: lambda run: run.options.tolerant,
    _handler: lambda run: run.handlers,
    _cassette: lambda run: True,
    _other_range: lambda run: True,
    _protocol: lambda run: True,
    _simulation: lambda run: run.simulation,
    _fetched_miss: lambda run: run.options.record_misses,
}


def sources_for(run: RunState) -> list[Source]:
    return [source for source, is_needed in SOURCES.items() if is_needed(run)]
