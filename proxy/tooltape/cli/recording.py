"""The `record` command at work."""

import asyncio
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from tooltape.cassette.format import PARTIAL_SUFFIX
from tooltape.cassette.writer import finish_leftover
from tooltape.errors import TooltapeError, bad_file
from tooltape.launch.environment import proxied
from tooltape.launch.foreground import Foreground
from tooltape.launch.process import check_command
from tooltape.production.run_folder import RunFolder
from tooltape.project import load_project
from tooltape.report import summary
from tooltape.sanitize.environment import secret_values
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import IfExists, RecordCounts, RecordSession
from tooltape.text import counted, say
from tooltape.transports import certificates
from tooltape.transports.listening import LOOPBACK, Reverse
from tooltape.transports.recorder.admission import TOKEN_VARIABLE, check_exposure, with_token
from tooltape.transports.recorder.capture_addon import LATE_ANSWER_WAIT_S, CaptureAddon
from tooltape.transports.recorder.server import Recorder
from tooltape.transports.recorder.settings import RecordSettings
from tooltape.transports.recorder.upstream_proxy import UPSTREAM_VARIABLE, UpstreamProxy


@dataclass(kw_only=True)
class RecordJob:
    cassette: Path
    is_folder: bool
    command: list[str]
    if_exists: IfExists
    block_writes: bool
    upstream_ca: Path | None
    upstream_proxy: str | None
    host: str
    port: int
    reverse: str | None
    config: Path | None
    flags: dict[str, object]
    """The settings that were given as flags."""

    def run(self) -> int:
        project, key = load_project(self.config), load_key()
        settings = _with_flags(project.settings.record, self.flags)
        reverse = Reverse.parse(self.reverse) if self.reverse is not None else None
        via = self.upstream_proxy or os.environ.get(UPSTREAM_VARIABLE) or settings.upstream_proxy
        upstream = UpstreamProxy(via) if via else None
        self._check()
        secrets = secret_values(os.environ) + (upstream.secrets if upstream else [])
        secrets = sorted(filter(None, [*secrets, _token()]), key=len, reverse=True)
        recorder_of = partial(
            Recorder,
            catalog=project.catalog(),
            reverse=reverse,
            block_writes=self.block_writes,
            upstream_ca=self.upstream_ca,
            settings=settings,
            upstream=upstream,
            host=self.host,
            token=_token(),
        )
        sanitize = project.settings.sanitize
        folder = self.cassette if self.is_folder else self.cassette.parent
        say(_finish_leftovers(folder, key, sanitize))
        if self.is_folder:
            return self._record_runs(
                RunFolder(folder, key, sanitize, settings, secrets), recorder_of
            )
        return self._record_one(
            RecordSession(self.cassette, key, sanitize, secrets, self.if_exists), recorder_of
        )

    def _check(self) -> None:
        check_exposure(self.host, _token())
        if self.command:
            check_command(self.command)
        if self.upstream_ca:
            certificates.check_certificates(self.upstream_ca)
        if self.cassette.name.endswith(PARTIAL_SUFFIX):
            problem = f"unfinished recordings end in {PARTIAL_SUFFIX}; choose another name"
            raise bad_file(self.cassette, None, problem)

    def _record_one(self, recording: RecordSession, recorder_of: Callable[..., Recorder]) -> int:
        recorder = recorder_of(recording)
        try:
            code = asyncio.run(self._serve(recorder))
        except BaseException:
            if not recording.tally.endings:
                recording.discard()
            raise
        saved = recording.finish(failed=bool(code))
        say(self._describe(saved, recording.tally, code))
        say(_describe_traffic(recorder, recording.tally))
        return code or 0

    def _record_runs(self, folder: RunFolder, recorder_of: Callable[..., Recorder]) -> int:
        recorder = recorder_of(folder)
        code: int | None = 1
        try:
            code = asyncio.run(self._serve(recorder, folder))
        finally:
            folder.close(failed=bool(code))
        say(_describe_runs(folder))
        say(_describe_traffic(recorder, folder.tally, folder.runs["unsampled"]))
        return code or 0

    async def _serve(self, recorder: Recorder, folder: RunFolder | None = None) -> int | None:
        foreground = Foreground()
        with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
            # Connections that do not use the proxy, to a database say, still need the usual roots.
            trusted = certificates.write_trust_bundle(
                Path(scratch, "trusted.pem"), certificates.authority_certificate()
            )
            async with recorder.serving(self.port) as port:
                warning = asyncio.create_task(_warn_of_losses(folder)) if folder else None
                code = await foreground.attend(self.command, self._environment(port, trusted))
                await _await_late_answers(recorder.capture_addon, foreground.interrupted)
                if warning:
                    warning.cancel()
                return code

    def _environment(self, port: int, trusted: Path) -> dict[str, str]:
        host = LOOPBACK if self.command and self.host == "0.0.0.0" else self.host
        url = f"http://{host}:{port}"
        inherited = {name: value for name, value in os.environ.items() if name != UPSTREAM_VARIABLE}
        return proxied(inherited, with_token(url, _token()), trusted) | {"TOOLTAPE_URL": url}

    def _describe(self, saved: Path | None, tally: RecordCounts, code: int | None) -> Iterator[str]:
        if saved:
            yield f"recorded {counted(tally.endings.total(), 'exchange')} in {saved}"
        yield from summary.describe_recording(tally)
        if saved != self.cassette:
            cause = f"the command exited with {code}" if code else "this recording is incomplete"
            cause = cause if saved else "nothing was recorded"
            yield f"{cause}, so {self.cassette} stays as it was"


