"""The `replay` command at work."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from socket import socket

import uvloop

from tooltape.cli.foreground import Foreground
from tooltape.embed.stage import Stage
from tooltape.errors import bad_file
from tooltape.faults.profile import load_profile
from tooltape.launch import isolation
from tooltape.launch.process import check_command
from tooltape.launch.replayed import launched_against
from tooltape.project import Project, load_project
from tooltape.report import summary
from tooltape.report.text import counted, say
from tooltape.server import certificates, clock
from tooltape.server.listening import Reverse, listen, url_of
from tooltape.server.replayer import Replayer
from tooltape.trace.step import RunInfo
from tooltape.trace.writer import TraceWriter

_ISOLATED = "the agent had no network but the proxy; if it needs more, see --no-isolate"


@dataclass
class ReplayJob:
    cassettes: list[Path]
    command: list[str]
    faults: str | None
    seed: int
    trace: Path | None
    paced: bool
    port: int
    reverse: str | None
    config: Path | None
    no_isolate: bool

    def run(self) -> int:
        project = load_project(self.config)
        reverse = Reverse.parse(self.reverse) if self.reverse is not None else None
        rules = load_profile(self.faults, project.root).rules if self.faults else []
        if self.command:
            check_command(self.command)
        self._check_paths()
        may_isolate = self.command and not self.no_isolate
        decided = isolation.decide(project.settings.agent.isolate if may_isolate else "off")
        stage = Stage(project, self.cassettes)
        run = stage.start_run(os.environ, rules, self.seed, paced=self.paced)
        say(
            f"{c.path} is unfinished; replaying what it has"
            for c in stage.index.cassettes
            if c.is_partial
        )

        with listen(self.port) as listener:
            names = [str(cassette.path) for cassette in stage.index.cassettes]
            info = RunInfo(
                started_at=clock.now(),
                cassettes=names,
                faults=self.faults,
                seed=self.seed,
                isolated=decided.isolated,
            )
            trace = TraceWriter(self.trace, info)
            replayer = Replayer(run, trace, reverse)
            say(filter(None, [decided.notice]))
            code = uvloop.run(self._serve(project, replayer, listener, decided.isolated))
        trace.close(run.sanitizer.hindsight(), code)
        say(_describe(trace, replayer, self.faults))
        if decided.isolated and code and not trace.misses:
            say([_ISOLATED])
        return code or int(bool(trace.misses or replayer.refused))

    def _check_paths(self) -> None:
        if self.trace and self.trace.resolve() in [path.resolve() for path in self.cassettes]:
            problem = "this is a cassette, which the trace would destroy; choose another path"
            raise bad_file(self.trace, None, problem)
        for path in self.cassettes[1:]:
            if not self.command and not path.exists() and shutil.which(path):
                raise bad_file(path, None, "not a cassette; put '--' before the agent's command")

    async def _serve(
        self, project: Project, replayer: Replayer, listener: socket, isolated: bool
    ) -> int | None:
        foreground = Foreground()
        if not self.command:
            async with replayer.serving(listener):
                await foreground.serve(url_of(listener.getsockname()[1]))
            return None
        if not self.port:
            listener.close()
        async with launched_against(
            replayer,
            self.command,
            isolated=isolated,
            pass_env=project.settings.agent.pass_env,
            listener=listener if self.port else None,
        ) as agent:
            return await foreground.follow(agent)


def _describe(trace: TraceWriter, replayer: Replayer, profile: str | None) -> Iterator[str]:
    if trace.summary.calls:
        yield from summary.describe_run(trace.summary)
        if profile and not trace.summary.faults:
            yield f"no fault of {profile} fired; check its tool names, or try another --seed"
    elif not replayer.refused and not replayer.failed_handshakes:
        yield from summary.NO_TRAFFIC
    yield from summary.describe_misses(trace.misses, trace.summary.sources.get("miss", 0))
    for reason, number in replayer.refused.items():
        yield f"{counted(number, 'request')} refused: {reason}"
    yield from summary.describe_handshakes(
        replayer.failed_handshakes, certificates.authority_certificate()
    )
    if trace.path:
        yield f"trace: {trace.path}"
