"""Stored files of any type, for the commands that search and rewrite them."""

import base64
import fcntl
import hashlib
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from tooltape import jsonlines, storage
from tooltape.cassette.format import VERSION
from tooltape.errors import bad_file, reading, writing
from tooltape.jsonlines.folding import Folder
from tooltape.jsonlines.repeats import SIGN
from tooltape.jsonlines.unfolding import linked, whole_if_possible
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.sanitize.key import Key, other_key
from tooltape.sanitize.pairs import Pair
from tooltape.sanitize.scan.sources import NOT_THE_PROJECTS
from tooltape.trace import step
from tooltape.trace.layout import LAYOUT
from tooltape.wire import jsontext

_SMALL_BYTES = 4096
_POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy" content="[^"]{1,1000}">')
STILL_OPEN = "a recorder still has this run open; run this again when it has ended"


def files_under(paths: Iterable[Path], problems: list[str]) -> list[Path]:
    """Each once. What cannot be entered is added to `problems`."""

    def note(error: OSError) -> None:
        problems.append(f"{error.filename}: cannot read it: {error.strerror}")

    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise bad_file(path, "no such file or folder; check the path")
        places = [] if path.is_dir() else [path]
        for folder, folders, names in os.walk(path, onerror=note) if path.is_dir() else ():
            folders[:] = sorted(set(folders) - NOT_THE_PROJECTS)
            links = filter(Path.is_symlink, (Path(folder, name) for name in folders))
            problems += [f"{link}: a link to a folder; give it as a PATH" for link in links]
            places += [Path(folder, name) for name in sorted(names)]
        for place in filter(os.path.isfile, places):
            if not place.is_symlink() or os.path.realpath(place) not in found:
                found[os.path.realpath(place)] = place
    return list(found.values())


class StoredFile:
    """A file as it was read. Raises TooltapeError if it is unreadable or no text."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._kept: bytes | None = self._read()
        self._digest = hashlib.sha256(self.raw).digest()
        if b"\0" in self.raw:
            raise bad_file(path, "binary, so it was not read")
        self.header = (
            jsonlines.first_record(path)
            if self.raw.lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"{"
            else {}
        )
        self.is_cassette = self.header.get("type") == "cassette"
        self.is_trace = self.header.get("type") == "run"
        self.is_partial = path.name.endswith(PARTIAL_SUFFIX)
        if self.is_cassette:
            jsonlines.check_version(path, self.header, VERSION)
        elif self.is_trace and "version" in self.header:
            jsonlines.check_version(path, self.header, step.VERSION)
        elif self.raw.startswith((b'{"type":"cassette"', b"version https://git-lfs")):
            raise bad_file(path, "its first line is damaged; restore or delete the file", 1)

    def _read(self) -> bytes:
        with reading(self.path):
            return self.path.read_bytes()

    @property
    def raw(self) -> bytes:
        return _recently_read(self) if self._kept is None else self._kept

    def forget_content(self) -> None:
        """It is read again when needed, so that a large folder need not fit in memory."""
        if len(self.raw) > _SMALL_BYTES and not self.is_partial:  # a partial one may soon be gone
            self._kept = None

    @property
    def text(self) -> str:
        """A trace's is that of its whole lines. `stored` is the way back."""
        raw = self.raw
        if self._is_folded_trace:
            raw = b"".join(whole_if_possible(line) + b"\n" for line in self.lines)
        return raw.decode(errors="surrogateescape")

    def stored(self, text: str) -> bytes:
        """The file's content once its `text` has been edited to this."""
        content = text.encode(errors="surrogateescape")
        if not self._is_folded_trace:
            return content
        if text == self.text:
            return self.raw
        return b"".join(map(Folder(LAYOUT).fold, io.BytesIO(content)))

    @property
    def _is_folded_trace(self) -> bool:
        return self.is_trace and self.header.get("version", 1) > 1 and SIGN in self.raw

    @property
    def lines(self) -> list[bytes]:
        """As they are stored, without their line ends."""
        lines = self.raw.removeprefix(b"\xef\xbb\xbf").split(b"\n")
        return linked([line.removesuffix(b"\r") for line in lines if line.strip()])

    def pairs(self) -> list[Pair]:
        """The stand-ins that a cassette or a trace lists. Those of a trace have no hash."""
        records: list[Any] = [self.header] if self.is_cassette else []
        if self.is_trace or (self.is_cassette and self.is_partial):
            records += [jsontext.parse(line) for line in self.lines[1:] if b'"stand_ins"' in line]
        pairs: list[Pair] = []
        for listed in (each.get("stand_ins", []) for each in records if isinstance(each, dict)):
            try:
                if isinstance(listed, dict):
                    by_kind = msgspec.convert(listed, dict[str, list[str]])
                    pairs += [Pair("", each, kind) for kind in by_kind for each in by_kind[kind]]
                else:
                    pairs += msgspec.convert(listed, list[Pair])
            except msgspec.ValidationError:
                raise bad_file(self.path, "its list of stand-ins is damaged") from None
        return pairs

    def check_key(self, key: Key) -> None:
        if self.is_cassette and self.header.get("key") != key.fingerprint and self.pairs():
            raise bad_file(self.path, other_key(str(self.header.get("key")), key))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Raises TooltapeError if a recorder is writing its run, or it has changed since."""
        partial = self.path if self.is_partial else Path(f"{self.path}{PARTIAL_SUFFIX}")
        with reading(self.path), (partial if partial.is_file() else self.path).open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise bad_file(self.path, STILL_OPEN) from None
            if hashlib.sha256(self._read()).digest() != self._digest:
                raise bad_file(self.path, "it changed meanwhile; run this again")
            yield

    def rewrite(self, content: bytes) -> None:
        """Atomically. Retention goes by its time, which moves only enough for caches to see it."""
        with self.held(), writing(self.path):
            before = self.path.stat()
            with storage.replacing(self.path) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
                os.utime(file.fileno(), ns=(before.st_atime_ns, before.st_mtime_ns + 1000))
                with suppress(OSError):  # only root may give a file back to the recorder's user
                    os.fchown(file.fileno(), before.st_uid, before.st_gid)


_recently_read = lru_cache(maxsize=2)(StoredFile._read)


def edited_text(text: str, edit_json: Callable[[Any], Any], edit: Callable[[str], str]) -> str:
    """JSON and JSON Lines are edited as values, so that they stay JSON."""

    def as_json(source: str) -> str | None:
        if (value := jsontext.parse_container(source)) is None:
            return None
        if (new := edit_json(value)) == value:
            return source
        return jsontext.dump_like(new, source).rstrip() + source[len(source.rstrip()) :]

    if (whole := as_json(text)) is not None:
        return whole
    if jsontext.parse_container(text.partition("\n")[0]) is not None:
        return "\n".join(as_json(line) or edit(line) for line in text.split("\n"))
    edited, done = [], 0
    for start, end in _own_code(text):
        edited += [edit(text[done:start]), text[start:end]]
        done = end
    return "".join([*edited, edit(text[done:])])


def _own_code(text: str) -> list[tuple[int, int]]:
    """A report's policy, and the style and script that it names by hash.

    They hold nobody's data, but may have a word such as `Math` or `Map` that is someone's name.
    """
    if not text.startswith("<!doctype html>") or not (policy := _POLICY.search(text)):
        return []
    spans = [policy.span()]
    for tag in ("style", "script"):
        start = text.find(f"<{tag}>", spans[-1][1]) + len(f"<{tag}>")
        end = text.find(f"</{tag}>", start)
        digest = hashlib.sha256(text[start:end].encode(errors="surrogateescape")).digest()
        if base64.b64encode(digest).decode() in policy[0]:
            spans.append((start, end))
    return spans
