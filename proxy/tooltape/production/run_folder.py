"""A folder with a cassette for each run, for a recorder that stays up for weeks.

The store worker's main thread opens runs and adds to them. The finisher's does all that may be
slow. A run that comes back while the finisher has its cassette waits in memory.
"""

import os
import resource
import secrets
import shlex
import tempfile
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Lock, Semaphore
from typing import TYPE_CHECKING

from tooltape.cassette.reader import partial_path
from tooltape.cassette.run_names import SUFFIX, cassette_of_run, is_run_cassette, opaque_cassette
from tooltape.cassette.writer import hide_partials_from_git
from tooltape.errors import TooltapeError, writing
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.production import retention
from tooltape.production.finisher import Finisher
from tooltape.production.flags import UNFLAGGED_SUFFIX
from tooltape.production.sampling import UNKEYED_PREFIX, is_error, is_sampled
from tooltape.production.settings import FolderSettings
from tooltape.production.uploads import Uploads
from tooltape.sanitize.key import Key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.record import RecordSession
from tooltape.session.record_counts import UNKEYED, RecordCounts, gap_for
from tooltape.text import breakdown, counted
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Exchange, Request

if TYPE_CHECKING:
    from tooltape.production.prohibitions import Prohibitions

MAX_UNKEYED_EXCHANGES = 5000  # it may never pause, and its stand-ins would pile up in memory
_MAX_FINISHING = 16
_MAX_WAITING_BYTES = 128 * 2**20
_RETENTION_EVERY_S = 60.0
_ALL = "*"  # no cassette's name, and not the folder itself, which stands for retention
_CANNOT_OPEN = "its cassette could not be opened; is the disk full, or another recorder using it?"
_TOO_SLOW = "finishing cassettes fell too far behind the runs that came back"


@dataclass
class _Run:
    path: Path
    recording: RecordSession
    is_kept: bool
    last_seen: float = 0.0


