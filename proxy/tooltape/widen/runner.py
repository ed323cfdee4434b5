"""Widens one cassette: asks the planner, passes the write guard, fetches, and stores."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tooltape.cassette.reader import Cassette
from tooltape.errors import bad_file
from tooltape.replay.guard import Permit, WriteGuard
from tooltape.replay.index import Index
from tooltape.sanitize.environment import secret_values
from tooltape.sanitize.key import load_key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.clock import Stopwatch
from tooltape.session.record import RecordSession
from tooltape.session.retry_after import seconds_asked
from tooltape.session.settings import SessionSettings
from tooltape.tools.building import CannotBuildError, RequestBuilder
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.conventions import says_nothing
from tooltape.widen.credentials import Credentials
from tooltape.widen.forms import UNKNOWN_ARGUMENTS, Forms
from tooltape.widen.planner import Planner, Read
from tooltape.wire.message import Exchange, Headers, Request, Response

BUDGET = 100
Fetcher = Callable[[Permit], Response | None]
"""Gives a real API's whole answer, or None if none came."""

_MOST_TRIES, _MOST_FAILURES_IN_A_ROW, _LONGEST_WAIT_S = 4, 5, 300
_MCP_SESSION = "mcp-session-id"
_OF_A_MESSAGE = frozenset({"content-type", "content-length", "mcp-method", "mcp-name"})
_STAND_IN = "it would send a stand-in; `record --widen` has the originals"
_HELD_BACK = "the write guard holds it back"


