"""One replay from start to end: its run, its server and its trace."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from msgspec import UNSET

from tooltape.launch.process import Agent
from tooltape.launch.provider_keys import provider_keys
from tooltape.launch.replayed import launched_against
from tooltape.layout import shown
from tooltape.session import clock
from tooltape.session.cassette_set import CassetteSet, RunOptions
from tooltape.trace.reader import Trace, read_trace
from tooltape.trace.step import RunInfo
from tooltape.trace.writer import TraceWriter
from tooltape.transports.gateway import Gateway
from tooltape.transports.listening import Reverse
from tooltape.transports.replayer.server import Replayer
from tooltape.wire.message import Exchange


class Session:
    """Serve it through `replayer.serving` or `launched`, as often as needed; then `close` it."""

    def __init__(
        self,
        cassette_set: CassetteSet,
        run_options: RunOptions,
        trace: Path | None,
        *,
        isolated: bool = False,
        reverse: Reverse | None = None,
        upstream_ca: Path | None = None,
        keep: Callable[[Exchange], None] | None = None,
    ) -> None:
        self.cassette_set = cassette_set
        self.run = cassette_set.start_run(run_options)
        self._isolated = isolated
        info = RunInfo(
            started_at=clock.now(),
            cassettes=[str(shown(cassette.path)) for cassette in cassette_set.index.cassettes],
            faults=run_options.profile,
            seed=run_options.seed,
            isolated=isolated,
        )
        self.trace = TraceWriter(trace, info)
        gateway = Gateway(upstream_ca, cassette_set.settings.gateway_proxy)
        self.replayer = Replayer(self.run, self.trace, reverse, gateway, keep)

    @property
    def pass_env(self) -> list[str]:
        """The secret-looking variables that keep their real value."""
        settings = self.cassette_set.settings
        return [
            *settings.agent.pass_env,
            *provider_keys([*settings.live, *settings.sandbox], os.environ),
        ]

    def launched(
        self, command: Sequence[str], **options: Any
    ) -> AbstractAsyncContextManager[Agent]:
        """`options` are those of `launched_against`."""
        return launched_against(
            self.replayer, command, isolated=self._isolated, pass_env=self.pass_env, **options
        )

    def trace_so_far(self) -> Trace:
        assert self.trace.path, "a session with no trace file keeps no steps"
        trace = read_trace(self.trace.path)
        trace.summary.state, trace.summary.ledger = self.run.state().value or UNSET, trace.ledger
        return trace

    def close(self, exit_code: int | None = None) -> None:
        self.trace.summary.state = self.run.state().value or UNSET
        self.trace.close(self.run.sanitizer.final_scrubber(), exit_code)
