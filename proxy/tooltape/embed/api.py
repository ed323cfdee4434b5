"""The Python API."""

import asyncio
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from tooltape.client.frameworks import watch_frameworks
from tooltape.embed.background import BackgroundLoop
from tooltape.embed.proxy import Proxy
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import Case, CaseFile, load_case
from tooltape.evals.context import PreparedCase
from tooltape.evals.grading.grade import Grade
from tooltape.evals.grading.stored import grade_trace
from tooltape.evals.grading.turns import lines_in
from tooltape.evals.trials.measures import observed
from tooltape.evals.trials.record import TurnRecord
from tooltape.evals.trials.trial import blank_record, check_effects
from tooltape.faults.crash import refuse_crashes
from tooltape.faults.profile import Profile, load_profile
from tooltape.faults.rule import Rule
from tooltape.faults.schedule import Schedule
from tooltape.launch.environment import patched_environment
from tooltape.launch.replayed import replay_environment
from tooltape.project import load_project
from tooltape.replay.options import RunOptions
from tooltape.session.replay import ReplaySession
from tooltape.text import counted
from tooltape.trace.reader import Trace, read_trace
from tooltape.transports.captured.replayed import named_ports
from tooltape.transports.listening import Reverse, listen, url_of
from tooltape.transports.replayer.server import Replayer

AnyPath = str | os.PathLike[str]
Faults = AnyPath | Sequence[Mapping[str, Any]]
"""A profile's name or path, or rules as its file would have them."""
AnyCase = AnyPath | Mapping[str, Any]
"""A case's path, or its keys."""

M = TypeVar("M", bound=BaseModel)


