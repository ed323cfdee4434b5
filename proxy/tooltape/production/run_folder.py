"""A folder with a cassette for each run, for a recorder that stays up for weeks."""

import hashlib
import resource
import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Container, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from tooltape.cassette.reader import partial_path
from tooltape.cassette.run_names import SUFFIX, cassette_of_run, is_run_cassette, opaque_cassette
from tooltape.cassette.writer import finish_leftover, hide_partials_from_git
from tooltape.errors import TooltapeError, writing
from tooltape.production import retention
from tooltape.production.settings import FolderSettings
from tooltape.sanitize.key import Key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.record import UNKEYED, RecordCounts, RecordSession
from tooltape.tools.catalog import Catalog
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Exchange, Request

MAX_UNKEYED_EXCHANGES = 5000  # it may never pause, and its stand-ins would pile up in memory
_MAX_FINISHING = 16
_RETENTION_EVERY_S = 60.0
_CANNOT_OPEN = "its cassette could not be opened; is the disk full, or another recorder using it?"


def is_sampled(run_id: str, share: float) -> bool:
    """By the id alone, so that every recorder and every restart keeps the same runs."""
    digest = hashlib.sha256(run_id.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6]) < share * 2**48


def is_error(exchange: Exchange, catalog: Catalog) -> bool:
    """Whether an exchange went wrong, which makes its run worth keeping."""
    response = exchange.response
    if response is None:
        return True
    left_a_stream = exchange.ending == "silence" and response.is_event_stream
    if exchange.ending != "complete" and not left_a_stream:
        return True
    call = catalog.read(unwrap(exchange.request))
    if call.type == "housekeeping":  # an MCP server may well answer 405 to what is optional
        return response.status >= 500 or response.status in (401, 403, 429)
    return not (300 <= response.status < 400 or call.succeeded(unwrap(response)))


@dataclass
class _Run:
    path: Path
    recording: RecordSession
    is_kept: bool
    last_seen: float = 0.0


