"""The `replay` command at work."""

import gc
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from socket import socket

import uvloop

from tooltape.errors import TooltapeError, bad_file
from tooltape.faults.profile import load_profile
from tooltape.launch import isolation
from tooltape.launch.foreground import Foreground
from tooltape.launch.process import check_command
from tooltape.launch.session import Session
from tooltape.project import load_project
from tooltape.report import summary
from tooltape.session.cassette_set import CassetteSet, RunOptions
from tooltape.session.record import RecordSession
from tooltape.session.replay import Mode
from tooltape.text import counted, say
from tooltape.transports import certificates
from tooltape.transports.listening import Reverse, listen, url_of

_ISOLATED = "the agent had no network but the proxy; if it needs more, see --no-isolate"


@dataclass(kw_only=True)
class ReplayJob:
    cassettes: list[Path]
    command: list[str]
    faults: str | None
    seed: int
    trace: Path | None
    mode: Mode
    port: int
    reverse: str | None
    upstream_ca: Path | None
    config: Path | None
    no_isolate: bool

    def run(self) -> int:
        project = load_project(self.config)
        settings = project.settings
        reverse = Reverse.parse(self.reverse) if self.reverse is not None else None
        rules = load_profile(self.faults, project.root).rules if self.faults else []
        has_other_sources = settings.stubs or settings.live or settings.sandbox
        if not self.cassettes and (self.mode.record_misses or not has_other_sources):
            raise TooltapeError("no CASSETTE is given; name one, or declare stubs in tooltape.yaml")
        if self.command:
            check_command(self.command)
        if self.upstream_ca:
            certificates.check_certificates(self.upstream_ca)
        self._check_paths()
        may_isolate = self.command and not self.no_isolate
        decided = isolation.decide(settings.agent.isolate if may_isolate else "off")
        gc.disable()  # the index is many small objects, none of which will ever be garbage
        cassette_set = project.cassette_set(self.cassettes)
        gc.freeze()
        gc.enable()
        unfinished = (
            cassette.path for cassette in cassette_set.index.cassettes if cassette.is_partial
        )
        say(f"{path} is unfinished; replaying what it has" for path in unfinished)

        with listen(self.port) as listener, self._additions(cassette_set) as additions:
            session = Session(
                cassette_set,
                RunOptions(rules=rules, profile=self.faults, seed=self.seed, mode=self.mode),
                self.trace,
                isolated=decided.isolated,
                reverse=reverse,
                upstream_ca=self.upstream_ca,
                keep=additions.add_before_writes if additions else None,
            )
            say(filter(None, [decided.notice]))
            code = uvloop.run(self._serve(session, listener))
            session.close(code)
            say(_describe(session))
        if decided.isolated and code and not session.trace.misses:
            say([_ISOLATED])
        return code or int(bool(session.trace.misses or session.replayer.refused))

    @contextmanager
    def _additions(self, cassette_set: CassetteSet) -> Iterator[RecordSession | None]:
        if not self.mode.record_misses:
            yield None
            return
        path = self.cassettes[0]
        recording = RecordSession(
            path, cassette_set.key, cassette_set.settings.sanitize, cassette_set.secrets, "append"
        )
        try:
            yield recording
        finally:
            if added := recording.tally.endings.total():
                recording.finish()
                say([f"added {counted(added, 'exchange')} to {path}"])
            else:
                recording.discard()
            say(summary.describe_recording(recording.tally))

    def _check_paths(self) -> None:
        if self.trace and self.trace.resolve() in [path.resolve() for path in self.cassettes]:
            problem = "this is a cassette, which the trace would destroy; choose another path"
            raise bad_file(self.trace, None, problem)
        for path in self.cassettes[1:]:
            if not self.command and not path.exists() and shutil.which(path):
                raise bad_file(path, None, "not a cassette; put '--' before the agent's command")

    async def _serve(self, session: Session, listener: socket) -> int | None:
        foreground = Foreground()
        if not self.command:
            async with session.replayer.serving(listener):
                await foreground.serve(url_of(listener.getsockname()[1]))
            return None
        if not self.port:
            listener.close()
        async with session.launched(
            self.command, listener=listener if self.port else None
        ) as agent:
            return await foreground.follow(agent)


def _describe(session: Session) -> Iterator[str]:
    trace, replayer = session.trace, session.replayer
    if trace.summary.calls:
        yield from summary.describe_run(trace.summary)
        yield from session.run.schedule.idle_rules(session.cassette_set.known_tools)
    elif not replayer.refused and not replayer.failed_handshakes:
        yield from summary.NO_TRAFFIC
    yield from summary.describe_misses(trace.misses, trace.summary.sources.get("miss", 0))
    for reason, number in replayer.refused.items():
        yield f"{counted(number, 'request')} refused: {reason}"
    yield from replayer.gateway.failures
    yield from summary.describe_handshakes(
        replayer.failed_handshakes, certificates.authority_certificate()
    )
    if trace.path:
        yield f"trace: {trace.path}"
