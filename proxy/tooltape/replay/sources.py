"""The sources of an answer. A new one is a function, and one line in SOURCES."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from tooltape.faults.delivery import Delivery, as_recorded
from tooltape.replay.chooser import Chooser
from tooltape.replay.guard import Permit, WriteGuard
from tooltape.replay.history import Recorded
from tooltape.replay.index import Index
from tooltape.replay.keys import place_of
from tooltape.replay.ledger import Answer, Ledger, given, missed
from tooltape.replay.near_misses import NearMisses
from tooltape.replay.options import RunOptions
from tooltape.replay.relations import related_to
from tooltape.replay.settings import ReplaySettings
from tooltape.replay.simulation import Simulation
from tooltape.replay.stubs import StubError, Stubs
from tooltape.tools.call import ToolCall
from tooltape.trace.step import Assumption, Miss
from tooltape.wire.message import Request

_KEYS_HONOURED = Assumption(
    "a retry with the same idempotency key was taken to write nothing", "deduplicates: true"
)


class Question(Struct):
    """One call, as the sources are asked it."""

    call: ToolCall
    like: ToolCall
    """The recorded call that it rewords, or else itself."""
    sent: Request
    """Unsanitized, for the guard alone."""
    attempt: int
    commit: bool = True
    """If not, a source only looks: no recording is used up, and nothing changes."""


class RunState:
    """All that one run has done and learned. Only `index` is shared with other runs."""

    def __init__(self, index: Index, settings: ReplaySettings, options: RunOptions) -> None:
        self.index, self.options, self.catalog = index, options, index.catalog
        self.guard, self.ledger = WriteGuard(settings), Ledger(index.key_rules)
        self.stubs = Stubs(settings.stubs, settings.state, options.seed)
        self.chooser = Chooser(index, self.ledger.write_state)
        self.near_misses = NearMisses(index)
        self._parties: dict[frozenset[str], int] = {}
        simulation = Simulation(index, self.near_misses, self.ledger.write_state, options.seed)
        self.simulation = simulation if options.simulate else None

    def commit(self, asked: Question, answer: Answer, step: int) -> None:
        call, response = asked.call, answer.delivery.response
        if self.ledger.enter(call, asked.like, answer, step) and self.simulation:
            result = response and call.result(response)
            self.simulation.note(call, result, is_simulated=answer.source == "simulated")
        elif self.simulation and response and call.type == "tool_call" and call.effect == "read":
            self.simulation.saw(call.result(response) if call.succeeded(response) else None)

    def party_of(self, call: ToolCall) -> int:
        """Callers and tenants are numbered from 0, as they first show up."""
        return self._parties.setdefault(self.index.variants.party(call.request), len(self._parties))


def _first_try(run: RunState, asked: Question) -> Answer | None:
    """A retry with the same key gets the recorded retry's answer, or else the first try's."""
    call, like = asked.call, asked.like
    if not (first_try := run.ledger.first_try(call, like)):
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
    return Answer(delivery, source, is_doubtful=True)


def _stub(run: RunState, asked: Question) -> Answer | None:
    try:
        response = run.stubs.answer(asked.call, asked.attempt, commit=asked.commit)
    except StubError as error:
        return missed(asked.call, Miss(str(error)))
    return given(asked.call, response, "stub", "a stub fits it") if response else None


def _live(run: RunState, asked: Question) -> Permit | None:
    may_go_out = asked.commit or asked.call.effect == "read"
    return run.guard.permit(asked.sent, run.catalog) if may_go_out else None


def _cassette(run: RunState, asked: Question) -> Answer | None:
    call, like = asked.call, asked.like
    use = run.ledger.used_keys.use(call, like)
    if not (choice := run.chooser.choose(like, call, use, advance=asked.commit)):
        return None
    exchange = choice.exchange
    if exchange.response:
        ending = call.ending_of(exchange.response, exchange.ending)
        exchange = replace(exchange, response=call.adapt(exchange.response), ending=ending)
    answer = Answer(
        as_recorded(exchange, paced=run.options.paced, late=not choice.is_reused),
        "recorded" if choice.is_exact and like is call else "approximate",
        choice.why,
        recorded=choice.recorded,
    )
    if call.is_ledger_write:
        answer.committed = call.committed(exchange.response, exchange.ending)
        answer.recorded_as = run.index.variants.as_made(like, exchange.request)
        answer.is_doubtful = not choice.is_exact
        if use == "conflict" and answer.is_doubtful:  # an API that honours keys refuses it
            answer.committed = None
    return answer


def _protocol(run: RunState, asked: Question) -> Answer | None:
    made = asked.call.default_answer()
    return given(asked.call, made, "simulated", "its protocol prescribes it") if made else None


def _simulation(run: RunState, asked: Question) -> Answer | None:
    made = run.simulation and run.simulation.answer(asked.like, asked.call, asked.attempt)
    return given(asked.call, made, "simulated", "no recording fits this state") if made else None


def _fetched_miss(run: RunState, asked: Question) -> Permit | None:
    """The API has not seen this run's writes, so it cannot say what follows them."""
    if not run.options.record_misses or asked.call.type == "model_call":
        return None
    if any(digest.writes for digest in run.ledger.write_state.state(related_to(asked.call))):
        return None
    return run.guard.permit_read(asked.sent, run.catalog)


# The first that has an answer, or a permit to fetch one, wins. If none has, the call is a miss.
SOURCES: tuple[Callable[[RunState, Question], Answer | Permit | None], ...] = (
    _first_try,
    _stub,
    _live,
    _cassette,
    _protocol,
    _simulation,
    _fetched_miss,
)
