"""A recorder in the foreground: into one cassette, or into a folder with one for each run."""

import asyncio
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tooltape import storage
from tooltape.cassette.writer import check_name, finish_leftover
from tooltape.errors import TooltapeError
from tooltape.launch.environment import proxied, with_java_trust
from tooltape.launch.foreground import Foreground, Launch
from tooltape.launch.process import launched
from tooltape.launch.recorded import launched_isolated
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.production.key_warnings import warn_of_key
from tooltape.production.object_store import ObjectStore
from tooltape.production.run_folder import RunFolder
from tooltape.production.service import add_status_pages, drain
from tooltape.production.settings import RecordSettings
from tooltape.production.uploads import Uploads
from tooltape.sanitize.environment import secret_values
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.ner import require_model
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.record import IfExists, RecordSession
from tooltape.session.settings import SessionSettings
from tooltape.text import counted, say
from tooltape.tools.catalog import Catalog
from tooltape.transports import certificates
from tooltape.transports.listening import LOOPBACK
from tooltape.transports.recorder.auth_addon import with_token
from tooltape.transports.recorder.capture_addon import LATE_ANSWER_WAIT_S, CaptureAddon
from tooltape.transports.recorder.server import Recorder, RecorderOptions
from tooltape.transports.recorder.upstream_proxy import UPSTREAM_VARIABLE

if TYPE_CHECKING:
    from tooltape.production.prohibitions import Prohibitions


def open_store(
    path: Path, sanitize: SanitizeSettings, options: RecorderOptions, how: IfExists
) -> RecordSession:
    check_name(path)
    require_model(sanitize)
    secrets, key = _secrets(options), load_key()
    warn_of_key(path, key)
    say(_finish_leftovers(path.parent, key, sanitize))
    return RecordSession(path, key, sanitize, secrets, how)


def open_folder(
    path: Path | None,
    sanitize: SanitizeSettings,
    options: RecorderOptions,
    settings: RecordSettings,
    catalog: Catalog,
    cases: Sequence["Prohibitions"],
    remote: ObjectStore | None,
) -> RunFolder:
    """With no `path`, cassettes wait in a private folder until `remote` has them."""
    if is_spool := path is None:
        assert remote
        path = storage.home() / "spool" / remote.id
    assert path
    check_name(path)
    require_model(sanitize)
    secrets, key = _secrets(options), load_key()
    warn_of_key(path, key)
    say(map(str, cases))
    uploads = Uploads(path, remote, is_spool=is_spool) if remote else None
    return RunFolder(
        path, key, sanitize, settings, secrets, catalog=catalog, cases=cases, uploads=uploads
    )


def _secrets(options: RecorderOptions) -> list[str]:
    own = [options.token, *(options.upstream.secrets if options.upstream else ())]
    return sorted(filter(None, [*secret_values(os.environ), *own]), key=len, reverse=True)


def _text_sanitizer(settings: SanitizeSettings, options: RecorderOptions) -> Callable[[str], str]:
    """Apart from the store's, which belongs to the writer's thread."""
    sanitizer = Sanitizer(settings, StandIns(load_key(), Traffic.PRODUCTION), _secrets(options))
    return lambda text: str(sanitizer.data(text).value)


def _finish_leftovers(folder: Path, key: Key, settings: SanitizeSettings) -> Iterator[str]:
    for leftover in sorted(folder.glob(f"*{PARTIAL_SUFFIX}")):
        try:
            if finished := finish_leftover(leftover, key, settings):
                yield f"finished {finished}, which an earlier recording had left unfinished"
        except (TooltapeError, OSError) as error:
            yield f"left unfinished: {error}"


def record_in_foreground(
    store: RecordSession | RunFolder,
    recorder: Recorder,
    command: Sequence[str],
    port: int,
    *,
    isolation: SessionSettings | None = None,
) -> int | None:
    """Gives the command's exit code, once the store is finished. With `isolation`, isolated."""
    folder = store if isinstance(store, RunFolder) else None
    add_status_pages(recorder, store)
    try:
        code = asyncio.run(_serve(recorder, folder, command, port, isolation))
    except BaseException:
        if isinstance(store, RunFolder):
            store.finish(failed=True)
        elif not store.tally.endings:
            store.discard()
        raise
    store.finish(failed=bool(code))
    return code


async def _serve(
    recorder: Recorder,
    folder: RunFolder | None,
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
                variables = with_java_trust(variables, trusted)
                launch = partial(
                    launched_isolated,
                    recorder,
                    bound,
                    own_ports=isolation.agent.own_ports,
                    sanitized=_text_sanitizer(isolation.sanitize, recorder.options),
                )
            tending = asyncio.create_task(_tend(folder, recorder)) if folder else None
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


async def _tend(folder: RunFolder, recorder: Recorder) -> None:
    """The closing summary may be weeks away, so each loss is told when it first comes up."""
    told: set[str] = set()
    tidying = None
    while True:
        if tidying is None or tidying.done():  # a stuck disk must not keep losses from being told
            tidying = recorder.writer.chore(partial(folder.tidy, recorder.capture_addon.busy_runs))
        await asyncio.sleep(min(1.0, folder.settings.idle_seconds / 2))
        reasons = set(folder.tally.dropped)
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