@dataclass
class _Waiting:
    """A run whose cassette the finisher has."""

    path: Path
    exchanges: list[tuple[Exchange, Catalog]] = field(default_factory=list)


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
        *,
        catalog: Catalog | None = None,
        cases: Sequence["Prohibitions"] = (),
        uploads: Uploads | None = None,
    ) -> None:
        # Recording to one file imports this module too, and needs no graders.
        from tooltape.production.checks import OnlineChecks
        from tooltape.production.outcomes import Outcomes

        with writing(path):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        hide_partials_from_git(path)
        self.path, self.settings, self.uploads = path, settings, uploads
        self.tally = RecordCounts()
        checks = OnlineChecks(key, sanitize, secrets, catalog or Catalog(ToolSettings()), cases)
        self._outcomes = Outcomes(key, sanitize, checks, uploads, self.tally)
        self.runs = self._outcomes.runs
        """What became of runs. One that came back after it was finished counts again."""
        self.flagged = self._outcomes.flagged
        """Flags, by check."""
        self.flagged_at = self._outcomes.flagged_at
        """When each check last flagged a run, here or shortly before this recorder started."""
        self._key, self._sanitize, self._secrets, self._clock = key, sanitize, secrets, clock
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        spare = descriptors // 8 if descriptors > 0 else settings.max_open_runs
        self._max_open = max(1, min(settings.max_open_runs, spare))  # the rest are for sockets
        self._open: dict[str, _Run] = {}
        """The one that has been silent longest comes first."""
        self._on_hold: dict[str, tuple[Path, float]] = {}
        """Unsampled runs that were finished early. Until they are idle, they may yet fail."""
        self._waiting: dict[str, _Waiting] = {}
        self._waiting_bytes = 0
        self._finisher = Finisher(self.tally.internal_errors)
        self._descriptors = Semaphore(min(_MAX_FINISHING, self._max_open))
        """For runs that have ended, and wait their turn."""
        self._reopening = Lock()
        self._next_retention = clock()
        self._take_over()

    @property
    def open_runs(self) -> int:
        return len(self._open) + len(self._waiting)

    @property
    def finishing(self) -> int:
        return self._finisher.backlog

    def add(self, exchange: Exchange, catalog: Catalog, run_id: str) -> None:
        """Never raises: what cannot be stored is counted."""
        if run_id in self._open:
            self._store(exchange, catalog, run_id, self._open[run_id].path)
            return
        try:
            waiting = self._waiting.get(run_id) or self._prepare(run_id)
        except (TooltapeError, OSError):
            self.tally.dropped[_CANNOT_OPEN] += 1
            return
        waiting.exchanges.append((exchange, catalog))
        self._waiting_bytes += _size(exchange)
        self._resume(run_id)
        if run_id in self._waiting and self._waiting_bytes > _MAX_WAITING_BYTES:
            self._waiting_bytes -= _size(waiting.exchanges.pop()[0])
            self.tally.dropped[_TOO_SLOW] += 1
            self.mark_gap(_TOO_SLOW, run_id)

    def mark_gap(self, reason: str, run_id: str) -> None:
        """Have a run flagged and kept, whether it is open, finished or yet to be stored."""
        if run := self._open.get(run_id):
            run.recording.mark_gap(reason)
            return
        waiting = self._waiting.get(run_id)
        path = waiting.path if waiting else self._name(run_id)
        self._outcomes.note_gap(path, gap_for(reason))
        if run_id in self._on_hold:
            self._outcomes.spared.add(path)

    def sanitized(self, request: Request) -> Request:
        stand_ins = StandIns(self._key, Traffic.PRODUCTION)
        return Sanitizer(self._sanitize, stand_ins, self._secrets).request(unwrap(request)).value

    def tidy(self, busy: Container[str | None] = ()) -> None:
        """Finish the idle runs, except those with a call in flight, and apply retention."""
        for run_id, waiting in list(self._waiting.items()):
            if not self._finisher.has(waiting.path):
                self._resume(run_id)
        now = self._clock()
        long_ago = now - self.settings.idle_seconds
        for run_id, run in list(self._open.items()):
            if run.last_seen <= long_ago and run_id not in busy:
                self._end(run_id)
        for run_id, (_, last_seen) in list(self._on_hold.items()):
            if last_seen <= long_ago and run_id not in busy and run_id not in self._waiting:
                self._release(run_id)
        if now >= self._next_retention and not self._finisher.has(self.path):
            self._next_retention = now + _RETENTION_EVERY_S
            self._finisher.submit(self.path, self._outcomes.flag_gaps)
            self._finisher.submit(self.path, self._delete_expired)

    def finish(self, *, failed: bool = False) -> None:
        """When the agent has `failed`, the runs that it left open are kept."""
        self._resume_all()
        for run_id, run in list(self._open.items()):
            run.is_kept |= failed
            self._end(run_id)
        for run_id in list(self._on_hold):
            self._release(run_id, keep=failed)
        self._close_finisher()
        if self.uploads:
            self.uploads.close()
        with self.tally.internal_errors.caught():
            self._delete_expired()

    def set_aside(self) -> None:
        """Store all that is in memory, and leave the open runs to the next recorder."""
        self._resume_all()
        while self._open:
            self._open.popitem()[1].recording.set_aside()
        self._close_finisher()

    def describe_outcomes(self) -> Iterator[str]:
        """For the closing summary."""
        if self.flagged:
            runs = counted(self.runs["flagged"], "run")
            command = f"tooltape runs {shlex.quote(str(self.path))} --flagged"
            yield f"{runs} newly flagged: {breakdown(self.flagged)}; see '{command}'"
        yield from self.uploads.describe() if self.uploads else ()

    def _close_finisher(self) -> None:
        self._finisher.close()
        with self.tally.internal_errors.caught():
            self._outcomes.flag_gaps()

    def _take_over(self) -> None:
        """What an earlier recorder left unfinished, unchecked or unsent."""
        self._finisher.submit(self.path / _ALL, partial(self._outcomes.recall_flags, self.path))
        names = sorted(os.listdir(self.path))
        ends = (PARTIAL_SUFFIX, UNFLAGGED_SUFFIX)
        left = {(self.path / name).with_suffix("") for name in names if name.endswith(ends)}
        for path in sorted(left):
            self._finisher.submit(path, partial(self._outcomes.recover, path))
        if self.uploads:
            for path in (self.path / name for name in names if name.endswith(SUFFIX)):
                self._finisher.submit(path, partial(self._outcomes.hand_on, path))

    def _prepare(self, run_id: str) -> _Waiting:
        path = self._name(run_id)
        if partial_path(path).exists() and not self._finisher.has(path):  # the disk was full
            self._finisher.submit(path, partial(self._outcomes.recover, path))
        return self._waiting.setdefault(run_id, _Waiting(path))

    def _resume_all(self) -> None:
        while self._waiting:
            self._finisher.wait()
            for run_id in list(self._waiting):
                self._resume(run_id)

    def _resume(self, run_id: str) -> None:
        """Store what a run has waiting, if its cassette is free."""
        path = self._waiting[run_id].path
        if not self._finisher.hurry(path):
            return
        if path in self._outcomes.remembered:
            self._on_hold[run_id] = path, self._clock()
            self._finisher.submit(path, partial(self._outcomes.bring_back, path))
            if not self._finisher.hurry(path):
                return
        for exchange, catalog in self._waiting.pop(run_id).exchanges:
            self._waiting_bytes -= _size(exchange)
            self._store(exchange, catalog, run_id, path)

    def _store(self, exchange: Exchange, catalog: Catalog, run_id: str, path: Path) -> None:
        try:
            run = self._open.pop(run_id, None) or self._start(run_id, path)
        except (TooltapeError, OSError):
            self.tally.dropped[_CANNOT_OPEN] += 1
            self._outcomes.note_gap(path, gap_for(_CANNOT_OPEN))
            return
        self._open[run_id], run.last_seen = run, self._clock()
        run.recording.add(exchange, catalog)
        if not run.is_kept:
            run.is_kept = True  # in doubt, it stays so
            with self.tally.internal_errors.caught():
                run.is_kept = is_error(exchange, catalog)
        if run_id == UNKEYED and run.recording.tally.endings.total() >= MAX_UNKEYED_EXCHANGES:
            self._end(run_id)

    def _start(self, run_id: str, path: Path) -> _Run:
        with self._reopening:
            is_held = run_id in self._on_hold and path not in self._outcomes.spared
            was_kept = path.exists() and not is_held
            recording = RecordSession(
                path, self._key, self._sanitize, self._secrets, "append", is_run=True
            )
        recording.tally.dropped = self.tally.dropped
        recording.tally.internal_errors = self.tally.internal_errors
        self._on_hold.pop(run_id, None)
        self._outcomes.spared.discard(path)
        if len(self._open) >= self._max_open:
            self._end(next(iter(self._open)), early=True)
        is_kept = was_kept or is_sampled(run_id or path.name, self.settings.sample)
        return _Run(path, recording, is_kept)

    def _name(self, run_id: str) -> Path:
        if run_id == UNKEYED:
            started = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
            return self.path / f"{UNKEYED_PREFIX}{started}.{secrets.token_hex(4)}{SUFFIX}"
        path = cassette_of_run(self.path, run_id, self._key)
        is_taken = (path.exists() or path.is_symlink()) and not is_run_cassette(path, self._key)
        if is_taken or any(secret in run_id for secret in self._secrets):
            return opaque_cassette(self.path, run_id, self._key)
        return path

    def _end(self, run_id: str, *, early: bool = False) -> None:
        run = self._open.pop(run_id)
        path, stored = run.path, run.recording.tally
        if run.recording.gap:
            self._outcomes.note_gap(path, run.recording.gap)
            run.is_kept = True  # no check can read what is missing
        is_held = early and not run.is_kept and run_id != UNKEYED
        if is_held:
            self._on_hold[run_id] = path, run.last_seen
        recording = run.recording if self._descriptors.acquire(blocking=False) else None
        if not recording:
            run.recording.set_aside()
        job = partial(self._outcomes.conclude, path, recording, stored, run.is_kept, is_held)
        self._finisher.submit(path, job)
        if recording:
            self._finisher.submit(path, self._descriptors.release)

    def _release(self, run_id: str, *, keep: bool = False) -> None:
        path, _ = self._on_hold.pop(run_id)
        self._finisher.submit(path, partial(self._outcomes.settle, path, keep=keep))

    def _delete_expired(self) -> None:
        self._outcomes.forget_old()
        uploads = self.uploads
        for path in list(uploads.spent()) if uploads else ():
            self._delete(path)
        may_go = uploads.has if uploads else lambda _: True
        for path in retention.expired(self.path, self.settings, may_go):
            self.runs["expired"] += self._delete(path)

    def _delete(self, path: Path) -> bool:
        with self._reopening, suppress(OSError):
            if not partial_path(path).exists():
                path.unlink()
                if self.uploads:
                    self.uploads.forget(path)
                return True
        return False


def _size(exchange: Exchange) -> int:
    return (
        4096
        + len(exchange.request.body)
        + len(exchange.response.body if exchange.response else b"")
    )