@dataclass
class Widening:
    """What widening one cassette did. Its texts hold only sanitized values."""

    added: Counter[str] = field(default_factory=Counter)
    """By tool."""
    sent: int = 0
    failed: Counter[str] = field(default_factory=Counter)
    """The reads that went out and were not stored, by reason."""
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The reads that did not go out, by tool and reason."""
    uncallable: dict[str, str] = field(default_factory=dict)
    stopped: set[str] = field(default_factory=set)
    """The origins that it gave up on."""
    problems: list[str] = field(default_factory=list)
    has_more: bool = False
    is_interrupted: bool = False

    def give_up(self, origin: str, reason: str) -> None:
        self.stopped.add(origin)
        self.problems.append(f"gave up on {origin}: {reason}")


class _Planned(NamedTuple):
    read: Read
    call: ToolCall
    clean: ToolCall
    permit: Permit


class Widener:
    """The reads that one cassette lacks. Call `plan` or `run`, once."""

    def __init__(
        self,
        root: Path,
        settings: SessionSettings,
        path: Path,
        *,
        originals: Sequence[Exchange] = (),
        headers: Headers = (),
        is_chosen: Callable[[str], bool] = lambda _: True,
    ) -> None:
        """`originals` are the run's exchanges before they were sanitized, if they are at hand.

        `is_chosen` says which origins may be read.
        """
        cassette = Cassette(path)
        if cassette.is_partial:
            raise bad_file(
                cassette.path, "it is unfinished; the next 'tooltape record' finishes it"
            )
        self.outcome, self._path, self._settings = Widening(), path, settings
        self._is_chosen = is_chosen
        self._index = Index([cassette], Catalog(settings, root))
        self._catalog, self._guard = self._index.catalog, WriteGuard(settings)
        self._unreal = self._index.unreal
        stored = [each for each in cassette.exchanges() if not each.widened]
        run = sorted(originals, key=lambda each: each.order) or stored
        self._run = [(self._catalog.read(each.request), each) for each in run]
        calls = [call for call, _ in self._run]
        self._builder = RequestBuilder(self._catalog, calls)
        forms = Forms(self._catalog, self._builder, calls)
        results = ((c, c.successful_result(each)) for c, each in self._run if c.type == "tool_call")
        self._planner = Planner(forms.all, results)

        tools = [call for call in calls if call.type == "tool_call"]
        tools = [call for call in tools if is_chosen(call.request.origin)]
        origins = {c.request.origin for c in [c for c in tools if c.declared] or tools}
        requests = [each.request for each in stored if each.request.origin in origins]
        self._credentials = Credentials(headers, requests, self._unreal)
        secrets = {*secret_values(os.environ), *self._credentials.secrets}
        self._secrets, self._key = sorted(secrets, key=len, reverse=True), load_key()
        stand_ins = StandIns(self._key, Traffic.PRODUCTION, self._index.pairs)
        self._sanitizer = Sanitizer(settings.sanitize, stand_ins, self._secrets)
        # A tool that nothing names is named by its path, which may hold an original.
        self.outcome.uncallable = {self._shown(t): why for t, why in forms.uncallable.items()}
        self._asked: set[bytes] = set()
        self._failures: Counter[str] = Counter()
        self._mcp_sessions: dict[str, str | None] = {}
        self._mcp_endings: list[Permit] = []

    def _shown(self, tool: str) -> str:
        return str(self._sanitizer.data(tool).value)

    def plan(self, budget: int = BUDGET) -> Iterator[ToolCall]:
        """The first reads, sanitized. Their answers would lead to more."""
        for planned in self._planned(budget):
            self.outcome.sent += 1
            self._planner.learn(planned.read, planned.call, None)
            yield planned.clean

    def run(
        self,
        fetch: Fetcher,
        budget: int = BUDGET,
        tell: Callable[[str], None] = lambda _: None,
        wait: Callable[[float], None] = time.sleep,
    ) -> Widening:
        """Sends at most `budget` reads. What was fetched is kept, however this ends."""
        outcome, settings = self.outcome, self._settings.sanitize
        store = RecordSession(self._path, self._key, settings, self._secrets, "append")
        try:
            for planned in self._planned(budget):
                stopwatch = Stopwatch()
                response = self._fetch(planned, fetch, budget, tell, wait)
                if problem := self._problem_with(planned, response):
                    outcome.failed[problem] += 1
                    self._planner.learn(planned.read, planned.call, None)
                    continue
                exchange = Exchange(
                    request=self._credentials.to_store(planned.call.request),
                    response=response,
                    order=outcome.added.total(),
                    started_at=stopwatch.started_at,
                    duration_ms=stopwatch.elapsed_ms(),
                    widened=True,
                )
                store.add(exchange)
                outcome.added[planned.clean.name] += store.tally.endings.total() - exchange.order
                self._planner.learn(
                    planned.read, planned.call, planned.call.successful_result(exchange)
                )
            for ending in self._mcp_endings:
                fetch(ending)
        except KeyboardInterrupt:
            outcome.is_interrupted = True
        finally:
            outcome.failed.update(store.tally.dropped)
            (store.finish if store.tally.endings else store.discard)()
        return outcome

    def _planned(self, budget: int) -> Iterator[_Planned]:
        while read := self._planner.next():
            if planned := self._prepare(read):
                if self.outcome.sent >= budget:
                    self.outcome.has_more = True
                    break
                yield planned
        for tool, names in self._planner.lacking().items():
            why = f"no answer showed a value for {', '.join(names) or 'its arguments'}"
            self.outcome.uncallable[self._shown(tool)] = why

    def _prepare(self, read: Read) -> _Planned | None:
        form, outcome = read.form, self.outcome
        try:
            request = self._builder.build(form.tool, form.arguments(read.values), form.example)
        except CannotBuildError as error:
            outcome.skipped[self._shown(form.tool), str(error)] += 1
            return None
        if request.origin in outcome.stopped or not self._is_chosen(request.origin):
            return None
        sent = self._credentials.to_send(request)
        is_unreal = self._unreal.in_request(sent)
        call = self._catalog.read(request)
        clean = call if is_unreal else self._index.read(self._sanitizer.request(request).value)
        if clean.key in self._asked:
            return None
        self._asked.add(clean.key)
        if self._has(clean):
            latest = self._index.by_key[clean.key][-1]
            if latest.is_widened:  # go on from where an earlier widening stopped
                self._planner.learn(read, clean, clean.successful_result(latest.exchange))
        elif is_unreal:
            outcome.skipped[self._shown(form.tool), _STAND_IN] += 1
        elif permit := self._guard.permit_read(sent, self._catalog):
            return _Planned(read, call, clean, permit)
        else:
            outcome.skipped[clean.name, _HELD_BACK] += 1
        return None

    def _has(self, read: ToolCall) -> bool:
        """Whether the cassette holds an answer that none of its later writes bears on."""
        recordings = self._index.by_key.get(read.key, [])
        answered = [
            r for r in recordings if (a := r.exchange.response) and not says_nothing(a.status)
        ]
        if not answered:
            return False
        last = max(answered, key=lambda each: each.order)
        return not self._index.links(last.history).precedes_a_write(read, last)

    def _fetch(
        self,
        planned: _Planned,
        fetch: Fetcher,
        budget: int,
        tell: Callable[[str], None],
        wait: Callable[[float], None],
    ) -> Response | None:
        permit, origin = self._in_session(planned, fetch), planned.permit.request.origin
        for tries in range(1, _MOST_TRIES + 1):
            self.outcome.sent += 1
            response = fetch(permit)
            if response is None or response.status not in (429, 503):
                break
            seconds = seconds_asked(response, Stopwatch().started_at)
            if seconds is None and response.status == 503:
                break
            seconds = 2.0 ** (tries - 1) if seconds is None else seconds
            if seconds > _LONGEST_WAIT_S or tries == _MOST_TRIES:
                self.outcome.give_up(origin, f"it asks to wait {math.ceil(seconds):,} s; try later")
            if origin in self.outcome.stopped or self.outcome.sent >= budget:
                break
            tell(f"waiting {math.ceil(seconds)} s, as {origin} asks")
            wait(seconds)
        return response

    def _in_session(self, planned: _Planned, fetch: Fetcher) -> Permit:
        """The agent's MCP session ended with it, so its handshake is made again."""
        request = planned.permit.request
        if planned.call.request.header(_MCP_SESSION) is None:
            return planned.permit
        if request.url not in self._mcp_sessions:
            session = None
            for name in ("initialize", "notifications/initialized"):
                steps = (c for c, _ in self._run if c.name == name)
                step = next((c for c in steps if c.request.url == planned.call.request.url), None)
                sent = step and _with_session(self._credentials.to_send(step.request), session)
                if sent and not self._unreal.in_request(sent):
                    permit = self._guard.permit_read(sent, self._catalog)
                    answer = fetch(permit) if permit else None
                    session = session or (answer.header(_MCP_SESSION) if answer else None)
            self._mcp_sessions[request.url] = session
            if session and session != request.header(_MCP_SESSION):  # it ends only its own
                bare = request.without_headers(_OF_A_MESSAGE)
                ending = _with_session(replace(bare, method="DELETE", body=b""), session)
                self._mcp_endings += filter(None, [self._guard.permit_read(ending, self._catalog)])
        if (session := self._mcp_sessions[request.url]) is None:
            return planned.permit
        renewed = self._guard.permit_read(_with_session(request, session), self._catalog)
        return renewed or planned.permit

    def _problem_with(self, planned: _Planned, response: Response | None) -> str | None:
        """Why this is no answer to store."""
        outcome, form, request = self.outcome, planned.read.form, planned.call.request
        status = response.status if response else None
        if status == 401:
            remedy = 'pass its credentials with --header "NAME: VALUE"'
            outcome.give_up(request.origin, f"it answered 401; {remedy}")
        if status is None or says_nothing(status):
            problem = f"HTTP {status}" if status else "no answer"
        elif status >= 300 and self._credentials.are_missing(request):
            return f"HTTP {status} without the run's credentials; see --header"
        elif status >= 400 and form.is_guess:
            outcome.uncallable[planned.clean.name] = UNKNOWN_ARGUMENTS
            return f"HTTP {status}"
        elif status >= 400 and planned.call.protocol == "mcp":  # its session, and not its tool
            problem = f"HTTP {status}"
        else:
            self._failures[form.tool] = 0
            return None
        self._failures[form.tool] += 1
        if self._failures[form.tool] == _MOST_FAILURES_IN_A_ROW:
            self._planner.drop(form.tool)
            outcome.uncallable[planned.clean.name] = f"it keeps failing, last with {problem}"
        return problem


def _with_session(request: Request, session: str | None) -> Request:
    request = request.without_headers({_MCP_SESSION})
    return request.with_header("Mcp-Session-Id", session) if session else request


def widen(
    root: Path,
    settings: SessionSettings,
    path: Path,
    fetch: Fetcher,
    *,
    originals: Sequence[Exchange] = (),
    budget: int = BUDGET,
) -> Widening:
    """Widen a finished cassette in process, as `record --widen` does with its `originals`."""
    return Widener(root, settings, path, originals=originals).run(fetch, budget)