class RunFolder:
    """A session for each run id. One thread at a time may call it; another finishes cassettes."""

    has_runs = True

    def __init__(
        self,
        path: Path,
        key: Key,
        sanitize: SanitizeSettings,
        settings: FolderSettings,
        secrets: Sequence[str] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        with writing(path):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        hide_partials_from_git(path)
        self.path, self.settings = path, settings
        self.tally = RecordCounts()
        self.runs = Counter(kept=0, unsampled=0, expired=0, unfinished=0)
        """What became of runs. One that came back after it was finished counts again."""
        self._key, self._sanitize, self._secrets, self._clock = key, sanitize, secrets, clock
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        spare = descriptors // 8 if descriptors > 0 else settings.max_open_runs
        self._max_open = max(1, min(settings.max_open_runs, spare))  # the rest are for sockets
        self._open: dict[str, _Run] = {}
        """The one that has been silent longest comes first."""
        self._on_hold: dict[str, tuple[Path, float]] = {}
        """Unsampled runs that were finished early. Until they are idle, they may yet fail."""
        self._finisher = ThreadPoolExecutor(max_workers=1, thread_name_prefix="tooltape-finisher")
        self._finishing: dict[str, Future[None]] = {}
        self._reopening = Lock()
        self._next_retention = clock()

    def add(self, exchange: Exchange, catalog: Catalog, run_id: str) -> None:
        """Never raises: what cannot be stored is counted."""
        try:
            run = self._open.pop(run_id, None) or self._start(run_id)
        except (TooltapeError, OSError):
            self.tally.dropped[_CANNOT_OPEN] += 1
            return
        self._open[run_id], run.last_seen = run, self._clock()
        run.recording.add(exchange, catalog)
        if not run.is_kept:
            run.is_kept = True  # in doubt, it stays so
            with self.tally.internal_errors.caught():
                run.is_kept = is_error(exchange, catalog)
        if run_id == UNKEYED and run.recording.tally.endings.total() >= MAX_UNKEYED_EXCHANGES:
            self._end(run_id)

    def sanitized(self, request: Request) -> Request:
        stand_ins = StandIns(self._key, Traffic.PRODUCTION)
        return Sanitizer(self._sanitize, stand_ins, self._secrets).request(unwrap(request)).value

    def tidy(self, busy: Container[str | None] = ()) -> None:
        """Finish the idle runs, except those with a call in flight, and apply retention."""
        now = self._clock()
        long_ago = now - self.settings.idle_seconds
        for run_id, run in list(self._open.items()):
            if run.last_seen <= long_ago and run_id not in busy:
                self._end(run_id)
        for run_id, (_, last_seen) in list(self._on_hold.items()):
            if last_seen <= long_ago and run_id not in busy:
                self._release(run_id)
        if now >= self._next_retention:
            self._next_retention = now + _RETENTION_EVERY_S
            self._submit(self._delete_expired)

    def finish(self, *, failed: bool = False) -> None:
        """When the agent has `failed`, the runs that it left open are kept."""
        for run_id, run in list(self._open.items()):
            run.is_kept |= failed
            self._end(run_id)
        for run_id in list(self._on_hold):
            self._release(run_id, keep=failed)
        self._submit(self._delete_expired)
        self._finisher.shutdown()

    def _start(self, run_id: str) -> _Run:
        if run_id != UNKEYED and (finishing := self._finishing.get(run_id)):
            wait([finishing])
        path = self._name(run_id)
        finish_leftover(partial_path(path), self._key, self._sanitize)  # the disk was full
        with self._reopening:
            was_kept = path.exists() and run_id not in self._on_hold
            recording = RecordSession(
                path, self._key, self._sanitize, self._secrets, "append", is_run=True
            )
        recording.tally.dropped = self.tally.dropped
        recording.tally.internal_errors = self.tally.internal_errors
        self._on_hold.pop(run_id, None)
        if len(self._open) >= self._max_open:
            self._end(next(iter(self._open)), early=True)
        is_kept = was_kept or is_sampled(run_id or path.name, self.settings.sample)
        return _Run(path, recording, is_kept)

    def _name(self, run_id: str) -> Path:
        if run_id == UNKEYED:
            started = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
            return self.path / f"unkeyed.{started}.{secrets.token_hex(4)}{SUFFIX}"
        path = cassette_of_run(self.path, run_id, self._key)
        is_taken = (path.exists() or path.is_symlink()) and not is_run_cassette(path, self._key)
        if is_taken or any(secret in run_id for secret in self._secrets):
            return opaque_cassette(self.path, run_id, self._key)
        return path

    def _end(self, run_id: str, *, early: bool = False) -> None:
        run = self._open.pop(run_id)
        is_held = early and not run.is_kept and run_id != UNKEYED
        if is_held:
            self._on_hold[run_id] = run.path, run.last_seen
        self._in_turn(run_id, lambda: self._finish(run, is_held))

    def _release(self, run_id: str, *, keep: bool = False) -> None:
        path, _ = self._on_hold.pop(run_id)

        def settle() -> None:
            self.runs["kept" if keep else "unsampled"] += 1
            if not keep:
                path.unlink(missing_ok=True)

        self._in_turn(run_id, settle)

    def _in_turn(self, run_id: str, job: Callable[[], None]) -> None:
        self._finishing = {id_: f for id_, f in self._finishing.items() if not f.done()}
        if len(self._finishing) >= min(_MAX_FINISHING, self._max_open):  # each holds a descriptor
            wait([next(iter(self._finishing.values()))])
        self._finishing[run_id] = self._submit(job)

    def _submit(self, job: Callable[[], None]) -> Future[None]:
        return self._finisher.submit(self.tally.internal_errors.caught()(job))

    def _finish(self, run: _Run, is_held: bool) -> None:
        stored = run.recording.tally
        if not (run.is_kept or is_held):
            run.recording.discard()
            run.path.unlink(missing_ok=True)  # its start, if it was on hold
            self.runs["unsampled"] += 1
            return
        if not stored.endings:
            run.recording.discard()
            return
        self.tally.endings.update(stored.endings)
        self.tally.replaced.update(stored.replaced)
        self.tally.uninspected += stored.uninspected
        try:
            run.recording.finish()
        except Exception as error:  # the partial file stays, and still replays
            if not isinstance(error, TooltapeError):
                self.tally.internal_errors.note(error)
            self.runs["unfinished"] += 1
        else:
            self.runs["kept"] += not is_held

    def _delete_expired(self) -> None:
        for path in retention.expired(self.path, self.settings):
            with self._reopening, suppress(OSError):
                if not partial_path(path).exists():
                    path.unlink()
                    self.runs["expired"] += 1
