"""A recorder in the foreground: into one cassette, or into a folder with one for each run."""

import asyncio
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.launch.environment import proxied, with_java_trust
from tooltape.launch.foreground import Foreground, Launch
from tooltape.launch.process import launched
from tooltape.production.service import BEHIND_S, add_status_pages, drain
from tooltape.production.settings import RecordSettings
from tooltape.sanitize.environment import secret_values
from tooltape.sanitize.key import load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.settings import SessionSettings
from tooltape.text import counted, say
from tooltape.tools.catalog import Catalog
from tooltape.transports import certificates
from tooltape.transports.listening import LOOPBACK
from tooltape.transports.recorder.auth_addon import with_token
from tooltape.transports.recorder.background_writer import TOO_FAR_BEHIND, BackgroundWriter
from tooltape.transports.recorder.capture_addon import LATE_ANSWER_WAIT_S, CaptureAddon
from tooltape.transports.recorder.handover import Abandon, Finish, Open, Tidy
from tooltape.transports.recorder.server import Recorder, RecorderOptions
from tooltape.transports.recorder.settings import UPSTREAM_VARIABLE

_SLOW_TO_STORE_BYTES = 2**19


def open_recorder(writer: BackgroundWriter, catalog: Catalog, options: RecorderOptions) -> Recorder:
    """Raises what the worker met in opening its store."""
    writer.ask(Open(_secrets(options)))
    if writer.has_died:
        raise TooltapeError("the process that stores exchanges died at its start")
    return Recorder(writer, catalog, options)


def _secrets(options: RecorderOptions) -> list[str]:
    own = [options.token, *(options.upstream.secrets if options.upstream else ())]
    return sorted(filter(None, [*secret_values(os.environ), *own]), key=len, reverse=True)


def _text_sanitizer(settings: SanitizeSettings, options: RecorderOptions) -> Callable[[str], str]:
    """Apart from the store's, which belongs to the worker."""
    from tooltape.sanitize.sanitizer import Sanitizer
    from tooltape.sanitize.stand_ins import StandIns, Traffic

    sanitizer = Sanitizer(settings, StandIns(load_key(), Traffic.PRODUCTION), _secrets(options))
    return lambda text: str(sanitizer.data(text).value)


def record_in_foreground(
    recorder: Recorder,
    settings: RecordSettings,
    command: Sequence[str],
    port: int,
    *,
    isolation: SessionSettings | None = None,
) -> int | None:
    """Gives the command's exit code, once the store is finished. With `isolation`, isolated."""
    writer = recorder.writer
    add_status_pages(recorder)
    try:
        code = asyncio.run(_serve(recorder, settings, command, port, isolation))
    except BaseException:
        writer.ask(Abandon())
        raise
    if writer.delay_s > BEHIND_S or writer.backlog_bytes > _SLOW_TO_STORE_BYTES:
        say([f"still storing {counted(writer.waiting_exchanges, 'exchange')}"])
    has_gaps = TOO_FAR_BEHIND in writer.own_tally.dropped and not writer.report.folder
    writer.ask(Finish(failed=bool(code) or has_gaps))
    return code


async def _serve(
    recorder: Recorder,
    settings: RecordSettings,
    command: Sequence[str],
    port: int,
    isolation: SessionSettings | None,
) -> int | None:
    foreground, host, token = Foreground(), recorder.options.host, recorder.options.token
    inherited = {name: value for name, value in os.environ.items() if name != UPSTREAM_VARIABLE}
    with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
        # Connections that do not use the proxy, to a database say, still need the usual roots.
        authority = certificates.authority_certificate()
        trusted = certificates.write_trust_bundle(Path(scratch, "trusted.pem"), authority)
        async with recorder.serving(port) as bound:
            url = f"http://{LOOPBACK if command and host == '0.0.0.0' else host}:{bound}"
            variables = proxied(inherited, with_token(url, token), trusted, "record")
            variables["TOOLTAPE_URL"] = url
            launch: Launch = launched
            if isolation:
                from tooltape.launch.recorded import launched_isolated

                variables = with_java_trust(variables, trusted)
                launch = partial(
                    launched_isolated,
                    recorder,
                    bound,
                    own_ports=isolation.agent.own_ports,
                    sanitized=_text_sanitizer(isolation.sanitize, recorder.options),
                )
            is_folder = recorder.writer.report.folder is not None
            tending = asyncio.create_task(_tend(recorder, settings)) if is_folder else None
            try:
                code = await foreground.attend(command, variables, launch)
                if foreground.was_terminated and not command:
                    await drain(recorder, foreground.interrupted)
                else:
                    await _await_late_answers(recorder.capture_addon, foreground.interrupted)
            finally:
                if tending and not tending.cancel() and (error := tending.exception()):
                    raise error
    return code


async def _tend(recorder: Recorder, settings: RecordSettings) -> None:
    """The closing summary may be weeks away, so each loss is told when it first comes up."""
    told: set[str] = set()
    writer, pause_s = recorder.writer, min(1.0, settings.idle_seconds / 2)
    while True:
        writer.submit(Tidy(recorder.capture_addon.busy_runs))
        await asyncio.sleep(pause_s)
        reasons = set(writer.tally.dropped)
        say(f"not recorded: {reason}" for reason in sorted(reasons - told))
        told = reasons


async def _await_late_answers(capture: CaptureAddon, interrupted: asyncio.Event) -> None:
    await asyncio.sleep(0.02)  # a request sent just before the agent's exit has yet to be read
    if not capture.late_writes:
        return
    writes = counted(len(capture.late_writes), "write")
    say([f"waiting up to {LATE_ANSWER_WAIT_S:.0f} s for the answer to {writes}; Ctrl-C skips it"])
    interrupted.clear()
    deadline = time.monotonic() + LATE_ANSWER_WAIT_S
    while capture.late_writes and not interrupted.is_set() and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