def _token() -> str | None:
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


def _with_flags(settings: RecordSettings, flags: dict[str, object]) -> RecordSettings:
    try:
        return RecordSettings.model_validate(settings.model_dump() | flags)
    except ValidationError as error:
        first = error.errors()[0]
        flag = str(first["loc"][0]).replace("_", "-").replace("hosts", "host")
        problem = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise TooltapeError(f"--{flag}: {problem}") from None


def _describe_runs(folder: RunFolder) -> Iterator[str]:
    runs, exchanges = folder.runs, counted(folder.tally.endings.total(), "exchange")
    kept = counted(runs["kept"] + runs["unfinished"], "run")
    yield f"recorded {exchanges} of {kept} in {folder.path}/"
    yield from summary.describe_recording(folder.tally)
    if runs["unsampled"]:
        yield f"{counted(runs['unsampled'], 'run')} left out by sampling"
    if runs["expired"]:
        yield f"{counted(runs['expired'], 'cassette')} deleted by retention"
    if runs["unfinished"]:
        cassettes = counted(runs["unfinished"], "cassette")
        yield f"{cassettes} could not be finished; the next 'tooltape record' there will"


def _describe_traffic(recorder: Recorder, tally: RecordCounts, unsampled: int = 0) -> Iterator[str]:
    capture_addon, excluded, strangers = (
        recorder.capture_addon,
        recorder.routing.excluded,
        recorder.auth.turned_away,
    )
    if excluded:
        yield f"{counted(excluded, 'request or tunnel', 'requests or tunnels')} to excluded hosts"
    if strangers:
        yield f"{counted(strangers, 'request')} turned away for want of the token"
    if capture_addon.refused_tunnels:
        tunnels = counted(capture_addon.refused_tunnels, "tunnel")
        yield f"the upstream proxy refused {tunnels}; check the login in {UPSTREAM_VARIABLE}"
    for origin in capture_addon.unverified:
        yield f"the certificate of {origin} failed verification; see --upstream-ca FILE"
    yield from summary.describe_handshakes(
        capture_addon.failed_handshakes, certificates.authority_certificate()
    )
    seen = tally.endings or tally.blocked or tally.dropped or capture_addon.failed_handshakes
    if not (seen or excluded or strangers or unsampled):
        yield from summary.NO_TRAFFIC


async def _warn_of_losses(folder: RunFolder) -> None:
    """The closing summary may be weeks away, so each reason is told when it first comes up."""
    told: set[str] = set()
    while True:
        await asyncio.sleep(1)
        reasons = set(folder.tally.dropped)
        say(f"not recorded: {reason}" for reason in sorted(reasons - told))
        told = reasons


def _finish_leftovers(folder: Path, key: Key, settings: SanitizeSettings) -> Iterator[str]:
    for leftover in sorted(folder.glob(f"*{PARTIAL_SUFFIX}")):
        try:
            if finished := finish_leftover(leftover, key, settings):
                yield f"finished {finished}, which an earlier recording had left unfinished"
        except (TooltapeError, OSError) as error:
            yield f"left unfinished: {error}"


async def _await_late_answers(capture_addon: CaptureAddon, interrupted: asyncio.Event) -> None:
    await asyncio.sleep(0.02)  # a request sent just before the agent's exit has yet to be read
    if not capture_addon.late_writes:
        return
    writes = counted(len(capture_addon.late_writes), "write")
    say([f"waiting up to {LATE_ANSWER_WAIT_S:.0f} s for the answer to {writes}; Ctrl-C skips it"])
    interrupted.clear()
    deadline = asyncio.get_running_loop().time() + LATE_ANSWER_WAIT_S
    while (
        capture_addon.late_writes
        and not interrupted.is_set()
        and asyncio.get_running_loop().time() < deadline
    ):
        await asyncio.sleep(0.02)