class Replay(Proxy):
    """A replay on a loopback port, for the length of a `with` or `async with` block.

    An agent that runs in this process is not network-isolated: a client that ignores the proxy
    reaches the real API. `tooltape replay -- COMMAND` and `tooltape eval` do isolate.

    A `case` brings its cassettes, faults, stubs and state. `patch_env` puts `env` into
    `os.environ` inside the block, so it suits one replay at a time. Bad input raises TooltapeError.
    """

    _mode = "replay"

    def __init__(
        self,
        *cassettes: AnyPath,
        case: AnyCase | None = None,
        faults: Faults | None = None,
        seed: int = 0,
        simulate: bool = False,
        tolerant: bool = False,
        reverse: str | None = None,
        trace: AnyPath | None = None,
        config: AnyPath | None = None,
        patch_env: bool = False,
    ) -> None:
        project = load_project(Path(config) if config else None)
        self._context = project.eval_context()
        self._prepared = None if case is None else self._prepare(case)
        prepared, path = self._prepared, Path(trace) if trace else None
        options = (
            prepared.run_options(seed, path) if prepared else RunOptions(seed=seed, trace=path)
        )
        if prepared and not cassettes:
            self._cassette_set = prepared.cassette_set
        else:
            own = [project.root / name for name in prepared.case.cassettes] if prepared else []
            self._cassette_set = project.cassette_set([*map(Path, cassettes), *own])
        if faults is not None:
            name = os.fspath(faults) if isinstance(faults, str | os.PathLike) else None
            options = replace(options, rules=self._rules(faults), profile=name)
        refuse_crashes(options.rules, "the agent of a Replay or of `serve`")
        self._options = replace(
            options, simulate=simulate or options.simulate, tolerant=tolerant or options.tolerant
        )
        self._reverse = Reverse.parse(reverse)
        self._patches_env = patch_env
        self._running: ExitStack | None = None
        self._final: Trace | None = None
        self._turn_starts = [0.0]

    def __enter__(self) -> Self:
        self._start_serving()
        self._join()
        return self

    def _start_serving(self) -> None:
        if self._running or self._final:
            raise TooltapeError("a Replay runs once; make a new one")
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tooltape-")))
            listener = stack.enter_context(listen(0, avoid=named_ports(self._cassette_set)))
            self._open_at(url_of(listener.getsockname()[1]), self._context.root, stack)
            path = self._options.trace or scratch / "trace.jsonl"
            self._session = ReplaySession(self._cassette_set, replace(self._options, trace=path))
            self._start = time.monotonic()
            stack.callback(self._finish, path)
            self._background = BackgroundLoop()
            stack.callback(self._background.close)
            self._replayer = Replayer(self._session, self._reverse)
            serving = self._replayer.serving(listener)
            stack.enter_context(self._background.entered(serving))
            watch_frameworks(self._run)
            if self._patches_env:
                stack.enter_context(patched_environment(self.env))
            self._running = stack.pop_all()

    def __exit__(self, *_: object) -> None:
        self._leave()
        running, self._running = self._running, None
        if running:
            running.close()

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._start_serving)
        self._join()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._leave()
        await asyncio.to_thread(self.__exit__)

    def _finish(self, trace: Path) -> None:
        self._duration_s = time.monotonic() - self._start
        self._session.close()
        self._final = read_trace(trace)

    @property
    def env(self) -> dict[str, str]:
        """A whole environment for a subprocess: the proxy, its CA, and dummies for secrets."""
        return replay_environment(self._session, self.url)

    @property
    def trace(self) -> Trace:
        """So far, or of the whole run once it is over."""
        if self._final:
            return self._final
        if not self._running:
            raise TooltapeError("this Replay has not started; use it in a 'with' block")
        return self._background.wait(self._replayer.trace_so_far())

    @property
    def call_count(self) -> int:
        return self._session.trace.summary.calls

    def set_faults(self, faults: Faults) -> None:
        """From the next call on. Its rules count `calls` from 1 again."""
        self._session.schedule = Schedule(self._rules(faults), self._options.seed)

    def next_turn(self) -> None:
        """Call it before each message to the agent but the first. See `by_turn`."""
        if not self._running:
            raise TooltapeError("this Replay is not running; use it in a 'with' block")
        self._background.call(self._session.next_turn)
        self._turn_starts.append(time.monotonic() - self._start)

    def grade(self, answer: str | Sequence[str] = "", case: AnyCase | None = None) -> Grade:
        """Grade the calls so far and the agent's answer, by `case` or else by the replay's own.

        For a case with `by_turn`, give a list with the answer of each turn.
        """
        given = self._prepared if case is None else self._prepare(case)
        if given is None:
            raise TooltapeError("there is no case to grade by; pass case=")
        prepared = replace(given, cassette_set=self._cassette_set)
        trace, session = self.trace, self._session
        record = blank_record(prepared, 0, self._options.seed).value
        record.duration_s = self._duration_s if self._final else time.monotonic() - self._start

        answers = [answer] if isinstance(answer, str) else list(answer)
        if len(answers) != session.turn + 1 and prepared.case.expect.by_turn:
            had = f"{counted(session.turn + 1, 'turn')} and {counted(len(answers), 'answer')}"
            remedy = "call next_turn between turns, and give a list with the answer of each"
            raise TooltapeError(f"by_turn cannot grade {had}; {remedy}")
        times = [end - start for start, end in pairwise([*self._turn_starts, record.duration_s])]

        def gather() -> str:
            check_effects(prepared, session)
            observed(session, trace, record)
            clean = session.sanitizer.data(answers).value
            record.turns = list(map(TurnRecord, map(lines_in, clean), times))
            return "\n".join(clean)

        clean_answer = gather() if self._final else self._background.call(gather)
        return grade_trace(prepared, trace, record, clean_answer, self._context.root)

    def _prepare(self, case: AnyCase) -> PreparedCase:
        if isinstance(case, Mapping):
            return self._context.prepare(
                CaseFile(Path("case"), _validated(Case, {"id": "case", **case}))
            )
        return self._context.prepare(load_case(Path(case)))

    def _rules(self, faults: Faults) -> Sequence[Rule]:
        if isinstance(faults, str | os.PathLike):
            return load_profile(os.fspath(faults), self._context.root).rules
        return _validated(Profile, {"rules": [dict(rule) for rule in faults]}).rules


def _validated(model: type[M], data: dict[str, Any]) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        deepest = max(error.errors(), key=lambda problem: len(problem["loc"]))
        where = ".".join(str(step) for step in deepest["loc"] if "[" not in str(step))
        raise TooltapeError(f"{where}: {deepest['msg'].removeprefix('Value error, ')}") from None
