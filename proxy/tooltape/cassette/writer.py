"""Writes a cassette: first as a private partial file, then scrubbed and under its own name."""

import fcntl
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from msgspec.structs import asdict

from tooltape import jsonlines, storage
from tooltape.cassette import lengths
from tooltape.cassette.format import (
    INCOMPLETE,
    LAYOUT,
    VERSION,
    Header,
    check_exchange,
    encode_exchange,
    encode_header,
)
from tooltape.cassette.reader import Cassette, partial_path
from tooltape.errors import bad_file
from tooltape.jsonlines.folding import Folder
from tooltape.jsonlines.unfolding import whole
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.key import Key
from tooltape.sanitize.kinds.secret import CREDENTIAL
from tooltape.sanitize.known_values import KnownValueReplacer
from tooltape.sanitize.ner import find_names, require_model
from tooltape.sanitize.pairs import Pair, Pairs
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire.message import Exchange

_HEADER_START = b'{"type":"cassette"'


class _FullHeader(Header, kw_only=True):
    run_file: str | None = None
    """The name that `record DIR/` gave the file. Retention spares a file with any other."""


def _encode_header(header: Header, run_file: str | None) -> bytes:
    return encode_header(_FullHeader(**asdict(header), run_file=run_file))


class CassetteWriter:
    """Appends to `NAME.partial`, which it keeps locked. `finish` or `discard` must follow."""

    def __init__(
        self,
        path: Path,
        key: Key,
        settings: SanitizeSettings,
        extends: Cassette | None = None,
        source: Header | None = None,
        *,
        is_run: bool = False,
    ) -> None:
        require_model(settings)
        self.path = path
        self.partial = partial_path(path)
        self.inherited = Pairs(extends.pairs() if extends else ())
        self.first_order = 0
        """Where the orders of new exchanges start."""
        self.added = 0
        self._key, self._settings = key, settings
        self._size = 0
        self._folder = Folder(LAYOUT)
        self._unwritten_pairs: list[Pair] = []
        if extends:
            check_key(extends, key)
        fingerprint = key.fingerprint
        if source and source.stand_ins:
            if extends and source.key != fingerprint:
                problem = "the file to add was recorded under another key, so one value would get"
                raise bad_file(path, f"{problem} two stand-ins; use a new cassette")
            fingerprint = source.key
            for pair in source.stand_ins:
                self.inherited.add(pair)
        pairs = list(self.inherited.by_hash.values())
        header = Header(version=VERSION, key=fingerprint, appends=bool(extends), stand_ins=pairs)
        header.flags = extends.header.gaps if extends else []
        if source and (gap := source.gap_of_a_copy):
            header.flags.append({"check": INCOMPLETE, "message": gap})
        self._descriptor = _create_locked(self.partial)
        try:
            self._write(_encode_header(header, path.name if is_run else None))
            for line, exchange, _ in extends.entries() if extends else ():
                self._write(self._folder.fold(whole(line).rstrip() + b"\n"))
                self.first_order = max(self.first_order, exchange.order + 1)
        except BaseException:
            self.discard()
            raise

    def append(self, exchange: Clean[Exchange], pairs: Iterable[Pair]) -> None:
        """Raises BadExchangeError, or OSError on a full disk, and leaves the file as it was."""
        self._unwritten_pairs += pairs
        check_exchange(exchange.value)
        self._write(self._folder.fold(encode_exchange(exchange.value, self._unwritten_pairs)))
        self._unwritten_pairs = []
        self.added += 1

    def _write(self, line: bytes) -> None:
        written = 0
        try:
            while written < len(line):
                written += os.pwrite(self._descriptor, line[written:], self._size + written)
        except OSError:
            self._folder.start_anew()
            os.ftruncate(self._descriptor, self._size)
            raise
        self._size += written

    def finish(
        self, destination: Path | None = None, downloads: Mapping[int, int] | None = None
    ) -> list[Pair]:
        """If this raises OSError, the partial file stays for the next `record` to finish.

        `downloads` is as `Heads` gives it. Returns the pairs that only the model found.
        """
        try:
            partial = Cassette(self.partial)
            unwritten, target = self._unwritten_pairs, destination or self.path
            return _scrub(
                partial, target, self._key, self._settings, *unwritten, downloads=downloads
            )
        finally:
            os.close(self._descriptor)

    def close(self) -> None:
        """Leave the partial file to `finish_leftover`."""
        os.close(self._descriptor)

    def discard(self) -> None:
        self.partial.unlink(missing_ok=True)
        os.close(self._descriptor)


def check_name(cassette: Path) -> None:
    if cassette.name.endswith(PARTIAL_SUFFIX):
        problem = f"unfinished recordings end in {PARTIAL_SUFFIX}; choose another name"
        raise bad_file(cassette, problem)


