"""What becomes of a run that has ended: it is checked, and then kept or sampled out.

All of this but `note_gap` runs on the finisher's thread.
"""

import time
import zlib
from collections import Counter, OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from tooltape import storage
from tooltape.cassette.format import CUT_OFF, INCOMPLETE
from tooltape.cassette.reader import Cassette, partial_path
from tooltape.cassette.writer import finish_leftover
from tooltape.errors import TooltapeError
from tooltape.production.checks import OnlineChecks
from tooltape.production.flags import (
    UNFLAGGED_SUFFIX,
    Flag,
    flags_of,
    write_flags,
)
from tooltape.production.run_listing import run_files
from tooltape.production.sampling import UNKEYED_PREFIX
from tooltape.production.uploads import Uploads
from tooltape.sanitize.key import Key
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import RecordSession
from tooltape.session.record_counts import RecordCounts
from tooltape.text import say

_REMEMBERED_BYTES = 16 * 2**20
_REMEMBERED_S = _RECALLED_S = 3600.0
_MOST_GAPS = 2**16


class Outcomes:
    """Finishes, flags, deletes and hands on the cassettes of one folder."""

    def __init__(
        self,
        key: Key,
        sanitize: SanitizeSettings,
        checks: OnlineChecks,
        uploads: Uploads | None,
        tally: RecordCounts,
    ) -> None:
        self.runs = Counter(kept=0, unsampled=0, expired=0, unfinished=0, flagged=0)
        self.flagged: Counter[str] = Counter()
        self.flagged_at: dict[str, float] = {}
        self.spared: set[Path] = set()
        """Runs on hold that a check has since made worth keeping."""
        self.remembered: OrderedDict[Path, tuple[float, bytes]] = OrderedDict()
        """Runs that were sampled out lately, packed. One may come back to repeat its write."""
        self._remembered_bytes = 0
        self._gaps: OrderedDict[Path, str] = OrderedDict()
        """Why cassettes lack calls, until they say so. One may not have been started yet."""
        self._key, self._sanitize, self._checks = key, sanitize, checks
        self._uploads, self._tally, self._errors = uploads, tally, tally.internal_errors

    def note_gap(self, path: Path, gap: str) -> None:
        """It becomes a flag when the run ends, or else in `flag_gaps`."""
        self._gaps.setdefault(path, gap)
        if len(self._gaps) > _MOST_GAPS:
            self._gaps.popitem(last=False)

    def flag_gaps(self) -> None:
        """Of the finished runs that came back, and could not be added to."""
        for path in list(self._gaps):
            with suppress(TooltapeError, OSError):  # the disk may still be full
                if path.exists() and not partial_path(path).exists():
                    self._flag(path, flags_of(path))
                    self.hand_on(path)

    def conclude(
        self,
        path: Path,
        recording: RecordSession | None,
        stored: RecordCounts,
        is_kept: bool,
        is_held: bool,
    ) -> None:
        """With no `recording`, it was set aside. One that is held is finished, but may yet go."""
        content = partial_path(path)
        discard = recording.discard if recording else partial(content.unlink, missing_ok=True)
        is_suspect = content.exists() and (path in self._gaps or self._is_suspect(content))
        if not (is_kept or is_held or is_suspect):
            if content.exists():
                self._sample_out(path, content)
            discard()
            self.runs["unsampled"] += 1
            return
        if not stored.endings:
            discard()
            return
        finish = recording.finish if recording else partial(self._finish_set_aside, path, stored)
        saved = self._finish(path, finish, is_suspect)
        self._tally.endings.update(stored.endings)
        self._tally.replaced.update(stored.replaced)
        self._tally.unread.update(stored.unread)
        if is_held and is_suspect:
            self.spared.add(path)
        if saved and not is_held:
            self._keep(saved)
        elif saved and is_suspect:
            self.hand_on(saved)

    def settle(self, path: Path, *, keep: bool) -> None:
        """Decide on a run that was held."""
        if keep or path in self.spared:
            self.spared.discard(path)
            self._keep(path)
            return
        if path.exists():
            self._sample_out(path, path)
        self.runs["unsampled"] += 1

    def _is_suspect(self, path: Path) -> bool:
        """Whether a check fails or raises."""
        with self._errors.caught():
            return next(self._checks.flags(path), None) is not None
        return True

    def _finish(self, path: Path, how: Callable[[], Path | None], is_suspect: bool) -> Path | None:
        """Flags are taken from the finished cassette, since only that is wholly sanitized."""
        earlier, reminder = flags_of(path), path.with_name(path.name + UNFLAGGED_SUFFIX)
        try:
            if is_suspect or earlier:
                reminder.touch(0o600)
            if (saved := how()) and reminder.exists():
                self._flag(saved, earlier if saved == path else [])
            reminder.unlink(missing_ok=True)
        except Exception as error:  # the partial file stays, and still replays
            if not isinstance(error, TooltapeError | OSError):
                self._errors.note(error)
            self.runs["unfinished"] += 1
            return None
        return saved

    def _finish_partial(self, path: Path) -> Path | None:
        return finish_leftover(partial_path(path), self._key, self._sanitize)

    def _finish_set_aside(self, path: Path, stored: RecordCounts) -> Path | None:
        """Also counts the names that only the model finds, as the run's own session would."""
        if not self._sanitize.ner:
            return self._finish_partial(path)
        counted = Pairs(Cassette(partial_path(path)).pairs()).by_hash
        if saved := self._finish_partial(path):
            pairs = Pairs(Cassette(saved).header.stand_ins).by_hash
            stored.replaced.update(pairs[new].kind for new in pairs.keys() - counted.keys())
        return saved

    def recall_flags(self, folder: Path) -> None:
        """A recorder flags its open runs as it stops, when nobody can scrape it any more."""
        with suppress(TooltapeError, OSError):
            for path in run_files(folder):
                if time.time() - (written := path.stat().st_mtime) > _RECALLED_S:
                    return
                for flag in flags_of(path):
                    self.flagged_at[flag.check] = max(written, self.flagged_at.get(flag.check, 0))

    def recover(self, path: Path) -> None:
        """Finish and check what a crash or a full disk left. It is kept, whatever the sample."""
        earlier, reminder = flags_of(path), path.with_name(path.name + UNFLAGGED_SUFFIX)
        try:
            if not partial_path(path).exists() and not reminder.exists():
                return
            reminder.touch(0o600)
            if saved := self._finish_partial(path):
                say([f"finished {saved}, which an earlier recording had left unfinished"])
                self.note_gap(saved, CUT_OFF)
            elif path.exists() and not partial_path(path).exists():
                saved = path
            if saved:
                self._flag(saved, earlier if saved == path else [])
                self.hand_on(saved)
            reminder.unlink(missing_ok=True)
        except (TooltapeError, OSError) as error:
            say([f"left unfinished: {error}"])

    def _keep(self, path: Path) -> None:
        self.runs["kept"] += 1
        self.hand_on(path)

    def hand_on(self, path: Path) -> None:
        if self._uploads:
            self._uploads.add(path)

    def _sample_out(self, path: Path, content: Path) -> None:
        """`content` is the cassette, or its partial file, which the caller removes."""
        with self._errors.caught():
            is_small = content.stat().st_size <= _REMEMBERED_BYTES
            may_return = not path.name.startswith(UNKEYED_PREFIX)
            if is_small and may_return and self._checks.cares_for(content):
                self._forget(path)
                self.remembered[path] = time.monotonic(), zlib.compress(content.read_bytes(), 1)
                self._remembered_bytes += len(self.remembered[path][1])
                self.forget_old()
        path.unlink(missing_ok=True)

    def bring_back(self, path: Path) -> None:
        if (packed := self._forget(path)) and not (path.exists() or partial_path(path).exists()):
            storage.create_once(partial_path(path), zlib.decompress(packed))
            self._finish_partial(path)

    def forget_old(self) -> None:
        while self.remembered:
            path, (since, _) = next(iter(self.remembered.items()))
            is_recent = time.monotonic() - since < _REMEMBERED_S
            if is_recent and self._remembered_bytes <= _REMEMBERED_BYTES:
                return
            self._forget(path)

    def _forget(self, path: Path) -> bytes:
        _, packed = self.remembered.pop(path, (0.0, b""))
        self._remembered_bytes -= len(packed)
        return packed

    def _flag(self, path: Path, earlier: list[Flag]) -> None:
        """Earlier flags stay, even those of a case that is no longer checked."""
        before = {(flag.check, flag.case): flag for flag in earlier}
        flags = dict(before)
        with self._errors.caught():
            for flag in self._checks.flags(path):
                flags[flag.check, flag.case] = flag
        if gap := self._gaps.get(path):
            flags.setdefault((INCOMPLETE, ""), Flag(check=INCOMPLETE, message=gap))
        if not flags:
            return
        write_flags(path, list(flags.values()))
        if gap:
            self._gaps.pop(path, None)
        for check, _ in flags.keys() - before.keys():
            self.flagged[check] += 1
        self.runs["flagged"] += not before
        news = [f for name, f in flags.items() if name not in before or f != before[name]]
        if news:
            self.flagged_at.update((flag.check, time.time()) for flag in news)
            told = (f"{f.check}{f' ({f.case})' if f.case else ''}: {f.message}" for f in news)
            say([f"flagged {path}: {'; '.join(told)}"])