def check_key(cassette: Cassette, key: Key) -> None:
    if cassette.header.key != key.fingerprint and cassette.pairs():
        problem = "it was recorded under another key, so one value would get two stand-ins"
        raise bad_file(
            cassette.path, f"{problem}; set TOOLTAPE_KEY to that key, or use a new file", 1
        )


def _is_still_at(path: Path, descriptor: int) -> bool:
    """A lock is taken after the open, and another process may have removed the file between."""
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False


def _create_locked(path: Path) -> int:
    while True:
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError as error:
            problem = "another recording is using this name, or left it unfinished"
            raise bad_file(path, f"{problem}; stop it, or choose another name") from error
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if _is_still_at(path, descriptor):
            return descriptor
        os.close(descriptor)


def _scrub(
    partial: Cassette,
    destination: Path,
    key: Key,
    settings: SanitizeSettings,
    *more: Pair,
    downloads: Mapping[int, int] | None = None,
) -> list[Pair]:
    """Remove from every exchange what only a later one revealed. The hashes suffice for that."""
    pairs = Pairs([*partial.pairs(), *more])
    found = find_names(settings, key, pairs, lengths.as_wholes(e for _, e, _ in partial.entries()))
    for pair in found:
        pairs.add(pair)
    stand_ins = StandIns(key, Traffic.SANITIZED, pairs)
    scrubber = KnownValueReplacer(settings.rules(), stand_ins)
    # A credential never comes back, so not even its hash and length need to be kept.
    kept = [pair for pair in pairs.by_hash.values() if pair.kind != CREDENTIAL.name]
    header = Header(version=VERSION, key=partial.header.key, stand_ins=kept)
    header.flags = partial.header.gaps

    def lines() -> Iterator[bytes]:
        edited = lengths.edited(
            lambda: (each for _, each, _ in partial.entries()),
            scrubber.exchange if pairs.windows else lambda each: each,
            downloads or {},
        )
        return map(Folder(LAYOUT).fold, map(encode_exchange, edited))

    with storage.replacing(destination) as file:
        run_file = jsonlines.first_record(partial.path).get("run_file")
        file.write(_encode_header(header, run_file))
        start = file.tell()
        file.writelines(lines())
        if stand_ins.has_seen_derived:  # a digest may stand many exchanges before its content
            scrubber.start_over()
            file.truncate(file.seek(start))
            file.writelines(lines())
        file.flush()
        os.fsync(file.fileno())
    partial.path.unlink()
    return found


def name_beside(path: Path, label: str) -> Path:
    """An unused name such as `incident.failed.jsonl`."""
    labels = (label if number == 1 else f"{label}{number}" for number in count(1))
    names = (path.with_name(f"{path.stem}.{label}{path.suffix}") for label in labels)
    return next(name for name in names if not name.exists())


def finish_leftover(partial: Path, key: Key, settings: SanitizeSettings) -> Path | None:
    """Finish the partial file of a recorder that died.

    None if its recorder is still at work, if it holds nothing, or if it is another program's.
    """
    if not partial.is_file():
        return None
    with partial.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        start = lock.read(len(_HEADER_START))
        is_ours = start == _HEADER_START or (not start and partial.stem.endswith(".jsonl"))
        if not (is_ours and _is_still_at(partial, lock.fileno())):
            return None
        has_header = lock.readline().endswith(b"\n")
        if not has_header or next((cassette := Cassette(partial)).entries(), None) is None:
            partial.unlink()
            return None
        check_key(cassette, key)
        destination = partial.with_name(partial.name.removesuffix(PARTIAL_SUFFIX))
        if destination.exists() and not _extends(cassette, destination):
            destination = name_beside(destination, "recovered")
        _scrub(cassette, destination, key, settings)
        return destination


def _extends(partial: Cassette, finished: Path) -> bool:
    """The copy may have been cut short, or the finished cassette changed since."""
    if not partial.header.appends:
        return False
    copied = (whole(line).rstrip() for line, _, _ in partial.entries())
    lines = (whole(line).rstrip() for line, _, _ in Cassette(finished).entries())
    return all(line == next(copied, None) for line in lines)


def hide_partials_from_git(folder: Path) -> None:
    """Add a line to the repository's own exclude file, which no commit ever shows."""

    def git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)

    with suppress(OSError):  # no git, or a read-only repository
        if git("check-ignore", "-q", f"cassette.jsonl{PARTIAL_SUFFIX}").returncode == 1:
            exclude = folder / os.fsdecode(
                git("rev-parse", "--git-path", "info/exclude").stdout.strip()
            )
            exclude.parent.mkdir(exist_ok=True)
            with exclude.open("a") as file:
                file.write(f"\n*{PARTIAL_SUFFIX}\n")
